//! Which records confirm an incident, and which do not.

use super::*;

#[tokio::test]
async fn an_earthquake_reaches_as_far_as_its_magnitude_and_for_some_weeks() {
    let quakes = json!({"features": [quake("after", 5.7, 10.2, 123.9), quake("main", 7.1, 9.9, 124.1)]});
    let server = saved(&[&quakes.to_string()]);
    let answer = server.ask(CEBU, "earthquake", DAY).await;
    assert_eq!(answer.records.iter().map(|it| &*it.id).collect::<Vec<_>>(), ["main", "after"]);
    for (location, hazard, dates, status) in [
        (CEBU, "unknown", "2031-03-25/2031-03-28", Confirmed),
        ("Cebu City", "quake", "2031-03", Confirmed),
        ("(10.3, 123.9)", "earthquake", DAY, Confirmed),
        ("Philippines", "earthquake", DAY, Confirmed),
        ("Taiwan", "earthquake", DAY, NoRecord),
        (MANILA, "earthquake", DAY, NoRecord),
        (CEBU, "flood", DAY, NoRecord),
        (CEBU, "earthquake", "2031-03-01", NoRecord),
        (CEBU, "earthquake", "2031-05-01", NoRecord),
    ] {
        assert_eq!(server.status(location, hazard, dates).await, status, "{location} {hazard} {dates}");
    }
    let small = saved(&[&quake("small", 4.5, 9.9, 124.1).to_string()]);
    assert_eq!(small.status(CEBU, "earthquake", DAY).await, NoRecord);
    assert_eq!(saved(&[]).status(CEBU, "earthquake", DAY).await, Unavailable);
}

#[test]
fn the_index_finds_what_a_scan_of_100_000_records_finds() {
    let spread = |number: u32, step: f64| (f64::from(number) * step).fract();
    let point = |n| crate::Point {
        lat: spread(n, 0.754_877) * 178.0 - 89.0,
        lon: spread(n, 0.569_84) * 360.0 - 180.0,
    };
    let km = |number| 10.0 + spread(number, 0.414_213).powi(8) * 700.0;
    let record = |number: u32| record::Record {
        hazards: vec![crate::Hazard::Earthquake],
        areas: vec![area::Area::circle(point(number), km(number), Vec::new())],
        ..record::Record::new("usgs", &number.to_string(), "", "", fields::time(DAY).unwrap())
    };
    let (index, place_finder) = (Index::new((0..100_000).map(record).collect()), PlaceFinder::default());
    for number in 200_000..202_000 {
        let here = point(number);
        let location = format!("A, B, C, FJ ({}, {})", here.lat, here.lon);
        let found = index
            .find(&RegistryLookup::new(&location, "earthquake", DAY, &place_finder).unwrap(), &place_finder);
        if number % 40 == 0 {
            assert_eq!(found.len(), (0..100_000).filter(|it| point(*it).km_to(here) <= km(*it)).count());
        }
    }
}

#[tokio::test]
async fn a_declaration_confirms_its_own_counties() {
    let server =
        saved(&[&json!([declaration("Cleveland (County)"), declaration("Le Flore (County)")]).to_string()]);
    for (location, hazard, status) in [
        (MOORE, "tornado", Confirmed),
        (MOORE, "storm", Confirmed),
        ("Moore, Oklahoma", "tornado", Confirmed),
        ("Oklahoma, US (35.5, -97.5)", "tornado", Confirmed),
        (MOORE, "cyclone", NoRecord),
        (TULSA, "tornado", NoRecord),
        ("Cleveland, Pawnee County, Oklahoma, US (36.31, -96.47)", "tornado", NoRecord),
        ("Shelby, Cleveland County, North Carolina, US (35.29, -81.54)", "tornado", NoRecord),
    ] {
        assert_eq!(server.status(location, hazard, DAY).await, status, "{location} {hazard}");
    }
    assert_eq!(server.status(MOORE, "tornado", "2032").await, NoRecord);
}

#[tokio::test]
async fn a_table_is_read_as_a_spreadsheet_saves_it() {
    let server = saved(&["Quakes\r\n\r\nDate;Latitude;Longitude;Magnitude\r\n04.03.2031;9,9;124,1;7,1\r\n"]);
    assert_eq!(server.status(CEBU, "earthquake", DAY).await, Confirmed);
}

#[tokio::test]
async fn only_an_actual_and_observed_alert_confirms() {
    let server = saved(&[&alert("1")]);
    assert_eq!(server.status(MOORE, "tornado", DAY).await, Confirmed);
    assert_eq!(server.status(TULSA, "tornado", DAY).await, NoRecord);
    for (from, to) in [("Actual", "Exercise"), ("Observed", "Likely"), ("Warning", "Watch")] {
        let server = saved(&[&alert("1").replace(from, to)]);
        assert_eq!(server.status(MOORE, "tornado", DAY).await, NoRecord, "{to}");
    }
}

#[tokio::test]
async fn later_messages_revise_and_withdraw_earlier_ones() {
    let refers = |kind| format!("<msgType>{kind}</msgType><references>office,1,{DAY}T10:00:00Z</references>");
    let moved = alert("2").replace("<msgType>Alert</msgType>", &refers("Update")).replace("-98", "-95");
    let server = saved(&[&moved, &alert("1")]);
    assert_eq!(server.status(MOORE, "tornado", DAY).await, NoRecord);

    let cancel = format!(
        "<alert><identifier>3</identifier><sender>office</sender><sent>{DAY}T11:00:00Z</sent>\
         <status>Actual</status>{}</alert>",
        refers("Cancel")
    );
    let answer = saved(&[&cancel, &alert("1")]).ask(MOORE, "tornado", DAY).await;
    assert_eq!((answer.status, &*answer.records[0].id), (Contradicted, "1"));
    assert_eq!(saved(&[&cancel, &alert("1"), &alert("4")]).status(MOORE, "tornado", DAY).await, Confirmed);
    for (hazard, dates) in [("unknown", DAY), ("tornado", "2031-03-25")] {
        assert_eq!(saved(&[&cancel, &alert("1")]).status(MOORE, hazard, dates).await, NoRecord);
    }
    let rehearsal = cancel.replace("Actual", "Test");
    assert_eq!(saved(&[&rehearsal, &alert("1")]).status(MOORE, "tornado", DAY).await, Confirmed);

    let deleted =
        json!({"id": "q", "properties": {"mag": null, "status": "deleted", "updated": 1999999999999_i64}});
    let server = saved(&[&deleted.to_string(), &quake("q", 7.0, 9.9, 124.1).to_string()]);
    assert_eq!(server.status(CEBU, "earthquake", DAY).await, Contradicted);
}

#[tokio::test]
async fn an_alert_with_no_geometry_is_placed_by_its_counties() {
    let feature = json!({"geometry": null, "properties": {"id": "n", "messageType": "Alert", "status": "Actual",
        "sent": DAY, "event": "Flood Warning", "certainty": "Observed", "areaDesc": "Cleveland, OK; Tulsa, TX",
        "geocode": {"SAME": ["040027", "048001"]}}});
    let server = saved(&[&feature.to_string()]);
    assert_eq!(server.status(MOORE, "flood", DAY).await, Confirmed);
    assert_eq!(server.status(TULSA, "flood", DAY).await, NoRecord);
}

#[tokio::test]
async fn an_appeal_confirms_a_country_for_weeks_and_gives_no_head_count() {
    let server = saved(&[&json!({"results": [appeal("PH")]}).to_string()]);
    let answer = server.ask(CEBU, "flood", DAY).await;
    assert_eq!((answer.status, answer.records[0].affected), (Confirmed, None));
    assert_eq!(server.status(MOORE, "flood", DAY).await, NoRecord);
    assert_eq!(server.status(CEBU, "flood", "2032-03-04").await, NoRecord);
}

#[test]
fn a_bad_file_or_question_is_refused_with_its_cause() {
    for (text, cause) in [
        ("", "empty"),
        (
            r#"{"error":[{"code":"OF_1","message":"No such field"}]}"#,
            "OpenFEMA, not its data: \"OF_1: No such field",
        ),
        (r#"{"results":[{"url":"https://a.example"}]}"#, "not from USGS"),
        (r#"{"features":["#, "JSON cannot be read"),
        ("<alert><info>", "cut short"),
        (&"<a>".repeat(100_000), "deep"),
        (&quake("q", 6.0, 124.1, 9.9).to_string(), "nowhere on Earth"),
        (&alert("1").replace("36,-97", "36"), "nowhere on Earth"),
        ("Date,Latitude,Longitude,Magnitude\n03/04/2031,9.9,124.1,7.1\n", "03/04/2031"),
    ] {
        let error = load(&[text], &[]).err().unwrap().to_string();
        assert!(error.contains("official0") && error.contains(cause), "{error}");
    }
    for (location, hazard, dates, cause) in [
        ("A (91, 0)", "flood", DAY, "nowhere"),
        (MOORE, "picnic", DAY, "incident_type"),
        (MOORE, "flood", "2031-03-04/2031-03-01", "date_range"),
        (MOORE, "flood", "soon", "date_range"),
    ] {
        assert!(
            RegistryLookup::new(location, hazard, dates, &PlaceFinder::default())
                .err()
                .unwrap()
                .contains(cause)
        );
    }
}
