//! Which column dates a row, and dates in other languages.

use super::tests::{assert_refused, workbook};
use super::*;

fn times(content: impl AsRef<[u8]>) -> Result<Vec<Option<String>>, InputError> {
    let file = File { name: "t.csv".into(), bytes: content.as_ref().to_vec() };
    let table = Table::of_file(&file, &|header| header.has(Field("text")).into())?;
    let columns = TimeColumns::of(&table)?;
    table.rows().map(|row| Ok(columns.read(row)?.map(|time| time.strftime("%F %R").to_string()))).collect()
}

/// The time of a row under these headings. Both are parted by semicolons.
fn time(headings: &str, cells: &str) -> Option<String> {
    times(format!("text;{headings}\nMud;{cells}")).unwrap().remove(0)
}

const TIME: Option<&str> = Some("2012-11-08 09:30");

#[test]
fn dates_are_found_under_any_heading() {
    for heading in
        ["INCIDENT DATE", "_submission_time", "Post Date (UTC)", "Fecha y hora", "Waktu", "日時", "x"]
    {
        assert_eq!(time(&format!("id;{heading}"), "41221;2012-11-08 09:30").as_deref(), TIME, "{heading}");
    }
    assert_eq!(times(workbook(&["Siku|text\n8 Nov 2012 09:30|Mud"])).unwrap()[0].as_deref(), TIME);
    assert_eq!(time("Fecha del evento;Hora", "2012-11-08;9:30 a. m.").as_deref(), TIME);
    assert_eq!(time("g/day_seen;g/at", "2012-11-08;03:30:00.000-06:00").as_deref(), TIME);
    assert_refused(times("text;Tarehe\nMud;08/11/2012"), "may have the day or the month first");
    assert_refused(times("text;Tarehe\nMud;2012-11-08\nMud;jana"), r#"row 3, column "Tarehe""#);
}

#[test]
fn of_several_dates_that_of_the_event_or_the_report_is_taken() {
    for (headings, others) in [
        ("date_of_birth;reported_on", "2001-02-03"),
        ("Date modified;Date reported", "2013-02-03"),
        ("Created (UTC);Post Date (UTC)", "2013-02-03 10:00"),
        ("start;_submission_time", "2013-02-03 10:00"),
        ("_submission_time;g/date_of_incident", "2013-02-03 10:00"),
        ("Fecha de nacimiento;Cuándo", "2001-02-03"),
        ("Dernière modification;Saisi", "2013-02-03"),
        ("Syntymäaika;Ilmoitettu", "1981-02-03"),
        ("user.created_at;seen", "2009-02-03"),
        ("event_date;time", "2012-11-07"),
    ] {
        assert_eq!(time(headings, &format!("{others};2012-11-08 09:30")).as_deref(), TIME, "{headings}");
    }
    assert_eq!(time("Date of birth", "2001-02-03"), None);
    assert_eq!(time("updated", "2012-11-08 09:30").as_deref(), TIME);
    let partly =
        "text;incident_date;_submission_time;dob\na;2012-11-07;2012-11-09;2001-01-01\nb;;2012-11-08 09:30;";
    assert_eq!(times(partly).unwrap()[1].as_deref(), TIME);
}

#[test]
fn a_number_is_a_time_only_under_a_heading_that_says_so() {
    for (heading, cell) in [
        ("id", "1352367000"),
        ("report_id", "20121108"),
        ("date_id", "41221"),
        ("phone", "1352367000"),
        ("phone", "555-12-12"),
        ("affected", "45000"),
        ("received", "45000"),
        ("reported to date", "45000"),
        ("response time", "45000"),
        ("version", "1.2.12"),
        ("choices", "1 2 3"),
        ("case", "2012-11-0008"),
        ("day", "3"),
    ] {
        assert_eq!(time(heading, cell), None, "{heading}");
    }
    for (heading, cell) in
        [("ts", "1352367000"), ("createdAt", "1352367000000"), ("Incident date", "41221.3958333")]
    {
        assert_eq!(time(heading, cell).as_deref(), TIME, "{heading}");
    }
}

#[test]
fn spanish_and_french_dates_are_read() {
    for (cell, expected) in [
        ("jueves, 8 de noviembre de 2012 a las 9:30", "2012-11-08 09:30"),
        ("mar., 6 nov. 2012 2:30 p. m.", "2012-11-06 14:30"),
        ("1º de DICIEMBRE del 2012", "2012-12-01 00:00"),
        ("8-ene-13", "2013-01-08 00:00"),
        ("le 1er août 2021 à 14h30", "2021-08-01 14:30"),
        ("mardi 5 févr. 2013", "2013-02-05 00:00"),
        ("14 juil. 2021", "2021-07-14 00:00"),
        ("Mar 5, 2024", "2024-03-05 00:00"),
        ("2012年11月8日", "2012-11-08 00:00"),
    ] {
        assert_eq!(time("x", cell).as_deref(), Some(expected), "{cell}");
    }
    assert_refused(times("text;date\nMud;14 jui 2021"), "is not a date");
}

#[test]
fn a_zones_abbreviation_is_read_or_named() {
    for cell in [
        "2012-11-08 09:30 CST",
        "2012-11-08 17:30 PHT",
        "Thu Nov 08 04:30:00 EST 2012",
        "8 Nov 2012 3:15 PM (NPT)",
        "2012-11-08 03:30 -0600 CST",
    ] {
        assert_eq!(time("x", cell).as_deref(), TIME, "{cell}");
    }
    assert_refused(times("text;date\nMud;2012-11-08 09:30 QQT"), r#""QQT", which is not a known time zone"#);
}
