//! Headers and labels are never fitted, data are never dropped, and the answers that a question offers work.

use crate::common::*;
use oplearn::files::{self, Answer, Data, Margin, Options, StudyFile};
use oplearn::model::Example;
use oplearn::ndarray::{Array, Array2, Array3, Axis, Dimension};
use oplearn::{Error, normals, stream};
use rand::RngExt;
use rand::seq::{IndexedRandom, SliceRandom};
use std::path::PathBuf;

type Cells = Vec<Vec<String>>;

const PAIRS: usize = 30;
const POINTS: usize = 16;

fn pairs(seed: u64) -> [Array2<f64>; 2] {
    Example::Diffusion.pairs(PAIRS, POINTS, 0.05, &mut stream(seed)).unwrap().into()
}

fn line(count: usize, cell: impl Fn(usize) -> String) -> Vec<String> {
    (0..count).map(cell).collect()
}

/// The values under rows of `header` and beside columns of `labels`, which the first row of the header names.
fn table(values: &Array2<f64>, header: &[Vec<String>], labels: &[(&str, Vec<String>)]) -> Cells {
    let top = header.iter().enumerate().map(|(at, names)| {
        let corner = labels.iter().map(|(name, _)| if at == 0 { name.to_string() } else { String::new() });
        corner.chain(names.iter().cloned()).collect()
    });
    let body = values.outer_iter().enumerate().map(|(row, values)| {
        labels
            .iter()
            .map(|(_, labels)| labels[row].clone())
            .chain(values.iter().map(f64::to_string))
            .collect()
    });
    top.chain(body).collect()
}

fn csv(cells: &Cells) -> String {
    cells.iter().map(|row| row.join(",") + "\n").collect()
}

fn answered(mut options: [Options; 2], answer: Answer) -> [Options; 2] {
    for (side, options) in options.iter_mut().enumerate() {
        match answer {
            Answer::Header(margins) => options.header = Some(margins[side]),
            Answer::Labels(margins) => options.labels = Some(margins[side]),
            Answer::Columns(answers) => options.columns = Some(answers[side]),
            Answer::Decimal(marks) => options.decimal = Some(marks[side]),
            _ => options.by_position = true,
        }
    }
    options
}

/// Checks that the files give the `wanted` values, at once or under one answer to each question. Says whether it asked.
#[track_caller]
fn asks<D: Dimension>(paths: [PathBuf; 2], wanted: &[Array<f64, D>; 2]) -> bool {
    let read = |options| files::read_pairs(paths.each_ref(), options);
    let is_right =
        |found: &[Data; 2]| (0..2).all(|side| found[side].values == wanted[side].view().into_dyn());
    let text =
        || String::from_utf8_lossy(&std::fs::read(&paths[0]).unwrap()).chars().take(900).collect::<String>();
    let questions = match read(Default::default()) {
        Ok(found) if is_right(&found) => return false,
        Ok([x, y]) => panic!("misread as {x} and {y}:\n{}", text()),
        Err(Error::Questions(questions)) => questions,
        Err(error) => panic!("{error}\n{}", text()),
    };
    let all = questions.iter().fold(vec![[Options::default(); 2]], |all, question| {
        all.iter()
            .flat_map(|&options| question.answers.iter().map(move |answer| answered(options, answer.0)))
            .collect()
    });
    assert!(
        all.into_iter().any(|options| read(options).is_ok_and(|found| is_right(&found))),
        "no answer to {questions:?} helps:\n{}",
        text()
    );
    true
}

#[track_caller]
fn asks_of(cells: [Cells; 2], wanted: &[Array2<f64>; 2]) -> bool {
    let folder = Folder::new();
    asks([folder.write("x.csv", csv(&cells[0])), folder.write("y.csv", csv(&cells[1]))], wanted)
}

#[test]
fn a_table_in_any_dialect_comes_back_or_draws_a_question() {
    let (folder, mut asked) = (Folder::new(), 0);
    const TRIALS: u64 = 600;
    for seed in 0..TRIALS {
        let rng = &mut stream(seed);
        let (scale, digits) = *[(1.0, 1e3), (1.0, 1e12), (1e4, 1.0), (300.0, 1e2)].choose(rng).unwrap();
        let wanted = pairs(seed).map(|side| {
            let largest = side.fold(0.0, |most: f64, value| most.max(value.abs()));
            side.mapv(|value| (value / largest * scale * digits).round() / digits + 0.0)
        });
        let headers = [
            vec![],
            vec![line(POINTS, |k| format!("t{k}"))],
            vec![line(POINTS, |k| k.to_string())],
            vec![line(POINTS, |k| ((18 + k) % 24).to_string())],
            vec![line(POINTS, |k| (0.25 * (k * k) as f64).to_string())],
            vec![line(POINTS, |_| "v".into()), line(POINTS, |k| (400 + 50 * k).to_string())],
            vec![line(POINTS, |k| (400 + 50 * k).to_string()), line(POINTS, |_| "nm".into())],
            vec![
                line(POINTS, |k| (1 + k / 8).to_string()),
                line(POINTS, |k| (400 + 50 * (k % 8)).to_string()),
            ],
        ];
        let (encoding, word) = *[
            ("utf-8", "試料 é"),
            ("utf-16le", "Проба"),
            ("windows-1251", "Образец"),
            ("windows-1252", "Größe"),
            ("shift_jis", "試料のサンプル"),
        ]
        .choose(rng)
        .unwrap();
        let labels = [
            vec![],
            vec![("id", line(PAIRS, |n| format!("{word} {n}")))],
            vec![("Station", line(PAIRS, |n| format!("{}{n} # b", ["#", "% ", "s;", "a, \"b\" "][n % 4])))],
            vec![("", line(PAIRS, |n| n.to_string()))],
            vec![("Probe", line(PAIRS, |n| (1_700_000_000_000_000_001 + n).to_string()))],
            vec![("Probe", line(PAIRS, |n| format!("{:03}", 3 * n + 7)))],
            vec![("Time (s)", line(PAIRS, |n| (n * n + 30 * n + 5).to_string()))],
            vec![
                ("who", line(PAIRS, |n| format!("p{}", n / 3))),
                ("visit", line(PAIRS, |n| (1 + n % 3).to_string())),
            ],
        ];
        let (header, labels) = (headers.choose(rng).unwrap(), labels.choose(rng).unwrap());
        let paths = [0, 1].map(|side| {
            let mut cells = table(&wanted[side], header, labels);
            if side == 1 && !labels.is_empty() {
                cells[header.len()..].shuffle(rng);
            }
            let (separator, mark) = *[
                (",", "."),
                (";", ","),
                (";", "."),
                ("\t", "."),
                ("\t", ","),
                ("|", "."),
                ("  ", "."),
                (", ", "."),
            ]
            .choose(rng)
            .unwrap();
            let (quotes_all, ending) = (rng.random_bool(0.2), *["\n", "\r\n", "\r"].choose(rng).unwrap());
            let cell = |cell: &String| {
                let cell = if cell.parse::<f64>().is_ok() { cell.replace('.', mark) } else { cell.clone() };
                let needs_quotes = cell.contains(['"', separator.chars().next().unwrap()])
                    || cell.is_empty() && separator == "  ";
                if quotes_all || needs_quotes { format!("\"{}\"", cell.replace('"', "\"\"")) } else { cell }
            };
            let title = *["", "# saved on 3 May, 2021\n", "Gait study 2019\n\n"].choose(rng).unwrap();
            let lines = cells.iter().map(|row| Vec::from_iter(row.iter().map(cell)).join(separator) + "\n");
            let text = lines.fold(title.to_string(), |text, line| text + &line).replace('\n', ending);
            let bytes = match encoding {
                "utf-16le" => format!("\u{feff}{text}").encode_utf16().flat_map(u16::to_le_bytes).collect(),
                _ => encoding_rs::Encoding::for_label(encoding.as_bytes())
                    .unwrap()
                    .encode(&text)
                    .0
                    .into_owned(),
            };
            folder.write(["x.csv", "y.csv"][side], bytes)
        });
        if asks(paths.clone(), &wanted) {
            asked += 1;
        } else {
            let [inputs, _] = files::read_pairs(paths, Default::default()).unwrap();
            assert_eq!(inputs.labels, Vec::from_iter(labels.iter().map(|(_, labels)| labels.clone())));
        }
    }
    // Of the eight headers and the eight kinds of label, one each leaves real doubt.
    assert!(asked < TRIALS / 4, "{asked} questions");
}

#[test]
fn plain_data_draw_no_question() {
    for seed in 0..100 {
        let [x, y] = pairs(seed);
        let growth = |side: &Array2<f64>| {
            let mut side = side.abs();
            side.accumulate_axis_inplace(Axis(1), |before, value| *value += before);
            side
        };
        let mut pinned = [x.clone(), y.clone()];
        pinned.iter_mut().for_each(|side| side.column_mut(0).fill(0.0));
        let impulses = Array2::from_shape_fn((PAIRS, POINTS), |(n, k)| f64::from(n % POINTS == k));
        let counts = x.mapv(|value| (20.0 + 3.0 * value / x.std(0.0)).round());
        for wanted in [
            [growth(&x), growth(&y)],
            pinned,
            [impulses, y.clone()],
            [counts, y.clone()],
            [x.clone(), x.clone()],
        ] {
            assert!(!asks_of(wanted.each_ref().map(|side| table(side, &[], &[])), &wanted), "seed {seed}");
        }
    }
}

#[test]
fn what_is_the_same_in_both_files_is_not_fitted_unasked() {
    let (wanted, like_data) = (pairs(1), pairs(2)[0].clone());
    let (row, column) =
        (line(POINTS, |k| like_data[[0, k]].to_string()), line(PAIRS, |n| like_data[[n, 0]].to_string()));
    assert!(asks_of(wanted.each_ref().map(|side| table(side, std::slice::from_ref(&row), &[])), &wanted));
    assert!(asks_of(wanted.each_ref().map(|side| table(side, &[], &[("", column.clone())])), &wanted));
}

#[test]
fn one_question_settles_both_files_and_both_margins() {
    let wanted = pairs(3);
    let hours = [line(POINTS, |k| ((18 + k) % 24).to_string())];
    let grown = wanted.each_ref().map(|side| side * (20.0 / side.std(0.0)));
    let ages = [("", line(PAIRS, |n| (20 + n * 7 % 13).to_string()))];
    assert!(asks_of([table(&grown[0], &hours, &[]), table(&grown[1], &[], &ages)], &grown));
}

#[test]
fn row_numbers_give_way_to_ids() {
    let wanted = pairs(4);
    let (names, numbers) = ([line(POINTS, |k| format!("t{k}"))], ("", line(PAIRS, |n| (n + 1).to_string())));
    let x = table(&wanted[0], &names, &[numbers.clone(), ("id", line(PAIRS, |n| format!("{:03}", n + 1)))]);
    let mut reversed = wanted[1].clone();
    reversed.invert_axis(Axis(0));
    let y = table(&reversed, &names, &[numbers, ("id", line(PAIRS, |n| format!("{}.0", PAIRS - n)))]);
    assert!(!asks_of([x, y], &wanted));
}

#[test]
fn the_far_ends_are_not_fitted_either() {
    let (wanted, names) = (pairs(8), [line(POINTS, |k| (400 + 20 * k).to_string())]);
    let numbered =
        || wanted.each_ref().map(|side| table(side, &names, &[("", line(PAIRS, |n| n.to_string()))]));
    let with_last = |name: &str, cell: fn(usize) -> String| {
        let mut sides = numbered();
        for cells in &mut sides {
            cells
                .iter_mut()
                .enumerate()
                .for_each(|(at, row)| row.push(if at == 0 { name.into() } else { cell(at) }));
        }
        // The row numbers stay in order, and the rest is reversed.
        sides[1][1..].reverse();
        sides[1][1..].iter_mut().enumerate().for_each(|(at, row)| row[0] = at.to_string());
        sides
    };
    assert!(!asks_of(with_last("who", |n| format!("S{n}")), &wanted));
    assert!(!asks_of(with_last("id", |n| (3 * n).to_string()), &wanted));
    let folder = Folder::new();
    let timed = folder.write("x.csv", csv(&with_last("time", |n| format!("{}.5", n * n))[0]));
    assert_refused(files::read(timed), &["`time`", "FILE:400..700"]);
    let paths = [0, 1].map(|side| {
        folder.write(&format!("{side}.csv"), csv(&table(&wanted[side], &[], &[])) + &csv(&names.to_vec()))
    });
    assert_refused(files::read_pairs(paths, Default::default()), &["last function", "grid"]);

    let mut sides =
        wanted.each_ref().map(|side| table(side, &names, &[("id", line(PAIRS, |n| format!("S{n}")))]));
    for (cells, side) in sides.iter_mut().zip(&wanted) {
        cells.insert(12, cells[0].clone());
        cells.extend(table(
            &side.std_axis(Axis(0), 1.0).insert_axis(Axis(0)),
            &[],
            &[("", vec!["SD".into()])],
        ));
        cells.push(vec!["[End]".into()]);
    }
    assert!(!asks_of(sides, &wanted));
}

#[test]
fn functions_that_run_the_other_way_draw_a_question() {
    let wanted = pairs(5);
    let runs = [line(PAIRS, |n| format!("run{n}"))];
    let days = ("time", line(POINTS, |k| format!("2021-03-{:02}", k + 1)));
    for times in [days, ("time", line(POINTS, |k| (0.5 * k as f64).to_string()))] {
        let turned =
            wanted.each_ref().map(|side| table(&side.t().to_owned(), &runs, std::slice::from_ref(&times)));
        assert!(asks_of(turned, &wanted));
    }
    let days = [("day", line(PAIRS, |n| format!("2021-03-{:02}", n + 1)))];
    assert!(!asks_of(
        wanted.each_ref().map(|side| table(side, &[line(POINTS, |k| format!("h{k}"))], &days)),
        &wanted
    ));

    let folder = Folder::new();
    let images = wanted
        .map(|side| Array3::from_shape_fn((PAIRS, POINTS, 12), |(n, i, j)| side[[n, i]] + side[[n, j]]));
    for (axes, is_in_doubt) in [([0, 1, 2], false), ([1, 2, 0], true)] {
        let paths = [0, 1].map(|side| folder.path(&format!("{side}.npy")));
        (0..2).for_each(|side| files::write(&paths[side], &images[side].view().permuted_axes(axes)).unwrap());
        assert_eq!(asks(paths, &images), is_in_doubt);
    }
}

#[test]
fn a_long_table_is_not_taken_for_single_values() {
    let (folder, rng) = (Folder::new(), &mut stream(6));
    let days: [fn(usize, f64) -> String; 3] = [
        |k, _| (7 * k).to_string(),
        |k, jitter| (k as f64 + 0.1 * jitter).to_string(),
        |k, _| format!("2021-03-1{k}"),
    ];
    for day in days {
        let paths = ["x.csv", "y.csv"].map(|name| {
            let draws = normals((60, 2), rng);
            let rows =
                (0..60).map(|at| format!("s{},{},{}\n", at / 6, day(at % 6, draws[[at, 0]]), draws[[at, 1]]));
            folder.write(name, rows.fold("who,day,value\n".to_string(), |text, row| text + &row))
        });
        assert_refused(files::read_pairs(paths, Default::default()), &["x.csv", "y.csv", "long table"]);
    }
}

#[test]
fn counts_are_not_taken_for_the_header_that_they_resemble() {
    let (folder, [x, y]) = (Folder::new(), pairs(9));
    let model = oplearn::fit(&x, &y).unwrap().model;
    let mut layout = model.inputs()[0].clone();
    layout.names = Some(line(POINTS, |k| k.to_string()));
    let counts = Array2::from_shape_fn((6, POINTS), |(n, k)| ((k * (n + 5) + n) % POINTS) as f64);
    let path = folder.write("new.csv", csv(&table(&counts, &[line(POINTS, |k| k.to_string())], &[])));
    assert_eq!(Options::default().read_for(path, &layout, false).unwrap().values, counts.into_dyn());
    let headed = Options { header: Some(Margin::Yes), ..Options::default() };
    assert_eq!(headed.read(folder.write("few.csv", "0,1,2\n5,3,9\n0,1,2\n4,4,1\n")).unwrap().count(), 3);
}

#[test]
fn a_stated_option_is_obeyed() {
    let (folder, [x, _]) = (Folder::new(), pairs(7));
    let numbered =
        table(&x, &[line(POINTS, |k| k.to_string())], &[("0", line(PAIRS, |n| (n + 1).to_string()))]);
    let paths = [folder.write("x.csv", csv(&numbered)), folder.path("x.npy")];
    files::write(&paths[1], &x).unwrap();
    let shape = |path: usize, header, labels| {
        let options = Options { header: Some(header), labels: Some(labels), ..Options::default() };
        options.read(&paths[path]).unwrap().values.shape().to_vec()
    };
    assert_eq!(shape(0, Margin::Lines(0), Margin::Lines(0)), [PAIRS + 1, POINTS + 1]);
    assert_eq!(shape(0, Margin::Lines(3), Margin::Lines(2)), [PAIRS - 2, POINTS - 1]);
    assert_eq!(shape(1, Margin::Yes, Margin::Yes), [PAIRS - 1, POINTS - 1]);
    // Beside a table, one answer for both takes nothing from an array.
    let yes = Options { header: Some(Margin::Yes), labels: Some(Margin::Yes), ..Options::default() };
    assert_eq!(
        files::read_pairs(paths, [yes; 2]).unwrap().map(|data| data.values),
        [0, 1].map(|_| x.clone().into_dyn())
    );
}

#[test]
fn a_decaying_matrix_in_a_study_is_not_in_doubt() {
    let folder = Folder::new();
    let text = "[operator]\nentries = 1\n[prior]\nvariances = { file = \"p.csv\" }\n[inputs]\nvariances = 1\n[noise]\nstd = 1\n";
    let entries: [fn(f64, f64) -> f64; 3] =
        [|j, k| 2.0 * j / (1.0 + (j - k).abs()).powi(3), |j, k| (j * k).powi(-8), |j, k| k * k / j.powf(1.5)];
    for entry in entries {
        let matrix = Array2::from_shape_fn((30, 40), |(j, k)| entry(j as f64 + 1.0, k as f64 + 1.0));
        files::write(folder.path("p.csv"), &matrix).unwrap();
        assert_eq!(
            StudyFile::read(folder.write("study.toml", text)).unwrap().notes,
            ["p.csv: 30 × 40 values"]
        );
    }
    folder.write("p.csv", "11,0.5\n14,0.7\n12,0.1\n19,0.2\n30,0.9\n");
    assert_refused(StudyFile::read(folder.path("study.toml")), &["write labels = true beside `file`"]);
}
