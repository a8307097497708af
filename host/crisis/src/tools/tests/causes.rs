//! Which effects an event confirms.

use super::*;

const CHAMPERICO: &str = "Champerico, Champerico, Retalhuleu, GT (14.2930, -91.9120)";
const SOLOLA: &str = "Solola, Solola, Solola, GT (14.7730, -91.1830)";
const FLORES: &str = "Flores, Flores, Peten, GT (16.9230, -89.8990)";

#[tokio::test]
async fn an_earthquake_confirms_what_it_can_cause_nearby_and_soon_after() {
    let server = saved(&[&quake("q", 7.4, 13.99, -91.9).to_string()]);
    for (location, hazard, dates, status) in [
        (SOLOLA, "collapse", DAY, Confirmed),
        (SOLOLA, "landslide", "2031-03-12", Confirmed),
        (SOLOLA, "fire", "2031-03-05", Confirmed),
        (CHAMPERICO, "tsunami", DAY, Confirmed),
        (SOLOLA, "tsunami", DAY, NoRecord),
        (SOLOLA, "flood", DAY, NoRecord),
        (SOLOLA, "wildfire", DAY, NoRecord),
        (SOLOLA, "explosion", DAY, NoRecord),
        (SOLOLA, "fire", "2031-03-12", NoRecord),
        (SOLOLA, "collapse", "2031-03-03", NoRecord),
        (SOLOLA, "collapse", "2031-03-28", NoRecord),
        (FLORES, "landslide", DAY, NoRecord),
    ] {
        assert_eq!(server.status(location, hazard, dates).await, status, "{location} {hazard} {dates}");
    }
}

#[tokio::test]
async fn a_weak_or_inland_earthquake_raises_no_tsunami() {
    for (magnitude, lat, lon) in [(6.2, 14.1, -91.9), (7.6, 15.4, -91.0)] {
        let server = saved(&[&quake("q", magnitude, lat, lon).to_string()]);
        assert_eq!(server.status(CHAMPERICO, "collapse", DAY).await, Confirmed);
        assert_eq!(server.status(CHAMPERICO, "tsunami", DAY).await, NoRecord, "{magnitude}");
    }
}

#[tokio::test]
async fn a_cyclone_confirms_a_flood_near_it_and_never_the_reverse() {
    let cyclone = saved(&[&gdacs("TC", 7.7, 126.5).to_string()]);
    for hazard in ["flood", "landslide", "collapse"] {
        assert_eq!(cyclone.status(CEBU, hazard, "2031-03-06").await, Confirmed);
        assert_eq!(cyclone.status(MANILA, hazard, "2031-03-06").await, NoRecord);
    }
    assert_eq!(cyclone.status(CEBU, "earthquake", DAY).await, NoRecord);
    assert_eq!(saved(&[&gdacs("FL", 10.3, 123.9).to_string()]).status(CEBU, "cyclone", DAY).await, NoRecord);
    assert_eq!(saved(&[&gdacs("VO", 10.4, 123.9).to_string()]).status(CEBU, "mudflow", DAY).await, Confirmed);
    assert_eq!(saved(&[&appeal("PH").to_string()]).status(CEBU, "landslide", DAY).await, NoRecord);
}

#[tokio::test]
async fn a_cause_lends_neither_its_figures_nor_its_alert_level() {
    let mut flood = gdacs("FL", 10.3, 123.9);
    flood["properties"]["sendai"] =
        json!([{"region": "Cebu City", "sendainame": "death", "sendaivalue": "90"}]);
    let server = saved(&[&flood.to_string(), &gdacs("TC", 10.3, 123.89).to_string()]);
    let own = server.ask(CEBU, "flood", DAY).await.records.remove(0);
    assert_eq!((own.is_cause, own.deaths, own.severity.is_some()), (false, Some(90), true));
    let causes = server.ask(CEBU, "landslide", DAY).await.records;
    assert_eq!(causes.len(), 2);
    assert!(causes.iter().all(|it| it.is_cause && it.deaths.is_none() && it.severity.is_none()));
}
