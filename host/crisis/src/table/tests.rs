//! Tables in their dialects, and what the other readers' tests share.

use std::fmt::Debug;
use std::io::{Cursor, Write};
use std::path::{Path, PathBuf};

use proptest::prelude::*;
use proptest::test_runner::{Config, RngSeed};
use tempfile::TempDir;
use zip::write::{SimpleFileOptions, ZipWriter};

use super::*;

pub(crate) struct Folder(pub(crate) TempDir);

impl Folder {
    pub(crate) fn new() -> Self {
        Self(TempDir::new().unwrap())
    }

    pub(crate) fn file(&self, name: &str, content: impl AsRef<[u8]>) -> PathBuf {
        let path = self.0.path().join(name);
        std::fs::write(&path, content).unwrap();
        path
    }
}

pub(crate) fn shared(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../../shared/data/crisis").join(name)
}

#[track_caller]
pub(crate) fn assert_refused(result: Result<impl Debug, InputError>, words: &str) {
    let message = result.unwrap_err().to_string();
    assert!(message.contains(words), "{message}");
}

/// A sheet for each text, whose cells are parted by bars. One that starts with `=` is stored as a number.
pub(crate) fn workbook(sheets: &[&str]) -> Vec<u8> {
    let mut archive = ZipWriter::new(Cursor::new(Vec::new()));
    let mut add = |name: &str, content: String| {
        archive.start_file(name, SimpleFileOptions::default()).unwrap();
        archive.write_all(content.as_bytes()).unwrap();
    };
    let cell = |text: &str| match text.strip_prefix('=') {
        Some(number) => format!("<c><v>{number}</v></c>"),
        None => format!("<c t='inlineStr'><is><t>{text}</t></is></c>"),
    };
    let kinds = "http://schemas.openxmlformats.org/officeDocument/2006/relationships";
    let link = |id: &str, kind: &str, to: &str| {
        format!("<Relationship Id='{id}' Type='{kinds}/{kind}' Target='{to}'/>")
    };
    let (mut listed, mut links) = (String::new(), String::new());
    for (id, sheet) in (1..).zip(sheets) {
        let rows =
            sheet.lines().map(|row| format!("<row>{}</row>", row.split('|').map(cell).collect::<String>()));
        add(
            &format!("xl/worksheets/{id}.xml"),
            format!("<worksheet><sheetData>{}</sheetData></worksheet>", rows.collect::<String>()),
        );
        listed += &format!("<sheet name='S{id}' sheetId='{id}' r:id='r{id}'/>");
        links += &link(&format!("r{id}"), "worksheet", &format!("worksheets/{id}.xml"));
    }
    add(
        "_rels/.rels",
        format!("<Relationships>{}</Relationships>", link("r", "officeDocument", "xl/workbook.xml")),
    );
    add("xl/workbook.xml", format!("<workbook xmlns:r='{kinds}'><sheets>{listed}</sheets></workbook>"));
    add("xl/_rels/workbook.xml.rels", format!("<Relationships>{links}</Relationships>"));
    archive.finish().unwrap().into_inner()
}

const NAME: Field = Field("name #loc+name");
const SIZE: Field = Field("size #value");

fn table(content: impl AsRef<[u8]>) -> Result<Table, InputError> {
    let file = File { name: "t.csv".into(), bytes: content.as_ref().to_vec() };
    Table::of_file(&file, &|header| (header.has(NAME) && header.has(SIZE)).into())
}

fn sizes(content: impl AsRef<[u8]>) -> Result<Vec<(String, Option<f64>)>, InputError> {
    let table = table(content)?;
    let (name, size) = (table.required(NAME)?, table.required(SIZE)?);
    table.rows().map(|row| Ok((row.name(name)?, row.measure(size)?))).collect()
}

#[test]
fn every_dialect_reads_as_the_clean_file() {
    let clean = "name,size\nÅ,1234\nB,2.5\n";
    let utf16 = [0xfeff]
        .into_iter()
        .chain(clean.replace(',', "\t").encode_utf16())
        .flat_map(u16::to_le_bytes)
        .collect();
    let texts = [
        clean,
        "\u{feff}name,size\r\nÅ,\"1,234\"\r\nB,2.5",
        "name,size\rÅ,1 234\rB,25e-1\r",
        "sep=;\nSizes, by name\n;;\n NAME ;Size (kg);\n\nÅ;1.234;\n;;\nB;2,5;\n",
        "Lieu\tTaille\n#loc +name\t#value+kg\nÅ\t1'234.0\nB\t2.5\n",
        "name,size\nA\u{30a},1\u{202f}234\nB,２．５\n",
        "name,size\nÅ,1.234E+03\nB,2.500E+00\n",
        "name;size\nÅ;1,234E+03\nB;2,500E+00\n",
        "\n```csv\nname,size\nÅ,1234\nB,2.5\n```\n",
        ",name,size\n0,Å,1234\n,name,size\n1,B,2.5\n",
    ];
    let books = [workbook(&["Read me", "Sizes\n\nname|size\nÅ|=1234\nB|=2.5"]), utf16];
    for content in texts.map(|text| text.as_bytes().to_vec()).into_iter().chain(books) {
        let read = sizes(&content);
        assert_eq!(
            read,
            Ok(vec![("Å".into(), Some(1234.0)), ("B".into(), Some(2.5))]),
            "{}",
            content.escape_ascii()
        );
    }
}

#[test]
fn an_ambiguous_number_is_settled_by_the_file_or_refused() {
    let first = |content: &[u8]| sizes(content).map(|rows| rows[0].1.unwrap());
    assert_eq!(first(b"name;size\nA;1.234\nB;0.5"), Ok(1.234));
    assert_eq!(first(b"name;size\nA;1.234\nB;1.234.567"), Ok(1234.0));
    assert_eq!(first(b"name;size;lat\nA;1.234;-17,823"), Ok(1234.0));
    assert_eq!(first(&workbook(&["name|size\nA|=1.234"])), Ok(1.234));
    assert_refused(
        first(b"name;size\nA;1.234"),
        r#"t.csv, row 2, column "size": "1.234" may be 1234 or 1.234"#,
    );
    assert_refused(first(b"name;size\nA;1.234\nB;0.5\nC;0,5"), "may be 1234 or 1.234");
}

#[test]
fn a_fault_names_its_row_as_a_spreadsheet_shows_it() {
    for (content, words) in [
        (
            "Title\r\n\r\nname,size\r\n\"A\r\nA\",1\r\n\r\nB,lots",
            r#"row 6, column "size": "lots" is not a number"#,
        ),
        ("```\nname,size\nA,lots\n```", r#"row 3, column "size""#),
        ("name,size\nA,-1", "is negative"),
        ("name,size\nA,1e99", "over the limit"),
        ("name,size\nA,\u{1b}[2J", r#""\u{1b}[2J" is not a number"#),
        ("name,size\n,1", r#"row 2, column "name": it is empty"#),
        ("name,size,\nA,1,200", "row 2, column 3: it has more cells than the header"),
        ("name,size\n\"A,1\nB,2\n", "row 2: a quote opens in column 1"),
        ("name,size\n\"A,1\nB \"x\",2\n", "row 2: a quote opens in column 1"),
        ("name,size,Size\nA,1,2", "columns 2 and 3 are both called"),
        ("Title\nname,sise\nA,1", r#"row 2: it needs a column called `size`, and has "name", "sise""#),
        ("\n", "it is empty"),
        ("PK\u{3}\u{4}", "not a readable .xlsx"),
    ] {
        assert_refused(sizes(content), words);
    }
    assert_refused(sizes(b"name,size\nCaf\xe9,1"), "row 2: it is not UTF-8");
    assert_refused(sizes(workbook(&["name|size\nA|=1"; 2])), r#"the sheets "S1" and "S2" both hold"#);
    assert_refused(sizes(workbook(&["x", "name|size\nA|x"])), r#"sheet "S2", row 2, column "size""#);
}

#[test]
fn a_sheet_with_data_that_is_not_read_is_named() {
    let unread = |other| table(workbook(&["name|size\nA|=1", other])).unwrap().unread;
    assert_eq!(unread("Read me"), None);
    for other in ["B|=2", "name|sise\nB|=2"] {
        assert!(unread(other).unwrap().contains(r#"only the sheet "S1" is read, and not "S2""#));
    }
}

#[test]
fn a_file_past_a_limit_is_refused() {
    assert_refused(sizes(format!("name,size\nA,1{}", ",".repeat(1 << 14))), "limit of 16384 columns");
    assert_refused(sizes(",".repeat(5 << 20)), "limit of 4 MiB a line");
    let folder = Folder::new();
    let path = folder.file("large.csv", "");
    std::fs::File::create(&path).unwrap().set_len(file::MAX_BYTES + 1).unwrap();
    assert_refused(File::read(&path).map(|_| ()), "limit of 128 MiB");

    // The directory states each part's unpacked size 24 bytes into its entry.
    let mut book = workbook(&["name|size"]);
    let entry = book.windows(4).position(|bytes| bytes == b"PK\x01\x02").unwrap();
    book[entry + 24..entry + 28].copy_from_slice(&(1_u32 << 30).to_le_bytes());
    assert_refused(sizes(book), "unpacks to over the limit");
}

#[test]
fn dates_are_read_in_their_usual_spellings() {
    let first = |cells: &str| {
        let table = table(format!("name\tsize\n{cells}")).unwrap();
        table.rows().next().unwrap().time(Some(0), None).map(|time| time.unwrap().to_string())
    };
    let times = "2024-03-05T14:30Z|2024-03-05 14:30:00|2024-03-05T16:30:00+02:00|2024/3/5 2:30 PM|5.3.24 14:30|\
         Tue, 05 Mar 2024 09:30:00 EST|Tue Mar 05 14:30:00 +0000 2024|March 5th, 2024 at 2:30pm UTC|1709649000|\
         1709649000000|45356.6041666667|05/03/2024 14:30\n25/03/2024|3/5/2024 14:30\n3/25/2024";
    for text in times.split('|') {
        assert_eq!(first(text).as_deref(), Ok("2024-03-05T14:30:00Z"), "{text}");
    }
    for text in [
        "2024-03-05",
        "20240305",
        "２０２４／３／５",
        "5\u{a0}March\u{a0}2024",
        "5-Mar-24",
        "Tuesday, 5 March 2024",
    ] {
        assert_eq!(first(text).as_deref(), Ok("2024-03-05T00:00:00Z"), "{text}");
    }
    assert_refused(first("05/03/2024"), "may have the day or the month first");
    assert_refused(first("2024-02-30"), "is not a date");
    assert_refused(first("yesterday"), "is not a date");
}

proptest! {
    #![proptest_config(Config { rng_seed: RngSeed::Fixed(1), failure_persistence: None, ..Config::default() })]

    #[test]
    fn what_a_csv_writer_writes_is_read_back(
        names in prop::collection::vec("[a-c][a-c,;\t\"\n é]{0,8}[a-c]", 1..8),
        delimiter in prop::sample::select(&b",;\t"[..]),
    ) {
        let mut writer = csv::WriterBuilder::new().delimiter(delimiter).from_writer(Vec::new());
        writer.write_record(["name", "size"]).unwrap();
        for name in &names {
            writer.write_record([name, "1"]).unwrap();
        }
        let table = table(writer.into_inner().unwrap()).unwrap();
        prop_assert_eq!(table.rows().map(|row| row.text(0).unwrap()).collect::<Vec<_>>(), names);
    }
}
