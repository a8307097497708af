//! Places that a record covers although they are far from its event.

use super::*;

/// Whether the place is doubted, if it is confirmed, and the distance that the answer gives.
async fn judged(records: &[&Value], location: &str, hazard: &str) -> (Option<bool>, Option<f64>) {
    let answer = saved(&[&json!(records).to_string()]).ask(location, hazard, DAY).await;
    let record = answer.records.first();
    let km = record.or(answer.out_of_reach.as_ref()).and_then(|it| it.distance_km);
    (record.map(|it| it.is_far), km.map(|km| (km / 50.0).round() * 50.0))
}

#[tokio::test]
async fn a_place_far_from_a_cyclone_is_doubted_and_then_refused() {
    let cyclone = gdacs("TC", 7.7, 126.5);
    assert_eq!(judged(&[&cyclone], CEBU, "cyclone").await, (Some(false), Some(400.0)));
    assert_eq!(judged(&[&cyclone], MANILA, "cyclone").await, (Some(true), Some(1000.0)));
    let basco = "Basco, Batanes, Cagayan Valley, PH (20.45, 121.97)";
    assert_eq!(judged(&[&gdacs("TC", 6.0, 126.5)], basco, "cyclone").await, (None, Some(1700.0)));
    let far = saved(&[&cyclone.to_string()]).ask(MANILA, "cyclone", DAY).await;
    assert_eq!(far.records[0].severity, None);
}

#[tokio::test]
async fn the_past_track_of_a_cyclone_removes_the_doubt_and_its_forecast_does_not() {
    let cyclone = gdacs("TC", 7.7, 126.5);
    for (forecast, is_far) in [(false, false), (true, true)] {
        let mut leg = cyclone.clone();
        leg["geometry"] = json!({"type": "LineString", "coordinates": [[120.0, 15.0], [121.5, 14.0]]});
        leg["properties"]["forecast"] = forecast.into();
        assert_eq!(judged(&[&cyclone, &leg], MANILA, "cyclone").await.0, Some(is_far));
    }
}

#[tokio::test]
async fn an_appeal_reaches_only_as_far_as_the_event_that_other_records_locate() {
    let flood = gdacs("FL", 14.6, 121.0);
    assert_eq!(judged(&[&appeal("PH")], CEBU, "flood").await, (Some(false), None));
    assert_eq!(judged(&[&appeal("PH"), &flood], CEBU, "flood").await, (Some(true), Some(550.0)));
    let mut abroad = gdacs("FL", 16.0, 108.0);
    abroad["properties"]["country"] = "Vietnam".into();
    assert_eq!(judged(&[&appeal("PH"), &abroad], CEBU, "flood").await, (Some(false), None));

    let mut relief = appeal("PH");
    (relief["name"], relief["dtype"]["name"]) = ("Earthquake".into(), "Earthquake".into());
    let (strong, weak) = (quake("q", 7.1, 9.9, 124.1), quake("q", 4.4, 9.9, 124.1));
    assert_eq!(judged(&[&relief, &strong], MANILA, "earthquake").await, (None, Some(600.0)));
    assert_eq!(judged(&[&relief, &strong], CEBU, "earthquake").await.0, Some(false));
    assert_eq!(judged(&[&relief, &weak], MANILA, "earthquake").await.0, Some(false));
}

#[tokio::test]
async fn a_statewide_declaration_is_doubted_far_from_the_declared_counties() {
    let (state, county) = (declaration("Statewide"), declaration("Cleveland (County)"));
    assert_eq!(judged(&[&state], TULSA, "tornado").await, (Some(false), None));
    assert_eq!(judged(&[&state, &county], MOORE, "tornado").await.0, Some(false));
    assert_eq!(judged(&[&state, &county], TULSA, "tornado").await, (Some(true), Some(150.0)));
}
