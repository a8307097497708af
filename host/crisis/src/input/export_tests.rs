//! Exports of Ushahidi and KoboToolbox, with made-up rows, and other tables with columns beside the text.

use super::reports;
use crate::table::tests::{Folder, assert_refused, workbook};
use crate::{Point, Report};

fn read(name: &str, content: impl AsRef<[u8]>) -> Vec<Report> {
    reports(&Folder::new().file(name, content), None).unwrap()
}

fn first(content: &str) -> Report {
    read("a.csv", content).remove(0)
}

fn report(text: &str, source: Option<&str>, location: Option<&str>) -> Report {
    Report {
        row: 1,
        text: text.into(),
        time: "2012-11-08T09:00Z".parse().ok(),
        source: source.map(Into::into),
        url: None,
        location: location.map(Into::into),
        point: Point::new(14.96, -91.79),
    }
}

#[test]
fn ushahidi_2_is_read() {
    let export = r#"#,INCIDENT TITLE,INCIDENT DATE,LOCATION,DESCRIPTION,CATEGORY,LATITUDE,LONGITUDE,APPROVED,VERIFIED
"41","Houses down","2012-11-08 09:00:00","San Marcos","300 homeless &amp; it&#039;s cold","1. Earthquake, 2b. Water shortage, Food point, ","14.96","-91.79",YES,NO
"42","Road cut near the...","2012-11-08 10:00:00","","Road cut near the bridge","Roads, ","0","0",YES,NO"#;
    let all = read("a.csv", export);
    let text = "Houses down\n300 homeless & it's cold.\n[earthquake. water shortage.]";
    assert_eq!(all[0], report(text, None, Some("San Marcos")));
    assert_eq!((&*all[1].text, all[1].point), ("Road cut near the bridge", None));
}

#[test]
fn the_ushahidi_platform_is_read_with_all_its_surveys() {
    let export = "\"Post ID\",Survey,\"Post Status\",\"Created (UTC)\",\"Updated (UTC)\",\"Post Date (UTC)\",\"Contact ID\",\
        Contact,\"Data Source ID\",Source,\"Unstructured Description\",Title,Description,Location.lat,Location.lon,\
        Title,Description,Location.lat,Location.lon,\"People affected\"\n,,,,,,,,,,,,,,,,,,,\n\
        7,Needs,published,2013-01-05 10:00:00,2013-02-01 10:00:00,2012-11-08 09:00:00,,,,web,,,,,,Quake,Homes fell,14.96,-91.79,300\n\
        8,Basic,published,2013-01-05 10:00:00,,2012-11-08 09:00:00,,,,web,,Slide,Road cut,14.7,-91.1,,,,,\n\
        9,Unstructured,draft,2013-01-05 10:00:00,,2012-11-08 09:00:00,12,1555010000,88,sms,We need water,,,,,,,,,";
    let all = read("a.csv", export);
    assert_eq!(all[0], report("Quake\nHomes fell.\n[300 people affected.]", None, None));
    assert_eq!((&*all[1].text, all[1].point), ("Slide\nRoad cut", Point::new(14.7, -91.1)));
    assert_eq!((&*all[2].text, all[2].source.as_deref()), ("We need water", Some("12")));
}

#[test]
fn kobotoolbox_gives_the_same_report_in_each_format() {
    let names = "start|end|where/province|where/village|where/gps|where/_gps_latitude|where/_gps_longitude|\
        where/_gps_altitude|where/_gps_precision|impact/disaster_type|impact/hh_affected|impact/deaths|impact/description|\
        needs|needs/water|needs/food|needs/shelter|_id|_uuid|_submission_time|_validation_status|_notes|_status|\
        _submitted_by|__version__|_tags|_index";
    let labels = "start|end|Departamento|Nombre de la aldea|Ubicación|_Ubicación_latitude|_Ubicación_longitude|\
        _Ubicación_altitude|_Ubicación_precision|¿Qué tipo de desastre?|¿Cuántas familias fueron afectadas?|\
        Número de fallecidos|Describa la situación|Necesidades|Necesidades/Agua|Necesidades/Alimentos|Necesidades/Albergue|\
        _id|_uuid|_submission_time|_validation_status|_notes|_status|_submitted_by|__version__|_tags|_index";
    let cells = "2012-11-08T02:40:00.120-06:00|2012-11-08T02:50:00.000-06:00|san_marcos|El Rincón|14.96 -91.79 2398 5|\
        14.96|-91.79|2398|5|earthquake|180|4|Walls fell|water shelter|1|0|1|41221|7f3c-11|2012-11-08T09:00:00|||\
        submitted_via_web|team1|vX2||1";
    let csv = |header: &str| format!("\"{header}\"\n\"{cells}\"").replace('|', "\";\"");
    let repeats =
        "description|_index|_parent_table_name|_submission__submission_time\nA roof|1|S1|2012-11-08";
    let json = r#"{"count": 1, "next": null, "previous": null, "results": [{"_id": 41221, "formhub/uuid": "ab12",
        "start": "2012-11-08T02:40:00.120-06:00", "where/province": "san_marcos", "where/village": "El Rincón",
        "impact/disaster_type": "earthquake", "impact/hh_affected": "180", "impact/deaths": "4",
        "impact/description": "Walls fell", "needs": "water shelter", "meta/instanceID": "uuid:7f3c-11",
        "_attachments": [], "_status": "submitted_via_web", "_geolocation": [14.96, -91.79],
        "_submission_time": "2012-11-08T09:00:00", "_tags": [], "_notes": [], "_validation_status": {},
        "_submitted_by": "team1"}]}"#;
    let text = "Walls fell.\n[earthquake. 180 families affected. 4 people dead. need water, shelter.]";
    for (name, content) in [
        ("names.csv", csv(names).into_bytes()),
        ("labels.csv", csv(labels).into_bytes()),
        ("a.xlsx", workbook(&[&format!("{names}\n{cells}"), repeats])),
        ("a.json", json.into()),
    ] {
        assert_eq!(
            read(name, content),
            [report(text, Some("team1"), Some("El Rincón, san marcos"))],
            "{name}"
        );
    }
}

#[test]
fn a_form_needs_no_free_text_and_no_usual_heading() {
    let choices = "Commune;Type de catastrophe;Personnes sinistrées;Besoins/Eau;Besoins/Vivres;_submission_time\n\
        Jérémie;Ouragan;environ 1200;0;1;2016-10-05T10:00:00";
    assert_eq!(first(choices).text, "[ouragan. environ 1200 people affected. need food.]");
    let foreign =
        "Pangalan;Ano ang nangyari?;_submission_time\nA B;Baha sa Cainta, kailangan ng tubig;2013-08-20";
    assert_eq!(first(foreign).text, "Baha sa Cainta, kailangan ng tubig");
    assert_eq!(
        first("Fecha;Descripción del evento\n2012-11-08;Sismo, casas, agua, luz").text,
        "Sismo, casas, agua, luz"
    );
    let told =
        "Describe the situation and needs;_submission_time\nThe water came into every house;2013-08-20";
    assert_eq!(first(told).text, "The water came into every house");
    let unnamed = Folder::new();
    let unnamed = unnamed.file("a.csv", "deaths,said\n3,the river came into all the houses");
    assert_refused(reports(&unnamed, None), "--text-column");
}

#[test]
fn other_columns_are_not_taken_for_answers() {
    for (headings, cells) in [
        ("event,death,water,floods", "haiti_earthquake,1,1,1"),
        ("type,population,children affected,houses affected,household size", "retweet,47000,20,30,6"),
        ("% affected,households reached,household_id,deaths", "40,10,77,-99"),
        ("impacts,impacts/deaths,needs met", "x,1,water"),
    ] {
        assert_eq!(first(&format!("text,{headings}\nMud,{cells}")).text, "Mud", "{headings}");
    }
}

#[test]
fn location_columns_are_joined_smallest_first() {
    let location = |headings, cells| first(&format!("text;{headings}\nMud;{cells}")).location;
    for (headings, cells, expected) in [
        ("location", "San Marcos", Some("San Marcos")),
        (
            "Province;City/Municipality;Barangay;Country",
            "Leyte;Palo;Baras;PH",
            Some("Baras, Palo, Leyte, PH"),
        ),
        ("Admin 1;ADM2_EN;ADM2_PCODE", "Sud;Les Cayes;HT0711", Some("Les Cayes, Sud")),
        ("Where did it happen?;District", ";Gorkha", Some("Gorkha")),
        ("country", "Guatemala", None),
        ("user_location;Place of birth;Village chief;state", "Paris;Lyon;Ana;open", None),
    ] {
        assert_eq!(location(headings, cells).as_deref(), expected, "{headings}");
    }
    let pinned = first("text;location\nMud;14.96, -91.79");
    assert_eq!((pinned.location, pinned.point), (None, Point::new(14.96, -91.79)));
}

#[test]
fn a_tweet_is_not_dated_or_placed_by_its_account() {
    let tweet = r#"{"user": {"created_at": "2009-01-01", "location": "Paris", "description": "Fan"}, "id": 1352367000,
        "text": "Mud", "seen": "2012-11-08 09:00", "coordinates": {"coordinates": [-71.79, 14.96]}}"#;
    assert_eq!(read("a.json", tweet), [Report { point: None, ..report("Mud", None, None) }]);
}

#[test]
fn html_entities_are_decoded_once() {
    let escaped = "Caf&eacute; &amp; mill &amp;lt;3 R&D";
    for (name, content) in [
        ("a.csv", format!("text\n{escaped}")),
        ("a.txt", escaped.into()),
        ("a.jsonl", format!(r#"{{"text": "{escaped}"}}"#)),
        (
            "a.rss",
            format!(
                "<rss><item><title><![CDATA[{escaped}]]></title><description><![CDATA[{escaped}]]></description></item></rss>"
            ),
        ),
    ] {
        assert_eq!(read(name, &content)[0].text, "Café & mill &lt;3 R&D", "{name}");
    }
}
