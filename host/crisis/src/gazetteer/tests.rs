//! Addresses and positions, against the bundled table.

use super::*;

fn address(area: Option<&str>, name: &str) -> String {
    let found = Gazetteer::new(area, vec![]).unwrap().find(name);
    found.map_or_else(|error| error.to_string(), |place| place.address())
}

#[test]
fn names_and_addresses_are_found() {
    for (name, expected) in [
        ("Moore", "Moore, Cleveland County, Oklahoma, US"),
        ("west, TX", "West, McLennan County, Texas, US"),
        ("Malampa, Vanuatu", "Malampa, VU"),
        ("Bohol", "Bohol, Central Visayas, PH"),
        ("Cleveland County, Oklahoma", "Cleveland County, Oklahoma, US"),
        ("port vila", "Port-Vila, Shefa, VU"),
        ("Haiti", "Haiti"),
    ] {
        assert_eq!(address(None, name), expected);
        assert_eq!(address(None, expected), expected);
    }
}

#[test]
fn the_area_settles_a_name_and_otherwise_the_rivals_are_listed() {
    assert!(address(Some("cri"), "San Jose").ends_with("CR"));
    let error = address(Some("US"), "Springfield");
    assert!(error.contains("Missouri") && error.contains("Illinois"), "{error}");
    assert!(address(None, "Moore, Vanuatu").starts_with("no place is called"));
    assert!(address(None, "").starts_with("no place is called"));
    assert!(Gazetteer::new(Some("XQ"), vec![]).unwrap_err().to_string().contains("ISO country code"));
}

#[test]
fn an_added_place_wins_by_name_alias_and_position() {
    let point = Point { lat: 35.4, lon: -97.4 };
    let (district, province, country) = (None, None, None);
    let camp = Place { name: "Paris".into(), extent: Extent::Town, district, province, country, point };
    let gazetteer = Gazetteer::new(None, vec![(camp.clone(), vec!["Camp Two".into()])]).unwrap();
    assert_eq!(gazetteer.find("paris").unwrap(), camp);
    assert_eq!(gazetteer.find("camp two").unwrap(), camp);
    assert_eq!(gazetteer.nearest(point).unwrap(), camp);
    assert_eq!(gazetteer.nearest(Point { lat: 35.33, lon: -97.49 }).unwrap().name, "Moore");
    assert_eq!(gazetteer.nearest(Point { lat: -40.0, lon: -130.0 }), None);
}

#[test]
fn a_place_contains_the_smaller_ones_inside_it_and_no_others() {
    let gazetteer = Gazetteer::new(None, vec![]).unwrap();
    let find = |address| gazetteer.find(address).unwrap();
    for (outer, inside, outside) in [
        ("Metro Manila", "Marikina, PH", "Cainta"),
        ("Bohol", "Loon, PH", "Tacloban"),
        ("Mindanao, PH", "Cateel", "Tacloban"),
        ("Mindanao, PH", "Davao Oriental", "Bohol"),
        ("Visayas", "Negros, PH", "Mindoro"),
        ("Samar, PH", "Guiuan", "Tacloban"),
        ("Java, ID", "Central Java", "Bali, ID"),
        ("Tafea", "Tanna, VU", "Efate, VU"),
        ("Tanna, VU", "Isangel", "Port-Vila"),
        ("Long Island, US", "Hempstead, New York", "Albany, New York"),
        ("Greater Boston", "Cambridge, Massachusetts", "Worcester, Massachusetts"),
    ] {
        let [outer, inside, outside] = [outer, inside, outside].map(find);
        assert!(outer.contains(&inside), "{outer:?} {inside:?}");
        assert!(
            !inside.contains(&outer) && !outer.contains(&outer) && !outer.contains(&outside),
            "{outer:?}"
        );
    }
}
