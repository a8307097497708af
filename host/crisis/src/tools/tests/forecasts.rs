//! A forecast or a warning confirms nothing, in any format.

use super::*;

/// `record` with the fields of `changes`, which go among its properties if it has any.
fn with(mut record: Value, changes: &Value) -> String {
    let fields = if record["properties"].is_object() { &mut record["properties"] } else { &mut record };
    fields.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
    record.to_string()
}

/// `record` confirms the incident as it is, and after none of the changes.
async fn assert_undone(record: Value, location: &str, hazard: &str, changes: &[Value]) {
    assert_eq!(saved(&[&record.to_string()]).status(location, hazard, DAY).await, Confirmed);
    for change in changes {
        let server = saved(&[&with(record.clone(), change)]);
        assert_eq!(server.status(location, hazard, DAY).await, NoRecord, "{change}");
    }
}

fn warning(event: &str) -> Value {
    json!({"geometry": null, "properties": {"id": "1", "sender": "nws", "messageType": "Alert", "status": "Actual",
        "sent": DAY, "event": event, "certainty": "Observed", "areaDesc": "Northeast Cleveland; Lake Plains",
        "geocode": {"SAME": ["040027"], "UGC": ["OKZ029"]}}})
}

#[tokio::test]
async fn money_released_before_an_event_confirms_nothing() {
    let names = ["Floods: Early Action Protocol", "Anticipatory Actions for Floods", "Imminent floods"];
    let changes = [&names.map(|name| json!({"name": name}))[..], &[json!({"atype": 3})]].concat();
    assert_undone(appeal("PH"), CEBU, "flood", &changes).await;
}

#[tokio::test]
async fn a_scenario_is_no_earthquake() {
    let changes =
        [json!({"title": "M 7.1 Scenario Earthquake - Bohol"}), json!({"type": "earthquake forecast"})];
    assert_undone(quake("q", 7.1, 9.9, 124.1), CEBU, "earthquake", &changes).await;
}

#[tokio::test]
async fn an_event_that_gdacs_only_expects_confirms_nothing() {
    let changes = [
        json!({"istemporary": "true"}),
        json!({"forecast": true}),
        json!({"datemodified": "2031-03-02T09:00:00"}),
        json!({"fromdate": "2031-03-07T00:00:00"}),
    ];
    assert_undone(gdacs("FL", 10.3, 123.9), CEBU, "flood", &changes).await;
    // It has just formed, far out at sea.
    assert_undone(gdacs("TC", 9.0, 133.0), CEBU, "cyclone", &[json!({"todate": "2031-03-04T06:00:00"})])
        .await;

    for (hours, status) in [(-6, Confirmed), (6, NoRecord)] {
        let start = jiff::Timestamp::now() + jiff::SignedDuration::from_hours(hours);
        let flood = with(gdacs("FL", 10.3, 123.9), &json!({"fromdate": start, "todate": null}));
        assert_eq!(saved(&[&flood]).status(CEBU, "flood", "").await, status);
    }
}

#[tokio::test]
async fn an_emergency_declared_before_landfall_confirms_nothing() {
    let hurricane = json!({"incidentType": "Hurricane", "declarationTitle": "HURRICANE ZED",
        "declarationDate": "2031-03-05T00:00:00.000Z"});
    let hurricane: Value = serde_json::from_str(&with(declaration("Statewide"), &hurricane)).unwrap();
    let changes =
        [json!({"declarationType": "EM"}), json!({"declarationType": null, "disasterNumber": 3901})];
    for hazard in ["cyclone", "flood"] {
        assert_undone(hurricane.clone(), MOORE, hazard, &changes).await;
    }
    for (declared, status) in [("2031-03-03", NoRecord), ("2031-03-05", Confirmed)] {
        let table = format!(
            "disasterNumber,state,declarationType,incidentType,incidentBeginDate,declarationDate\n\
             3901,OK,EM,Flood,{DAY},{declared}\n"
        );
        assert_eq!(saved(&[&table]).status(MOORE, "flood", DAY).await, status);
    }
}

#[tokio::test]
async fn a_warning_of_the_nws_confirms_only_what_it_says_was_seen() {
    let tagged = |name: &str, value: &str| json!({"parameters": {name: [value]}});
    let described = |text: &str| json!({"description": text});
    for (event, change, status) in [
        ("Tornado", tagged("tornadoDetection", "OBSERVED"), Confirmed),
        ("Tornado", tagged("tornadoDetection", "RADAR INDICATED"), NoRecord),
        ("Tornado", json!({}), NoRecord),
        ("Severe Thunderstorm", tagged("windThreat", "OBSERVED"), Confirmed),
        ("Severe Thunderstorm", tagged("tornadoDetection", "POSSIBLE"), NoRecord),
        ("Hurricane", json!({}), NoRecord),
        ("Flash Flood", tagged("flashFloodDetection", "OBSERVED"), Confirmed),
        ("Flash Flood", tagged("flashFloodDetection", "RADAR AND GAUGE INDICATED"), NoRecord),
        (
            "Flood",
            described("* WHAT...Minor flooding is\noccurring and major flooding is forecast."),
            Confirmed,
        ),
        ("Flood", described("* WHAT...Minor flooding is forecast."), NoRecord),
        ("Flood", described("Flooding is ongoing or expected to begin shortly."), NoRecord),
        ("Flood", json!({"onset": "2031-03-04T20:00:00Z"}), NoRecord),
    ] {
        let server = saved(&[&with(warning(&format!("{event} Warning")), &change)]);
        assert_eq!(server.status(MOORE, "unknown", DAY).await, status, "{event} {change}");
    }
    let radar =
        "<parameter><valueName>tornadoDetection</valueName><value>RADAR INDICATED</value></parameter><area>";
    assert_eq!(saved(&[&alert("1").replace("<area>", radar)]).status(MOORE, "tornado", DAY).await, NoRecord);
}

#[tokio::test]
async fn a_tornado_that_was_seen_stays_seen_when_only_radar_shows_it_later() {
    let seen = with(warning("Tornado Warning"), &json!({"parameters": {"tornadoDetection": ["OBSERVED"]}}));
    let update = json!({"id": "2", "messageType": "Update", "references": [{"sender": "nws", "identifier": "1"}],
        "parameters": {"tornadoDetection": ["RADAR INDICATED"]}});
    let server = saved(&[&seen, &with(warning("Tornado Warning"), &update)]);
    assert_eq!(server.status(MOORE, "tornado", DAY).await, Confirmed);
}

#[tokio::test]
async fn an_alert_for_zones_is_placed_by_its_county_codes() {
    for codes in [json!({"SAME": ["140027"]}), json!({"UGC": ["OKC027"]})] {
        let server =
            saved(&[&with(warning("Flood Warning"), &json!({"geocode": codes, "areaDesc": "Tulsa"}))]);
        assert_eq!(server.status(MOORE, "flood", DAY).await, Confirmed);
        assert_eq!(server.status(TULSA, "flood", DAY).await, NoRecord);
    }
}
