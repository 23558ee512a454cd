//! Files as people save them.

use crate::common::*;
use oplearn::files::{self, Data, Decimal, Options, StudyFile};
use oplearn::ndarray::array;

const CLEAN: &str = "1.5,-2.25,3\n0.5,4,-1\n2,0.125,7.5\n-3,1,0.25\n";

fn read_with(options: Options, text: impl AsRef<[u8]>) -> oplearn::Result<Data> {
    options.read(Folder::new().write("data.csv", text))
}

fn read(text: impl AsRef<[u8]>) -> oplearn::Result<Data> {
    read_with(Options::default(), text)
}

fn labelled(header: &str, labels: [&str; 4]) -> String {
    CLEAN.lines().zip(labels).fold(header.into(), |text, (line, label)| format!("{text}{label},{line}\n"))
}

#[test]
fn every_dialect_gives_the_same_numbers() {
    let wanted = array![[1.5, -2.25, 3.0], [0.5, 4.0, -1.0], [2.0, 0.125, 7.5], [-3.0, 1.0, 0.25]].into_dyn();
    let quoted = format!("\"{}\"", CLEAN.trim().replace(',', "\",\"").replace('\n', "\"\n\""));
    for text in [
        CLEAN.into(),
        CLEAN.replace(',', ";").replace('.', ","),
        CLEAN.replace(',', "\t"),
        CLEAN.replace(',', "   ").replace('.', ","),
        CLEAN.replace(',', " , ").replace('-', "−"),
        CLEAN.replace('\n', "\r\n"),
        CLEAN.replace('\n', "\r"),
        CLEAN.replace('\n', ",\n\n,,,\n"),
        format!("\u{feff}{CLEAN}"),
        format!("# a comment\n{}% another", CLEAN.replacen('\n', " # a note\n", 1)),
        format!("Run 7 of 2020\nExported,,\n\na,\"b, c\",\"d\ne\"\n{CLEAN}"),
        quoted.replace('.', ","),
        CLEAN.replacen('\n', "\r", 2),
        format!("#0.5,7,2\n{CLEAN}# 1,2,3\n"),
        format!("a,b,c,notes\nmm,mm,mm,\n{}", CLEAN.replace('\n', ",\n").replacen(",\n", ",redone\n", 1)),
        format!("Rate,100,,\nWho,me,,\n{}Total,1,2.875,9.75\n", labelled("id,a,b,c\n", ["a", "b", "c", "d"])),
        labelled("", ["child 3", "child 4", "2019 3", "child 6"]).replace(',', "\t"),
        labelled("", ["#1", "#2", "% 3", "run # 4"]),
        labelled("", ["1,a", "2,b", "3,c", "4,d"]),
        quoted,
        format!("0,1,2\n{CLEAN}"),
        format!("1100,1102,1104\n{CLEAN}"),
        labelled(",0,1,2\n", ["0", "1", "2", "3"]),
        labelled("\"\",\"V1\",\"V2\",\"V3\"\n", ["\"1\"", "\"2\"", "\"3\"", "\"4\""]),
        labelled("\"V1\",\"V2\",\"V3\"\n", ["7", "9", "3", "4"]).replace(',', " "),
        labelled("id,0.1,0.2,0.4\n", ["a", "b", "c", "d"]),
        labelled("subject,a,b,c\n", ["1001", "1001", "1007", "1002"]),
        labelled("", ["a", "b b", "c", "d"]),
    ] {
        assert_eq!(read(&text).map(|data| data.values), Ok(wanted.clone()), "{text}");
    }
    let utf16: Vec<u8> = format!("\u{feff}{CLEAN}").encode_utf16().flat_map(u16::to_le_bytes).collect();
    assert_eq!(read(utf16).unwrap().values, wanted);
    let columns = read_with(
        Options { columns: Some(true), ..Options::default() },
        "t,a,b,c,d\n100,1.5,0.5,2,-3\n200,-2.25,4,0.125,1\n300,3,-1,7.5,0.25\n",
    )
    .unwrap();
    assert_eq!(
        (columns.values, columns.grid, columns.labels[0].concat()),
        (wanted, Some(vec![100.0, 200.0, 300.0]), "abcd".into())
    );
}

#[test]
fn what_was_read_is_said() {
    let data = read(labelled(",10,20,30\n", ["a", "b", "c", "d"]).replace("0.125", "NA").replace("7.5", ""))
        .unwrap();
    assert_eq!(
        data.to_string(),
        "4 curves of 3 points; header (grid from 10 to 30); labels; 2 gaps in 1 of them"
    );
    assert_eq!(read("1,234.5\n987.5\n").unwrap().values, array![[1234.5], [987.5]].into_dyn());
    assert_eq!(
        read("1 234\t2 345\n3 456\t1 002\n").unwrap().values,
        array![[1234.0, 2345.0], [3456.0, 1002.0]].into_dyn()
    );
    assert_eq!(read("Run 7\n\nid;400;500\na;1.234;2.345\nb;3.456;1.002\n").unwrap().values[[0, 0]], 1.234);
    let errors = read("#NV;2,5\n1,5;#DIV/0!\n#Н/Д;0,5\n").unwrap();
    assert_eq!(errors.to_string(), "3 curves of 2 points; 3 gaps in 3 of them");
    assert_eq!(read("y\n1,5\n2,05\n-3,25\n").unwrap().values, array![[1.5], [2.05], [-3.25]].into_dyn());
}

#[test]
fn broken_and_ambiguous_files_get_the_line_and_the_cause() {
    for (text, words) in [
        (CLEAN.replace("0.125,", ""), ["line 3", "2 fields"]),
        (CLEAN.replace("0.125", "inf"), ["line 3", "infinite"]),
        (CLEAN.replace("0.125", "1e999"), ["line 3", "infinite"]),
        (CLEAN.replace("-2.25", "-2.2x"), ["line 1", "`-2.2x` in column 2"]),
        (CLEAN.replace("1.5", "1.5x"), ["line 1", "not a number"]),
        (CLEAN.replace("0.5", "#failed"), ["line 2", "not a number"]),
        ("0.5,1.5,?,2.5,7\n0.1,0.2,?,3,8\n".into(), ["column 3", "FILE:FIRST..LAST"]),
        ("1.234;987\n56;2.345\n3.456;1.002\n".into(), ["thousands", "`decimal`"]),
        (CLEAN.replace("0.5", "\"0.5"), ["line 2", "quotation"]),
        ("1,500;2,250\n3,125;4,000\n".into(), ["thousands", "`decimal`"]),
        ("0,0.25,0.5,0.75,1\n1,0,2,0,1\n0,1,-1,1,0\n2,1,0,1,-1\n".into(), ["line 1", "`header`"]),
        ("11,0.5\n14,0.7\n12,0.1\n19,0.2\n30,0.9\n".into(), ["whole numbers", "`labels`"]),
        ((0..9).map(|t| format!("0.{t},{}.5\n", t * t % 7)).collect(), ["evenly spaced", "`columns`"]),
        ("a,b\n".into(), ["data.csv", "no numbers"]),
        ("PK\0\0".into(), ["data.csv", "not a text file"]),
    ] {
        assert_refused(read(text), &words);
    }
    let stated = Options { decimal: Some(Decimal::Comma), ..Options::default() };
    assert_eq!(read_with(stated, "1,500;2,250\n").unwrap().values, array![[1.5, 2.25]].into_dyn());
}

#[test]
fn labelled_rows_are_never_paired_by_position() {
    let (mut inputs, mut outputs) =
        (read("a,1.5\nb,2.5\nc,3.5\n").unwrap(), read("c,30\na,10\nb,20\n").unwrap());
    assert_eq!(files::align(&mut inputs, &mut outputs), Ok(true));
    assert_eq!(outputs.values, array![[10.0], [20.0], [30.0]].into_dyn());
    assert_refused(
        files::align(&mut inputs, &mut read("c,30\nx,10\nb,20\n").unwrap()),
        &["it lacks `a`", "`by_position`"],
    );
    assert_refused(
        files::align(&mut inputs, &mut read("0.5,0.1,0.7\n0.3,0.9,0.2\n").unwrap()),
        &["3 single values", "2 curves of 3", "`columns` to no,yes"],
    );
    let folder = Folder::new();
    assert_eq!(
        files::read_groups(&folder.write("g.csv", "id;group\r\nb;x y\r\nc;z\r\na;z\r\n"), &inputs).unwrap(),
        ["z", "x y", "z"]
    );
    let (unlabelled, noted) =
        (read("1.5\n2.5\n3.5\n").unwrap(), folder.write("g.csv", "who,age\na,old\na,new\nb,old\n"));
    assert_refused(files::read_groups(&noted, &unlabelled), &["several of its columns", "FILE:NAME"]);
    assert_eq!(files::read_groups(&folder.path("g.csv:WHO"), &unlabelled).unwrap(), ["a", "a", "b"]);
    let spelt = folder.write("g.csv", "# sites\nCafé\nCAFE\u{301} \n#4\n");
    assert_eq!(files::read_groups(&spelt, &unlabelled).unwrap(), ["Café", "Café", "#4"]);
    files::write(folder.path("g.npy"), &array![7.0, 7.0, 9.0]).unwrap();
    assert_eq!(files::read_groups(&folder.path("g.npy"), &unlabelled).unwrap(), ["7", "7", "9"]);
}

#[test]
fn an_empty_row_never_shifts_the_pairs() {
    let (early, late, whole) =
        ("1.5,2\n,\n3.5,1\n0.5,7\n", "1.5,2\n3.5,1\n,\n0.5,7\n", "1.5,2\n2.5,1\n3.5,1\n0.5,7\n");
    let align = |x: &str, y: &str| {
        let (mut x, mut y) = (read(x).unwrap(), read(y).unwrap());
        files::align(&mut x, &mut y).map(|_| (x.count(), x.values[[1, 0]].is_nan()))
    };
    assert_eq!(align(early, whole), Ok((4, true)));
    assert_eq!(align(&format!("{early},\n,\n"), whole), Ok((4, true)));
    assert_eq!(align("1.5\n\n3.5\n0.5\n", whole), Ok((4, true)));
    assert_eq!(align(early, early), Ok((3, false)));
    assert_eq!(align(early, &late.replace("\n,\n", "\n")), Ok((3, false)));
    assert_refused(align(early, late), &["empty rows in different places"]);
}

#[test]
fn a_study_file_reads_the_same_however_it_is_saved() {
    let folder = Folder::new();
    folder.write("values.csv", "eigenvalue\r\n0,5\r\n0,025\r\n0,125\r\n");
    let text = "[operator]\neigenvalues = { file = \"values.csv\" }\n[prior]\nvariances = 1\n[inputs]\nvariances = \"1/j\"\nlaw = { student = 5 }\n[noise]\nstd = 1\n";
    let study = |bytes: Vec<u8>| StudyFile::read(folder.write("study.toml", bytes)).unwrap().study;
    let clean = study(text.into());
    assert_eq!(clean.modes(3).diagonal().unwrap().truth(), array![0.5, 0.025, 0.125]);
    let marked = format!("\u{feff}{}", text.replace('\n', "\r\n"));
    for bytes in [
        marked.encode_utf16().flat_map(u16::to_be_bytes).collect(),
        marked.into(),
        text.replace('\n', "\r").into(),
    ] {
        assert_eq!(study(bytes), clean);
    }
}
