//! Long tables, covariates and coordinates, and how several files are joined.

use crate::common::*;
use oplearn::files::{Dataset, Points, Sources, read_groups, read_pairs, read_points};
use oplearn::fit::Channel;

const VISITS: &str = "id,day,dose,level\nb,7,1.5,10\na,0,2,20\nb,0,2.5,\na,3,3,40\n007,5,4,50\n";

/// Inputs and outputs from long tables, and covariates if there are any. A source may have a `:NAME` after its text's `|`.
fn read(inputs: &str, outputs: &str, scalars: Option<&str>) -> oplearn::Result<Dataset> {
    let folder = Folder::new();
    let source = |name: &str, text: &str| {
        let (text, picks) = text.split_once('|').unwrap_or((text, ""));
        format!("{}{picks}", folder.write(name, text).display()).into()
    };
    Sources {
        inputs: vec![source("x.csv", inputs)],
        outputs: vec![source("y.csv", outputs)],
        scalars: scalars.map(|text| source("z.csv", text)),
        long: [true; 2],
        ..Sources::default()
    }
    .read()
}

fn visits(channel: &Channel) -> Vec<Vec<(f64, f64)>> {
    channel.as_visits().unwrap().into()
}

fn says(data: &Dataset, words: &[&str]) -> bool {
    data.notes.iter().any(|note| words.iter().all(|word| note.contains(word)))
}

#[test]
fn a_long_table_gives_a_curve_for_each_id_and_column() {
    let reordered = "dose;Day;Subject_ID;level\n1,5;7;b;10\n2;0;a;20\n2,5;0;b;NA\n3;3;a;40\n4;5;007;50\n";
    let indexed = ",id,day,dose,level\n0,b,7,1.5,10\n1,a,0,2,20\n2,b,0,2.5,\n3,a,3,3,40\n4,007,5,4,50\n";
    let time_last = "id,dose,level,day\nb,1.5,10,7\na,2,20,0\nb,2.5,,0\na,3,40,3\n007,4,50,5\n";
    for text in [VISITS, reordered, indexed, time_last] {
        let data = read(text, &format!("{text}|:level"), None).unwrap();
        assert_eq!(data.rows.labels, [["b", "a", "007"]]);
        assert_eq!(Vec::from_iter(data.inputs.iter().map(|own| &own.layout.name)), ["dose", "level"]);
        assert_eq!(
            visits(&data.inputs[0]),
            [vec![(0.0, 2.5), (7.0, 1.5)], vec![(0.0, 2.0), (3.0, 3.0)], vec![(5.0, 4.0)]]
        );
        assert_eq!(
            visits(&data.outputs[0]),
            [vec![(7.0, 10.0)], vec![(0.0, 20.0), (3.0, 40.0)], vec![(5.0, 50.0)]]
        );
    }
}

#[test]
fn a_repeated_time_is_averaged_and_a_subject_in_one_file_is_named() {
    let data = read(VISITS, "id,day,y\na,1,1\na,1,2\nc,4,7\nb,2,5\n", None).unwrap();
    assert_eq!(visits(&data.outputs[0]), [vec![(2.0, 5.0)], vec![(1.0, 1.5)], vec![]]);
    assert!(says(&data, &["y.csv", "averaged: 1"]));
    assert!(says(&data, &["y.csv has nothing for 1", ": 007"]) && says(&data, &["Left out 1", ": c"]));
    assert_refused(read(VISITS, "id,day,y\np,1,1\nq,1,2\n", None), &["y.csv", "ids do not match"]);
}

#[test]
fn dates_are_days_unless_they_could_be_read_in_two_ways() {
    let table = |[first, second]: [&str; 2]| format!("id,date,y\na,{first},1\na,{second},2\nb,{first},3\n");
    for dates in [
        ["2021-02-27", "2021-03-01T12:00"],
        ["2021-02-27T01:00+01:00", "2021-03-01T12:00Z"],
        ["27.02.2021", "01.03.2021 12:00"],
        ["2/27/2021", "3/1/2021 12:00 PM"],
    ] {
        let channel = read(&table(dates), &table(dates), None).unwrap().outputs.remove(0);
        assert_eq!(visits(&channel)[0], [(18685.0, 1.0), (18687.5, 2.0)]);
        assert_eq!(channel.layout.spell(18685.0), "2021-02-27");
    }
    assert_refused(
        read(&table(["01/02/2021", "03/02/2021"]), VISITS, None),
        &["line 2", "day or the month first"],
    );
    assert_refused(read(&table(["2021-02-27", "2021-02-30"]), VISITS, None), &["line 3", "2021-02-30"]);
}

#[test]
fn a_faulty_long_table_is_refused_at_its_line() {
    for (text, words) in [
        ("id,day,y\na,1,1\n,2,2\n", ["line 3", "no id"]),
        ("id,day,y\na,1,1\na,,2\n", ["line 3", "no coordinate"]),
        ("id,day,y,sex\na,1,1,f\na,2,2,f\n", ["`sex`", "words"]),
        ("id,day,y\na,1,<5\na,2,2\nb,2,3\n", ["line 2", "<5"]),
        ("id,y\na,1\nb,2\n", ["x.csv", "three columns"]),
    ] {
        assert_refused(read(text, VISITS, None), &words);
    }
}

#[test]
fn covariates_are_joined_by_id_and_may_repeat_at_each_visit() {
    let each_visit = "id,day,age,sex\n007,5,NA,f\na,0,40,M\na,3,,m\nb,0,,f\nb,7,61.5,F\n|:age,sex";
    for text in ["id,age,sex\na,40,M\n007,,f\nb,61.5,f\n", each_visit] {
        let data = read(VISITS, VISITS, Some(text)).unwrap();
        let wanted = [
            Channel::scalar("age", [61.5, 40.0, f64::NAN]).unwrap(),
            Channel::factor("sex", ["f", "M", "f"]),
        ];
        assert_eq!(format!("{:?}", &data.inputs[2..]), format!("{wanted:?}"));
    }
    assert_refused(
        read(VISITS, VISITS, Some("id,age\na,40\nb,3\na,41\n")),
        &["line 4", "both 40 and 41", "`age`"],
    );
    assert_refused(
        read(VISITS, VISITS, Some("id,age\na,40\nb,old\n007,41\n")),
        &["line 3", "`old` is not a number"],
    );
    assert_refused(read(VISITS, VISITS, Some("age\n40\n41\n")), &["3 pairs", "has 2"]);
}

#[test]
fn a_covariate_of_dates_is_a_number_and_groups_may_repeat_at_each_visit() {
    let data = read(VISITS, VISITS, Some("id,born\nb,1970-01-03\na,\n007,1969-12-31\n")).unwrap();
    assert_eq!(
        format!("{:?}", data.inputs[2]),
        format!("{:?}", Channel::scalar("born", [2.0, f64::NAN, -1.0]).unwrap())
    );

    let folder = Folder::new();
    folder.write("visits.csv", "id,day,ward\na,0,east\na,3,east\n007,5,west\nb,0,east\nb,7,east\n");
    assert_eq!(read_groups(&folder.path("visits.csv:ward"), &data.rows).unwrap(), ["east", "east", "west"]);
}

#[test]
fn columns_of_a_long_table_are_not_taken_for_single_values() {
    let folder = Folder::new();
    folder.write("visits.csv", VISITS);
    assert_refused(
        read_pairs([folder.path("visits.csv:dose"), folder.path("visits.csv:level")], Default::default()),
        &["long table"],
    );
}

#[test]
fn coordinates_are_a_row_or_a_column() {
    let folder = Folder::new();
    for text in ["0,0.5,2\n", "0\n0.5\n2\n", "depth\n0\n0.5\n2\n", ",0\n0,0\n1,0.5\n2,2\n"] {
        assert_eq!(
            read_points(folder.write("points.csv", text), None).unwrap(),
            Points::Line(vec![0.0, 0.5, 2.0], false),
            "{text}"
        );
    }
    assert_refused(read_points(folder.write("points.csv", "1,2,3,4\n5,6,7,8\n"), None), &["4 columns"]);
    assert_refused(read_points(folder.write("points.csv", "1\nNA\n3\n"), None), &["line 2", "no coordinate"]);
}
