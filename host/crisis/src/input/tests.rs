//! The planner's files.

use wardpost_model::logistics::Urgency;

use super::*;
use crate::table::tests::{Folder, assert_refused, shared};
use crate::{Gazetteer, Hazard, InputError, Need, Override, OverrideAction, Point, Report};

fn read(name: &str, content: &str, column: Option<&str>) -> Result<Vec<Report>, InputError> {
    reports(&Folder::new().file(name, content), column)
}

fn texts(name: &str, content: &str) -> Vec<String> {
    read(name, content, None).unwrap().into_iter().map(|report| report.text).collect()
}

#[test]
fn every_format_gives_the_same_report() {
    let expected = Report {
        row: 1,
        text: "Mud & water".into(),
        time: "2024-03-05T14:30Z".parse().ok(),
        source: Some("ana".into()),
        url: Some("https://news.example/1".into()),
        location: None,
        point: Point::new(-1.234, 5.5),
    };
    for (name, content) in [
        (
            "a.csv",
            "Source,Date,Time,Message,Author,Link,Lat,Long\nMedia,5 Mar 2024,14:30,Mud & water,ana,https://news.example/1,1.234 S,5.5",
        ),
        (
            "a.jsonl",
            r#"{"text":"Mud & water","created_at":1709649000,"user":{"name":"ana"},"url":"https://news.example/1","lat":-1.234,"lng":5.5}"#,
        ),
        (
            "a.rss",
            "<rss><channel><title>News</title><item><title>Mud</title><description><![CDATA[<p>Mud &amp; <b>water</b>]]></description>\
          <pubDate>Tue, 05 Mar 2024 14:30:00 GMT</pubDate><dc:creator>ana</dc:creator><link>https://news.example/1</link>\
          <georss:point>-1.234 5.5</georss:point></item></channel></rss>",
        ),
        (
            "feed",
            "<feed><entry><title>Mud &amp; water</title><updated>2024-03-05T14:30:00Z</updated><author><name>ana</name><uri>x</uri></author>\
          <link href='https://news.example/1'/><link rel='edit' href='x'/><geo:lat>-1.234</geo:lat><geo:long>5.5</geo:long></entry></feed>",
        ),
    ] {
        assert_eq!(read(name, content, None), Ok(vec![expected.clone()]), "{name}");
    }
}

#[test]
fn no_report_is_lost() {
    assert_eq!(texts("a.csv", "id,text\n1,one\rmore\n2,two"), ["one more", "two"]);
    assert_eq!(texts("a.csv", "Report\nid,text\n1,one\n\n2,\n3,three"), ["one", "", "three"]);
    assert_eq!(
        texts("a.csv", "text\n#flood\nwater, food; tents\n\"a, b\""),
        ["#flood", "water, food; tents", "a, b"]
    );
    assert_eq!(texts("a.csv", "id,text\n1,one\n2,x;text;time;url"), ["one", "x;text;time;url"]);
    assert_eq!(texts("a.txt", "\"Help, now\n\nid,text\nthree"), ["\"Help, now", "id,text", "three"]);
    assert_eq!(
        texts("a.jsonl", "{\"text\":\"one\"}\n\n{\"id\":2}\n{\"body\":\"three\"}"),
        ["one", "", "three"]
    );
    assert_eq!(texts("a.json", r#"["one", {"text": "two"}]"#), ["one", "two"]);
}

#[test]
fn text_that_looks_the_same_reads_the_same() {
    for (name, content) in [
        ("a.csv", "text\nLe\u{301}oga\u{302}ne\u{a0}flooded"),
        ("a.txt", "```\nLéogâne\u{202f}flooded\n```"),
        ("a.json", "```json\n[\"Le\\u0301ogâne\\u00a0flooded\"]\n```"),
    ] {
        assert_eq!(texts(name, content), ["Léogâne flooded"], "{name}");
    }
    assert_eq!(texts("a.txt", "```help, now\ntwo\n```"), ["```help, now", "two", "```"]);
}

#[test]
fn the_text_column_can_be_named() {
    for (name, content) in
        [("a.csv", "text,What Happened\nno,yes"), ("a.jsonl", r#"{"text":"no","what_happened":"yes"}"#)]
    {
        assert_eq!(read(name, content, Some("What happened")).unwrap()[0].text, "yes");
        assert_refused(read(name, content, Some("said")), r#"needs the column "said""#);
    }
}

#[test]
fn neither_a_serial_number_nor_a_row_of_data_is_taken_for_the_text() {
    for (name, content) in [
        ("a.csv", "Field reports, March\nid,text\n1,Mud\n2,Water"),
        ("a.csv", "Report #,Description\n1,Mud\nR-2,Water"),
        ("a.csv", "Exported:,today\nMessage (ID),Message (English)\n1,Mud\n2,Water"),
        ("a.jsonl", "{\"report\":1,\"summary\":\"Mud\"}\n{\"report\":2,\"summary\":\"Water\"}"),
    ] {
        assert_eq!(texts(name, content), ["Mud", "Water"], "{content}");
    }
    assert_refused(read("a.csv", "Report #,Said\n1,Mud", None), "not of numbers");
    let by_channel = "Channel,Said\nradio,Mud\nSMS,Water\nradio,Fire";
    assert_refused(read("a.csv", by_channel, None), "row 1 may be the header");
    assert_eq!(read("a.csv", by_channel, Some("Said")).unwrap().len(), 3);
}

#[test]
fn a_country_is_read_by_any_code_or_refused() {
    let read =
        |country| places(&Folder::new().file("p.csv", format!("name,lat,lon,country\nMill,1,2,{country}")));
    for country in ["PHL", "ph", "Philippines"] {
        assert_eq!(read(country).unwrap()[0].0.country.as_deref(), Some("PH"));
    }
    assert_refused(read("Filipines"), r#"row 2, column "country""#);
}

#[test]
fn bad_reports_are_refused() {
    for (name, content, words) in [
        ("a.csv", "id,words\n1,x", "named with --text-column"),
        ("a.csv", "text,words\n,x\n,y", r#""text" is empty in every report"#),
        ("a.xlsx", "", "it is empty"),
        ("a.json", "\n", "it is empty"),
        ("a.csv", "text,lat,lon\nx,95,1", r#"row 2, column "lat": "95" is not a latitude"#),
        ("a.jsonl", "{\"text\":\"x\"}\n{\"text\":", "line 2"),
        ("a.jsonl", "{\"text\":\"x\"}\n\n{\"text\":\"y\",\"time\":\"soon\"}", r#"row 3, column "time""#),
        ("a.xml", "<rss><channel><item><title>x</title></item>", "cut short"),
        ("a.xml", "<html></html>", "neither an RSS feed"),
    ] {
        assert_refused(read(name, content, None), words);
    }
}

#[test]
fn places_and_credibility_are_read() {
    let folder = Folder::new();
    let added = places(
        &folder.file("p.csv", "Name;Latitude;Longitude;Aliases;Country\nUpper Mill;1,5;2,5;Top Mill|UM;vu"),
    )
    .unwrap();
    let (place, aliases) = &added[0];
    assert_eq!((place.address(), Some(place.point)), ("Upper Mill, VU".into(), Point::new(1.5, 2.5)));
    assert_eq!(aliases, &["Top Mill", "UM"]);
    assert_refused(places(&folder.file("p.csv", "name,lat,lon\nMill,,")), r#"row 2, column "lat""#);
    assert_eq!(
        credibility(&folder.file("c.csv", "Domain;Score\nnews.example;0,8")),
        Ok(vec![("news.example".into(), 0.8)])
    );
    assert_refused(credibility(&folder.file("c.csv", "publisher,credibility\nx,80")), "from 0 to 1");
    assert_refused(credibility(&folder.file("c.csv", "publisher,credibility\nx,n/a")), "it has no number");
}

fn ruled(content: &str) -> Result<Vec<Override>, InputError> {
    overrides(
        &Folder::new().file("o.csv", content),
        &Gazetteer::new(None, Vec::new()).unwrap(),
        "duty officer",
    )
}

#[test]
fn an_officer_confirms_adds_and_rejects() {
    let all = ruled(
        "place,state,lat,lon,action,type,severity,affected,needs,officer\n\
         Moore,Oklahoma,,,confirm,Tornado,High,\"1,200\",water; food,Logistics\n\
         Upper Mill,,35.3,-97.5,add,,,,,\nNorman,Oklahoma,,,reject,Flash floods,,,,\nTotal,,,,,,,1200,,",
    );
    let [moore, mill, norman] = &all.unwrap()[..] else { panic!("three rulings") };
    assert_eq!(
        (moore.hazard, moore.severity, moore.affected),
        (Hazard::Tornado, Some(Urgency::High), Some(1200))
    );
    assert_eq!((&*moore.officer, &moore.needs), ("Logistics", &Some([Need::Water, Need::Food].into())));
    assert_eq!(
        (&*mill.officer, mill.place.found.as_ref().unwrap().province.as_deref(), mill.affected),
        ("duty officer", Some("Oklahoma"), None)
    );
    assert_eq!(
        (moore.action, norman.action, norman.hazard),
        (OverrideAction::Confirm, OverrideAction::Reject, Hazard::Flood)
    );
    assert_refused(ruled("place,affected\nSpringfield,1"), "could be");
    assert_refused(ruled("place,action\nTokyo,maybe"), r#"row 2, column "action""#);
    assert_refused(ruled("place,affected\nTokyo,1\nTokyo,2"), "row 2 is about the same incident");
}

#[test]
fn no_row_of_an_officer_is_overwritten_or_turned_round() {
    for [one, other] in [["flood", ""], ["", "flood"], ["typhoon", "storm"]] {
        assert_refused(ruled(&format!("place,type\nTokyo,{one}\nTokyo,{other}")), "row 2 is about the same");
    }
    assert_eq!(ruled("place,type\nTokyo,Inondations\nTokyo,Forest fire").unwrap()[0].hazard, Hazard::Flood);
    assert_refused(ruled("place,type\nTokyo,flod"), "is not one known type");
    assert_refused(ruled("place,actoin\nTokyo,Reject"), "a column called `action`");
    let twice = Folder::new();
    let twice = twice.file("c.csv", "publisher,credibility\nnews.example,0.1\nwww.News.example,0.9");
    assert_refused(credibility(&twice), "row 2 gives this publisher another");
}

#[test]
#[ignore = "reads ../shared/data/crisis"]
fn shared_data_reports_are_all_read() {
    for (name, count) in [
        ("t26_2013_Bohol_earthquake", 1000),
        ("t26_2013_Typhoon_Yolanda", 1048),
        ("t26_2013_Colorado_floods", 1000),
        ("t26_2012_Costa_Rica_earthquake", 1412),
        ("t26_2013_West_Texas_explosion", 1000),
        ("t6_2013_Oklahoma_tornado", 624),
        ("drm_validation", 1477),
    ] {
        let all = reports(&shared(&format!("reports/{name}.csv")), None).unwrap();
        assert_eq!(all.len(), count, "{name}");
        assert!(all[0].time.is_some(), "{name}");
        // One of the direct messages is only spaces.
        let empty = all.iter().filter(|report| report.text.is_empty()).count();
        assert_eq!(empty, usize::from(name == "drm_validation"), "{name}");
    }
    let items = reports(&shared("feeds/gdacs/rss_2019-12-30.xml"), None).unwrap();
    assert!(!items.is_empty() && items.iter().all(|item| item.time.is_some() && item.point.is_some()));
    let tagged = reports(&shared("inventory/hxl_example.csv"), Some("Subsector")).unwrap();
    assert_eq!(
        (tagged.len(), &*tagged[0].text, tagged[0].time),
        (4, "Higiene", "2015-03-01T00:00Z".parse().ok())
    );
}

#[test]
#[ignore = "reads ../shared/data/crisis"]
fn shared_data_cyclone_gives_incidents() {
    let added = places(&shared("inventory/esups_vanuatu/disasterCoordinates.csv")).unwrap();
    assert_eq!(added.len(), 6);
    for added in [added, Vec::new()] {
        let gazetteer = Gazetteer::new(None, added).unwrap();
        let all =
            overrides(&shared("inventory/esups_vanuatu/cyclone_2020.csv"), &gazetteer, "officer").unwrap();
        assert_eq!(
            all.iter().map(|officer_override| officer_override.affected.unwrap()).collect::<Vec<_>>(),
            [23646, 20227, 29530, 50691, 6026]
        );
        assert_eq!((all[0].hazard, all[0].time), (Hazard::Storm, "2020-04-06T00:00Z".parse().ok()));
    }
}
