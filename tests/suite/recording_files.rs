//! Recordings as people save them, and the commands on them.

use crate::common::{Folder, assert_close, assert_refused, assert_within_errors, records};
use oplearn::Result;
use oplearn::files::{SeriesData, SeriesSources};
use oplearn::model::Oscillator;
use serde_json::Value;

/// Lines for each step from 0, under a header.
fn table(header: &str, steps: impl IntoIterator<Item = usize>, line: impl Fn(usize) -> String) -> String {
    steps.into_iter().map(line).fold(format!("{header}\n"), |all, line| all + &line + "\n")
}

/// Reads `files` from the sources `inputs` and `outputs`, which blanks divide.
fn read(
    files: &[(&str, &str)],
    [inputs, outputs]: [&str; 2],
    change: impl Fn(&mut SeriesSources, &Folder),
) -> Result<SeriesData> {
    let folder = Folder::new();
    files.iter().for_each(|(name, text)| drop(folder.write(name, text)));
    let [inputs, outputs] =
        [inputs, outputs].map(|side| side.split(' ').map(|name| folder.path(name).into()).collect());
    let mut sources = SeriesSources { inputs, outputs, ..SeriesSources::default() };
    change(&mut sources, &folder);
    sources.read()
}

fn read_one(text: &str) -> Result<SeriesData> {
    read(&[("a.csv", text)], ["a.csv:u", "a.csv:y"], |_, _| ())
}

/// The values of the first input and of the first output, with −1 for a gap.
fn values(data: &SeriesData) -> [Vec<f64>; 2] {
    let shown = |value: &f64| if value.is_nan() { -1.0 } else { (value * 1e6).round() / 1e6 };
    [&data.recording.inputs, &data.recording.outputs].map(|side| side[0].values.iter().map(shown).collect())
}

#[test]
fn times_are_read_in_any_spelling_and_order() {
    type Spelling = fn(usize) -> String;
    let spellings: [(&str, Spelling, f64, &str); 12] = [
        ("time_s", |step| format!("{:.3}", step as f64 / 256.0), 1.0 / 256.0, "s"),
        ("Time (ms)", |step| (1_700_000_000_000 + 4 * step).to_string(), 4.0, "ms"),
        ("", |step| step.to_string(), 1.0, "unit of time"),
        ("date", |step| format!("{}/03/2021", step + 1), 1.0, "day"),
        ("month", |step| format!("{}-{:02}", 2000 + step / 12, step % 12 + 1), 30.4375, "day"),
        ("when", |step| format!("2021-03-01T00:00:00.{:04}Z", 5 * step), 5e-4 / 86_400.0, "day"),
        ("day,clock", |step| format!("{:02}.03.2021,{:02}:00", 1 + step / 24, step % 24), 1.0 / 24.0, "day"),
        ("day", |step| format!("2021{:02}{:02}", 2 + step / 28, 1 + step % 28), 1.0, "day"),
        ("Year,Mnth,Day", |step| format!("2021,{},{}", 2 + step / 28, 1 + step % 28), 1.0, "day"),
        ("time,date", |step| format!("12:00,2021-03-{:02}", 1 + step), 1.0, "day"),
        ("elapsed", |step| format!("{} days {:02}:00:00", step / 4, step % 4 * 6), 6.0, "hour"),
        ("Zeit", |step| format!("{:02}:{:02}:00", (23 + step / 12) % 24, step % 12 * 5), 1.0 / 12.0, "hour"),
    ];
    let wanted = [7, 5].map(|period| Vec::from_iter((0..30).map(|step| (step % period) as f64)));
    for (name, time, step, unit) in spellings {
        let line = |step: usize| format!("{},{},{}", time(step), step % 7, step % 5);
        let data = read_one(&table(&format!("{name},u,y"), 0..30, line)).unwrap();
        assert_eq!((values(&data), &*data.recording.unit), (wanted.clone(), unit), "{name}");
        assert_close(data.recording.step, step, 0.005);
        if ["time_s", "date"].contains(&name) {
            let shuffled =
                read_one(&table(&format!("{name},u,y"), (0..30).map(|at| at * 11 % 30), line)).unwrap();
            assert_eq!(shuffled.recording, data.recording);
        }
    }
}

#[test]
fn a_date_that_could_mean_two_things_gets_a_question() {
    let text = table("date,u,y", 1..13, |step| format!("01/{step:02}/2021,{step},1"));
    assert_refused(read_one(&text), &["`01/02/2021` may have the day or the month first", "day_first"]);
    let step = |answer| {
        read(&[("a.csv", &text)], ["a.csv:u", "a.csv:y"], |own, _| own.day_first = Some(answer))
            .unwrap()
            .recording
            .step
    };
    assert_eq!([true, false].map(|answer| step(answer).round()), [30.0, 1.0]);
    assert_refused(
        read_one("date,u,y\n2021-01-01,about 1,1\n2021-01-02,2,2\n2021-01-03,1,1\n"),
        &["line 2", "`about 1`"],
    );
    assert_refused(read_one(&text.replace("/2021", "/21")), &["line 2", "no date"]);
}

#[test]
fn uneven_steps_are_resampled_and_missing_rows_are_gaps() {
    let time = |step: usize| step as f64 + 0.35 * (step * step % 5) as f64 / 4.0;
    let data =
        read_one(&table("t,u,y", 0..40, |step| format!("{},{},0", time(step), 2.0 * time(step)))).unwrap();
    for (step, value) in data.recording.inputs[0].values.iter().enumerate() {
        assert!((value - 2.0 * step as f64 * data.recording.step).abs() < 1e-6);
    }
    assert!(data.notes.concat().contains("resampled"));

    let data = read_one("date,u,y\n1/13/2021,1,1\n1/14/2021,2,-9999\n1/16/2021,4,4\n1/17/2021,5,5\n1/17/2021,7,5\n1/18/2021,6,6\n1/19/2021,7,7\n1/20/2021,8,8\n1/21/2021,9,9\n1/22/2021,9,9\n").unwrap();
    assert_eq!(
        values(&data).map(|own| own[..5].to_vec()),
        [[1.0, 2.0, -1.0, 4.0, 6.0], [1.0, -1.0, -1.0, 4.0, 5.0]]
    );
    assert_eq!(data.timeline.spell(2).unwrap(), "1/15/2021");
    let data =
        read_one("date,u,y\n2021-01-01,0,1\n2021-02-01,-999,2\n2021-03-01,0,1\n2021-05-01,0,3\n").unwrap();
    assert_eq!(
        (&*values(&data)[0], &*data.timeline.spell(3).unwrap()),
        (&[0.0, -1.0, 0.0, -1.0, 0.0][..], "2021-04-01")
    );
    // Without times, a blank line is a step.
    let data =
        read(&[("u.csv", "u\n1\n2\n3\n4\n"), ("y.csv", "y\n1\n\n3\n\n")], ["u.csv", "y.csv"], |_, _| ())
            .unwrap();
    assert_eq!(values(&data)[1], [1.0, -1.0, 3.0, -1.0]);
}

#[test]
fn files_are_aligned_over_the_span_that_the_inputs_share() {
    let rain = table("date,value", 1..9, |day| format!("2021-03-{day:02},{day}"));
    let heat =
        table("date,value", 4..40, |at| format!("2021-03-{:02} {:02}:00,{at}", 1 + at / 4, at % 4 * 6));
    let head = "date,head\n2021-02-01 09:00,1\n2021-03-03 09:00,2\n2021-03-06 20:00,3\n";
    let files = [
        ("rain.csv", &*rain),
        ("heat.csv", &heat),
        ("head.csv", head),
        ("bare.csv", "y\n1\n2\n3\n"),
        ("counted.csv", "t,y\n1,1\n2,2\n4,1\n5,3\n"),
    ];
    let data = read(&files, ["rain.csv heat.csv", "head.csv"], |_, _| ()).unwrap();
    assert_eq!(
        values(&data),
        [[2.0, 3.0, 4.0, 5.0, 6.0, 7.0, 8.0], [-1.0, 2.0, -1.0, -1.0, -1.0, 3.0, -1.0]]
    );
    let heat = &data.recording.inputs[1];
    assert_eq!((&*heat.name, &heat.values[..2], heat.values[6]), ("heat", &[5.5, 9.5][..], 29.5));
    assert_refused(read(&files, ["rain.csv", "bare.csv"], |_, _| ()), &["3 rows", "has 8"]);
    assert_refused(read(&files, ["rain.csv", "counted.csv"], |_, _| ()), &["both as dates"]);
    let zoned = [("heat.csv", files[1].1), ("head.csv", &head.replace(":00,", ":00+02:00,"))];
    assert_refused(read(&zoned, ["heat.csv", "head.csv"], |_, _| ()), &["time zone"]);
    assert_refused(read(&files, ["rain.csv", "rain.csv"], |_, _| ()), &["both an input and an output"]);
}

#[test]
fn runs_are_found_by_group_by_a_clock_that_starts_again_and_by_a_long_pause() {
    let of = |time: fn(usize) -> usize| {
        table("t,u,y,run", 0..50, |row| format!("{},{},{},r{}", time(row), row % 7, row % 5, row / 20))
    };
    let by_group = |text: &str| {
        read(&[("a.csv", text)], ["a.csv:u", "a.csv:y"], |own, folder| {
            own.groups = Some(folder.path("a.csv:run").into())
        })
    };
    for data in [
        by_group(&of(|row| row)),
        read_one(&of(|row| row % 20)),
        read_one(&of(|row| row + row / 20 * 1_000_000_000)),
    ] {
        assert_eq!(data.unwrap().recording.runs, [20, 20, 10]);
    }
    assert_refused(read_one(&of(|row| row / 2)), &["many times repeat"]);
    // A ramp is no time while it is an input.
    assert_eq!(
        read_one(&table("u,y", 0..20, |row| format!("{},{}", 3 * row, row % 3))).unwrap().recording.unit,
        "step"
    );
}

#[test]
fn the_commands_work_on_a_recording() {
    let (folder, rig) = (Folder::with_example(), Oscillator::default());
    assert!(folder.succeeds("fit recording.csv:force recording.csv:shift --out pairs").contains("--series"));
    assert!(!folder.succeeds("fit x.csv y.csv --out pairs").contains("--series"));
    folder.succeeds("fit recording.csv:force recording.csv:shift --series --out fit");
    folder.assert_report("fit");
    let gains = records(folder.path("fit/tables/frequency_response.csv"));
    let peak = gains.iter().max_by(|a, b| a.number("gain").total_cmp(&b.number("gain"))).unwrap();
    assert_eq!([peak.text("input"), peak.text("output")], ["force", "shift"]);
    assert_close(peak.number("frequency"), rig.frequency, 0.02);
    assert_within_errors(peak.number("phase"), rig.gain(peak.number("frequency")).1, peak.number("phase_sd"));
    assert_close(
        records(folder.path("fit/tables/impulse_response.csv")).last().unwrap().number("step"),
        1.0,
        0.03,
    );

    folder.succeeds("predict fit/model.npz new_force.csv --out p.csv --lower low.npy");
    let predicted = folder.text("p.csv");
    assert!(predicted.starts_with("time_s,shift\n0.00,") && predicted.lines().count() == 501);
    assert_eq!(oplearn::files::read(folder.path("low.npy")).unwrap().values.len(), 500);
    folder.write("other.csv", folder.text("new_force.csv").replace("force", "load"));
    folder.fails("predict fit/model.npz other.csv --out q.csv", &["lacks `force`", "--by-position"]);
    folder.succeeds("predict fit/model.npz other.csv --by-position --out q.csv");
    assert_eq!(folder.text("q.csv"), predicted);
    folder.write(
        "slow.csv",
        table("time_s,force", 0..50, |step| format!("{},{}", step as f64 / 25.0, step % 3)),
    );
    folder.fails("predict fit/model.npz slow.csv --out q.csv", &["0.04", "0.02", "--resample"]);
    assert!(folder.succeeds("predict fit/model.npz slow.csv --resample --out q.csv").contains("99 steps"));

    folder.write("fast.csv", table("time_ms,force", 0..3, |step| format!("{},1", 20 * step)));
    assert!(folder.succeeds("predict fit/model.npz fast.csv --out q.csv").contains("3 steps of 0.02 (s)"));
    folder.write("hours.csv", folder.text("new_force.csv").replace("time_s", "time_h"));
    folder.fails("predict fit/model.npz hours.csv --out q.csv", &["0.02 (h)", "0.02 (s)"]);

    let json = |line: &str| serde_json::from_str::<Value>(&folder.succeeds(line)).unwrap();
    assert_close(
        json("score fit/model.npz recording.csv recording.csv --json")["error"].as_f64().unwrap(),
        0.01,
        0.15,
    );
    let plan = json("plan fit/model.npz --error 1e-6 --noise-free --json");
    assert_close(plan["duration"].as_f64().unwrap(), plan["n"].as_f64().unwrap() * rig.step, 1e-9);
    folder.succeeds("kernel fit/model.npz --out k.csv");
    assert!(folder.text("k.csv").starts_with("output,0,0.02,0.04,"));

    folder.fails("fit recording.csv:force recording.csv:shift --series --noise 1", &["--noise"]);
    folder.fails("fit recording.csv:force recording.csv:shift --series --time hour", &["`hour`"]);
    folder.fails("fit recording.csv:force recording.csv:shift --series --time t", &["named `t`"]);
    folder.succeeds("predict fit/model.npz new_force.csv --time TIME_S --out q.csv");
    folder.fails("fit x.csv y.csv --time t", &["--series"]);
    folder.fails("predict fit/model.npz new_force.csv --out q.csv --at 5", &["--at"]);
    folder.fails("predict fit/model.npz new_force.csv --out fit/model.npz", &["fit/model.npz"]);
}
