//! Stock, need and lanes.

use std::sync::Arc;

use serde_json::json;
use wardpost_model::logistics::Problem;

use super::factors::Factor;
use super::*;
use crate::table::tests::{Folder, assert_refused, shared};
use crate::verified::{Findings, Signer, VerifiedIncident};
use crate::{Gazetteer, HouseholdSize, Place};

fn gazetteer() -> Result<Arc<Gazetteer>, String> {
    Ok(Arc::new(Gazetteer::new(None, Vec::new()).unwrap()))
}

/// `others` are the depots, the distances and the factors, or empty.
fn load_with(stock: &str, others: [&str; 3]) -> Result<Supplies, InputError> {
    let folder = Folder::new();
    let [depots, distances, factors] = [0, 1, 2].map(|index| {
        (!others[index].is_empty()).then(|| folder.file(&format!("{index}.csv"), others[index]))
    });
    Supplies::load(
        &SupplyFiles {
            stock: folder.file("stock.csv", stock),
            depots,
            distances,
            factors: Vec::from_iter(factors),
            trucks: None,
        },
        &gazetteer,
    )
}

fn load(stock: &str) -> Result<Supplies, InputError> {
    load_with(stock, [""; 3])
}

fn town(name: &str, lat: f64) -> Place {
    serde_json::from_value(
        json!({"place": name, "extent": "town", "province": "Upland", "lat": lat, "lon": 0}),
    )
    .unwrap()
}

fn verified(incidents: &[(Place, Option<u64>)]) -> Vec<VerifiedIncident> {
    let incident = |(index, (place, affected)): (usize, &(Place, Option<u64>))| {
        let mut fields = json!({
            "id": format!("i-{index}"), "type": "flood", "severity": "high", "affected": affected, "head_count": "officer",
            "needs": ["rescue"], "reports": 0, "confidence": 1, "basis": "officer", "official": "no_record",
            "evidence": [], "reasoning": [],
        });
        fields.as_object_mut().unwrap().append(json!(place).as_object_mut().unwrap());
        serde_json::from_value(fields).unwrap()
    };
    let findings =
        Findings { incidents: incidents.iter().enumerate().map(incident).collect(), ..Findings::default() };
    let (signer, now) = (Signer::open(Folder::new().0.path()).unwrap(), jiff::Timestamp::UNIX_EPOCH);
    signer.public_key().admit(&signer.sign(&findings, now), now).unwrap().incidents
}

/// For three days, within 500 km.
fn demand(supplies: &Supplies, incidents: &[(Place, Option<u64>)]) -> Result<Demand, InputError> {
    let settings = PlanSettings {
        days: 3,
        range_km: 500,
        floor_steps_pct: Vec::new(),
        starter_people: 0,
        stock_counted: StockCounted::After,
    };
    let now = jiff::Timestamp::UNIX_EPOCH;
    supplies.demand(&verified(incidents), &settings, &History::default(), now, &gazetteer)
}

fn problem(supplies: &Supplies, incidents: &[(Place, Option<u64>)]) -> Problem {
    Problem::clone(&demand(supplies, incidents).unwrap().problem)
}

fn lanes(problem: &Problem) -> Vec<[u32; 3]> {
    problem.lanes.iter().map(|lane| [lane.0, lane.1, lane.2]).collect()
}

const STOCK: &str =
    "depot,lat,lon,item,quantity\nNorth,1.5,0,water,1200\nNorth,1.5,0,tents,30\nSouth,-1,0,water,50\n";

#[test]
fn every_layout_gives_the_same_stock() {
    let clean = load(STOCK).unwrap();
    assert_eq!(clean.stock, [[1200, 30], [50, 0]]);
    for (stock, depots) in [
        (
            "Warehouse;Latitude;Longitude;Type;water;tents;Total\nNorth;1,5;0;Shed;1.200;30;1.230\nSouth;-1;0;Shed;50;-;50\nTotal;;;;1.250;30;1.280",
            "",
        ),
        (
            "Warehouse:,all\ndepot,lat,lon,item,qty\nNorth,1.5,0,water,700\nnorth,,,Water,500\nNorth,,,tents,30\nNorth total,,,,1230\nSouth,-1,0,water,50\n,,,TOTAL:,1280",
            "",
        ),
        (
            "depot,item,quantity\nNorth,water,1200\nNorth,tents,30\nSouth,water,50",
            "name,lat,lon\nSouth,-1,0\nEast,0,1\n\"North, Upland\",1.5,0",
        ),
    ] {
        let read = load_with(stock, [depots, "", ""]).unwrap();
        assert_eq!(
            (&read.depots, &read.items, &read.stock),
            (&clean.depots, &clean.items, &clean.stock),
            "{stock}"
        );
    }
}

#[test]
fn bad_stock_is_refused() {
    for (row, words) in [
        ("South,-1,0,tents,", r#"stock.csv, row 5, column "quantity": it has no number"#),
        ("South,-1,0,tents,1.200", "may be 1200 or 1.2"),
        (",,,tents,30", r#"row 5, column "depot": it is empty"#),
        ("South,9,0,tents,1", "an earlier row puts \"South\""),
        (
            "Shed Qx7,,,tents,1",
            r#"row 5, column "depot": the depot "Shed Qx7" has no coordinates: add the columns lat"#,
        ),
    ] {
        assert_refused(load(&format!("{STOCK}{row}")), words);
    }
    assert_refused(load("depot,lat,lon,item,lots\nA,0,0,water,1"), "a column called `quantity`");
    assert_refused(load("depot,lat,lon,pianos\nA,0,0,1"), "--factors");
}

#[test]
fn a_file_that_lacks_the_depots_of_the_stock_says_so() {
    let unplaced = "depot,item,quantity\nShed Qx7,water,1";
    assert_refused(load_with(unplaced, ["depot,lat,lon\nShed Qx8,0,0", "", ""]), "0.csv under that name");
    assert_refused(
        load_with(STOCK, ["", "depot,place,km\nEast,Mill,5", ""]),
        "none of its rows is from a depot",
    );
}

#[test]
fn need_is_people_by_factor_by_days_rounded_up() {
    let need = |item: &str, factors: &str| {
        let supplies = load_with(
            &format!("depot,lat,lon,item,unit,quantity\nA,0,0,blankets,,1\nA,0,0,{item},1"),
            ["", "", factors],
        )
        .unwrap();
        let problem = problem(&supplies, &[(town("Mill", 0.0), Some(101)), (town("Ford", 0.0), None)]);
        assert!(problem.incidents[1].need.iter().all(|need| *need == 0));
        let Some(item) = supplies.items.get(1) else {
            assert!(supplies.notes[0].starts_with("Not planned"), "{item}");
            return None;
        };
        assert!(["Sphere", "officer"].iter().any(|whose| item.basis.contains(whose)));
        Some(problem.incidents[0].need[1])
    };
    for (item, expected) in [
        ("Drinking water,Liters", 4545),
        ("water_l,", 4545),
        ("water,m³", 5),
        ("Rice (kg),", 182),
        ("food,rations", 303),
        ("Family Tents,pcs", 21),
        ("Tarpaulin 4x6 m,", 41),
        ("Bucket 14 l,", 41),
        ("hygiene,kits", 21),
        ("medical_teams,", 1),
        ("Family food pack,", 21),
        ("Family packs,", 21),
        ("food,family packs", 21),
        ("Household food parcel (2 days),", 41),
        ("Daily family ration,", 61),
        ("Paquete familiar de alimentos,", 21),
        ("Colis familial,", 21),
        ("Family first aid kit,", 21),
        ("food packs,", 303),
        ("Carpas familiares,unidades", 21),
    ] {
        assert_eq!(need(item, ""), Some(expected), "{item}");
    }
    for item in [
        "water filter,",
        "water,bottles",
        "Water 1.5 l,",
        "rice 25 kg,",
        "tents,pallet",
        "tent pegs,",
        "family food packs,pallets",
        "family water pack,",
    ] {
        assert_eq!(need(item, ""), None, "{item}");
    }
    assert_eq!(need("water,l", "item;per person per day\nWater;7,5"), Some(2273));
    assert_eq!(need("soap,", "item,per_person\nsoap,2"), Some(202));
    assert_eq!(need("soap,", "item,per_household\nsoap,10"), Some(202));
    assert_eq!(need("soap,", "item,factor,per\nsoap,2,person"), Some(202));
    assert_eq!(need("stoves,", "Item,Month,PersonsPerItem\nStove,DEFAULT,2.5\nStove,7,1"), Some(41));
    let size = HouseholdSize::default();
    assert_eq!((Factor::Daily(0.1).need(10, size, 3), Factor::Once(0.07).need(100, size, 1)), (3, 7));
}

#[test]
fn measures_of_one_item_are_converted_and_fractions_are_said() {
    for rows in [
        "A,0,0,water,m3,1.5\nA,0,0,water,l,5\nA,0,0,water,litres,2.5",
        "A,0,0,water (cubic metres),,1.5\nA,0,0,water (litres),,7.5",
        "A,0,0,water,m³,1.5\nA,0,0,water,,7.5",
    ] {
        let stock = format!("depot,lat,lon,item,unit,quantity\n{rows}");
        let supplies = load(&stock).unwrap();
        assert_eq!((supplies.items[0].unit.as_deref(), &supplies.stock[0]), (Some("litres"), &vec![1507]));
        assert!(
            supplies.notes[0].contains("in m3 is counted with") && supplies.notes[1].contains("rounded down")
        );
    }
    let stock = "depot,lat,lon,item,unit,quantity\nA,0,0,rice,t,2\nA,0,0,rice,kg,5\nA,0,0,rice,bags,1";
    let supplies =
        load_with(stock, ["", "", "item,unit,per_person\nrice,tonnes,0.002\nrice,bags,1"]).unwrap();
    assert_eq!((&*supplies.items[0].name, &supplies.stock[0]), ("rice (kg)", &vec![2005, 1]));
    assert_eq!(problem(&supplies, &[(town("Mill", 0.0), Some(10))]).incidents[0].need, [20, 10]);
}

#[test]
fn the_heading_of_the_quantity_may_give_the_unit() {
    for heading in ["Quantity (m3)", "qty_m³", "Stock [cubic meters]"] {
        let supplies = load(&format!("depot,lat,lon,item,{heading}\nA,0,0,water,12")).unwrap();
        assert_eq!(problem(&supplies, &[(town("Mill", 0.0), Some(200))]).incidents[0].need, [9], "{heading}");
    }
    assert_refused(load("depot,lat,lon,item,quantity (m3)\nA,0,0,water (litres),1"), "the heading says m3");
}

#[test]
fn more_depots_than_an_allocator_takes_are_refused_by_row() {
    let rows: String = (0..=1000).map(|number| format!("D{number},0,0,1\n")).collect();
    assert_refused(load(&format!("depot,lat,lon,water\n{rows}")), "limit of 1000 depots");
}

#[test]
fn distances_under_a_misspelt_name_are_noted() {
    let incidents = [(town("Mill", 0.0), Some(1)), (town("Ford", 5.0), Some(1))];
    for table in [
        "from,to,km\nNorth,Mill,9\nSuoth,Mill,8\nNorth,Frod,7",
        "from,Mill,Frod\nNorth,9,7\nSuoth,8,",
        "place,North,Suoth\nMill,9,8\nFrod,7,",
    ] {
        let notes = demand(&load_with(STOCK, ["", table, ""]).unwrap(), &incidents).unwrap().notes.join(" ");
        for words in [r#"no depot called "Suoth""#, r#"lacks "Ford""#, r#"to "Frod" match no incident"#] {
            assert!(notes.contains(words), "{notes}");
        }
    }
    assert_eq!(demand(&load(STOCK).unwrap(), &incidents).unwrap().notes, [""; 0]);
}

#[test]
fn lanes_come_from_the_table_else_from_the_map() {
    let incidents = [(town("Mill", 0.0), Some(1)), (town("Ford", 5.0), Some(1))];
    assert_eq!(lanes(&problem(&load(STOCK).unwrap(), &incidents)), [[0, 0, 167], [1, 0, 111], [0, 1, 389]]);
    for table in [
        "from,to,km\nNorth,Mill,900\nSouth,Mill,n/a\nElsewhere,Mill,1",
        "depot,place,Distance (miles)\nNorth,\"Mill, Upland\",559.2\nSouth,\"Mill, Lowland\",3",
        "Road distances\n;Mill;Weir\nNorth;900,0;1\nSouth;;2",
        "km,North,South\ni-0,900,-",
        "Mill,depot,Remarks\n900,North,paved\n,South,bridge down\n900,Total,",
    ] {
        let supplies = load_with(STOCK, ["", table, ""]).unwrap();
        assert_eq!(lanes(&problem(&supplies, &incidents)), [[0, 0, 900], [0, 1, 389]], "{table}");
    }
    assert_refused(load_with(STOCK, ["", "from,Mill\nEast,1", ""]), "with the stock's depots in it");
    assert_refused(load_with(STOCK, ["", "from,to,km\nNorth,Mill,1\nNorth,Mill,2", ""]), "row 3");
}

#[test]
fn a_closed_road_is_no_lane_and_no_straight_line_replaces_it() {
    let lanes_by = |table: &str| {
        load_with(STOCK, ["", table, ""]).map(|it| lanes(&problem(&it, &[(town("Mill", 0.0), Some(1))])))
    };
    for table in [
        "depot,place,km,status\nNorth,Mill,9,CLOSED\nSouth,Mill,70,open",
        "depot,place,km,Road status\nNorth,Mill,,blocked by a landslide\nSouth,Mill,70,",
        "depot;place;km;Estado\nNorth;Mill;9;Cerrado\nSouth;Mill;70;abierta",
        "depot,place,km,état\nNorth,Mill,9,fermée\nSouth,Mill,70,ouverte",
        "depot,place,km,passable\nNorth,Mill,9,no\nSouth,Mill,70,yes",
        "depot,place,km,closed\nNorth,Mill,9,TRUE\nSouth,Mill,70,FALSE",
        "depot,place,km,status\nNorth,Mill,9,not passable\nSouth,Mill,70,not blocked",
        "depot,place,km,remarks\nNorth,Mill,9,bridge closed\nSouth,Mill,70,paved",
        "depot,place,km\nNorth,Mill,impassable\nSouth,Mill,70",
        "depot,place,km,status\nNorth,Mill,9,open\nNorth,Mill,9,closed\nSouth,Mill,20,closed\nSouth,Mill,70,open",
        "from,Mill\nNorth,closed\nSouth,70",
        "depot,place,km,status\nNorth,Mill,9,no longer passable\nSouth,Mill,70,no longer closed",
        "depot,place,km,notes\nNorth,Mill,9,closed until cleared\nSouth,Mill,70,good gravel since May",
        "depot,place,km,status,notes\nNorth,Mill,9,not yet open,partly shut\nSouth,Mill,70,open,town flooded",
        "depot,place,km,status\nNorth,Mill Town,9,closed\nSouth,Mill Town,70,open",
        "place,North,South\nMill,9 (closed),70",
        "from,Mill,status\nNorth,9,closed\nSouth,70,open",
    ] {
        assert_eq!(lanes_by(table).unwrap(), [[1, 0, 70]], "{table}");
    }
    for table in
        ["depot,place,km,status\nNorth,Mill,9,closed", "from,Mill,Weir\nNorth,closed,4\nSouth,closed,5"]
    {
        assert_eq!(lanes_by(table).unwrap(), [[0; 3]; 0], "{table}");
    }
    for status in ["muddy", "unknown", "partly closed", "yes"] {
        assert_refused(
            lanes_by(&format!("depot,place,km,status\nNorth,Mill,9,{status}")),
            "is not a known status",
        );
    }
    for remark in ["town flooded; use the north pier", "partly blocked", "reopens on Friday"] {
        assert_refused(
            lanes_by(&format!("depot,place,km,remarks\nNorth,Mill,9,{remark}")),
            "unclear whether the road is closed",
        );
    }
    assert_refused(lanes_by("from,Mill,Weir\nNorth,partly closed,4"), "partly closed");
}

#[test]
fn a_closed_road_that_matches_no_incident_is_refused_or_warned_of() {
    let warning = |rows: &str| {
        let supplies = load_with(STOCK, ["", &format!("depot,place,km,status\n{rows}"), ""]).unwrap();
        demand(&supplies, &[(town("Millbrook City", 0.0), Some(1))]).map(|demand| demand.road_warning)
    };
    for name in ["Milbrook", "Millbroko City", "Mill Brook"] {
        assert_refused(warning(&format!("North,{name},9,closed")), r#"if it means "Millbrook City""#);
    }
    for (rows, is_warned) in [
        ("North,Old Harbour,9,closed", true),
        ("North,Milbrook,9,closed\nNorth,Millbrook City,9,open", true),
        ("North,Old Harbour,9,closed\nNorth,Millbrook City,9,open", false),
        ("North,Millbrook,9,closed", false),
        ("North,Milbrook,9,open", false),
    ] {
        assert_eq!(warning(rows).unwrap().is_some(), is_warned, "{rows}");
    }
}

#[test]
#[ignore = "reads ../shared/data/crisis"]
fn shared_data_vanuatu_is_planned_by_its_own_tables() {
    let file = |name| Some(shared(&format!("inventory/esups_vanuatu/{name}.csv")));
    let alone = SupplyFiles { stock: file("actual").unwrap(), ..SupplyFiles::default() };
    let by_depots = SupplyFiles { depots: file("depotCoordinates"), ..alone.clone() };
    let by_distances = SupplyFiles {
        distances: file("distanceMatrix"),
        factors: Vec::from_iter(file("personsPerItem")),
        ..alone.clone()
    };
    assert_eq!(Supplies::load(&alone, &gazetteer).unwrap().stock.concat(), [260, 160, 954, 2808, 243, 319]);
    let [by_depots, supplies] =
        [by_depots, by_distances].map(|files| Supplies::load(&files, &|| panic!("not needed")).unwrap());
    assert!(
        by_depots.depots.iter().zip(&supplies.depots).all(|(one, other)| one
            .point
            .unwrap()
            .km_to(other.point.unwrap())
            < 0.1)
    );
    let gazetteer = gazetteer().unwrap();
    let incidents = ["Torba", "Sanma", "Penama", "Malampa", "Shefa", "Tafea"]
        .map(|name| (gazetteer.find(&format!("{name}, Vanuatu")).unwrap(), Some(6026)));
    let problem = problem(&supplies, &incidents);
    assert_eq!(problem.incidents[0].need, [10044]);
    assert_eq!(
        problem.lanes.iter().take(6).map(|lane| lane.2).collect::<Vec<_>>(),
        [241, 195, 184, 430, 657, 0]
    );
    assert_eq!(problem.lanes.iter().filter(|lane| lane.2 == 0).count(), 6);
}

#[test]
#[ignore = "reads ../shared/data/crisis"]
fn shared_data_other_inventories_are_read_or_refused() {
    let load = |name| {
        Supplies::load(
            &SupplyFiles { stock: shared(&format!("inventory/{name}.csv")), ..SupplyFiles::default() },
            &gazetteer,
        )
    };
    let madagascar = load("esups_madagascar_warehouses").unwrap();
    assert_eq!((madagascar.depots.len(), madagascar.stock.concat().iter().sum::<u64>()), (27, 40811));
    let sahana = load("sahana_inv_item").unwrap();
    assert_eq!(sahana.stock, [[1000, 526, 500, 500, 5000, 1000, 1500, 1500], [0, 500, 0, 0, 220, 0, 0, 0]]);
    assert!(sahana.notes.iter().any(|note| note.contains("Water filter ORISA")));
    for name in ["hxl_example", "esups_vanuatu/items"] {
        assert_refused(load(name), "a column called `depot`");
    }
}
