//! The columns of an officer's overrides.

use wardpost_model::logistics::Urgency;

use super::overrides;
use crate::table::tests::{Folder, assert_refused};
use crate::{Gazetteer, Hazard, InputError, Need, Override, OverrideAction, Point};

fn read(content: &str) -> Result<Vec<Override>, InputError> {
    overrides(&Folder::new().file("o.csv", content), &Gazetteer::new(Some("GT"), Vec::new()).unwrap(), "desk")
}

#[test]
fn people_in_need_are_told_from_residents_and_households() {
    for (headings, cells, people, households) in [
        ("population,displaced", "47000,900", Some(900), None),
        ("Total population,People,IDPs", "47000,47000,900", Some(900), None),
        ("population", "47000", None, None),
        ("affected,displaced", ",900", Some(900), None),
        ("TOTAFFECTED", "900", Some(900), None),
        ("Affected population,Children affected,Houses affected", "900,300,100", Some(900), None),
        ("Población,Hogares,Personas damnificadas", "47000,9000,900", Some(900), None),
        ("Habitants,Ménages sinistrés", "47000,180", None, Some(180)),
        ("No. of families,Persons", "180,900", Some(900), Some(180)),
        ("Affected (households)", "180", None, Some(180)),
        ("A,B\n#loc+name,#affected+hh,#population", "180,47000", None, Some(180)),
        ("Households\n#loc+name,#affected", "180", None, Some(180)),
        ("A,B\n#loc+name,#affected+f,#inneed+ind", "400,900", Some(900), None),
    ] {
        let read = read(&format!("place,{headings}\nChamperico,{cells}")).unwrap().remove(0);
        assert_eq!((read.affected, read.households), (people, households), "{headings}");
    }
    assert_refused(read("place,households\nChamperico,many"), "is not a number");
}

#[test]
fn spanish_and_french_tables_are_read() {
    for content in [
        "Municipio;Departamento;Tipo;Estado;Prioridad;Afectados;Fallecidos;Heridos;Necesidades\n\
         Champerico;Retalhuleu;Sismo;Corregir;Alta;900;2;7;agua y alimentos",
        "Nom de la localité;Département;Aléa;Décision;Gravité;Personnes touchées;Décès;Blessés;Besoins\n\
         Champerico;Retalhuleu;Séisme;corrigé;élevée;900;2;7;eau potable, vivres",
    ] {
        let read = read(content).unwrap().remove(0);
        assert_eq!(read.place.found.unwrap().name, "Champerico");
        assert_eq!((read.hazard, read.action), (Hazard::Earthquake, OverrideAction::Correct));
        assert_eq!(
            (read.severity, read.needs),
            (Some(Urgency::High), Some([Need::Water, Need::Food].into()))
        );
        assert_eq!([read.affected, read.deaths, read.injured], [900, 2, 7].map(Some));
    }
}

#[test]
fn the_officers_coordinates_and_name_are_kept() {
    let all = read("place,lat,lon\nSan Marcos,14.96,-91.79\n'=Camp,14.5,'-91.5\n's-Heer,14.4,-91.4").unwrap();
    let places: Vec<_> = all.into_iter().map(|read| read.place.found.unwrap()).collect();
    assert_eq!(Some(places[0].point), Point::new(14.96, -91.79));
    assert_eq!(Vec::from_iter(places.iter().map(|place| &*place.name)), ["San Marcos", "=Camp", "'s-Heer"]);
}

#[test]
fn a_plans_row_counts_only_if_it_is_answered_or_edited() {
    let counts = |cells: &str| {
        let written = "storm/Champerico//Retalhuleu/GT/14.2934/-91.915";
        let headings = "id,place,province,lat,lon,type,action,affected,note,question,as_written";
        read(&format!("{headings}\nstorm-champerico-0a1b,{cells},Real?,{written}")).unwrap().len() == 1
    };
    for untouched in [
        "Champerico,Retalhuleu,14.2934,-91.915,storm,,,",
        "CHAMPERICO,,14.29,-91.92,Storms,,,",
        "Champerico,Retalhuleu,142934,-91915,storm,,,",
        "Champerico,Retalhuleu,14.2934,-91.915,storm,,,false rumour: do not send",
    ] {
        assert!(!counts(untouched), "{untouched}");
    }
    for answered in [
        "Champerico,Retalhuleu,14.2934,-91.915,storm,reject,,",
        "Champerico,Retalhuleu,14.2934,-91.915,storm,,40,",
        "Champerico,Retalhuleu,14.2934,-91.915,flood,,,",
        "Champerico,Retalhuleu,14.2991,-91.915,storm,,,",
        "Retalhuleu,Retalhuleu,14.2934,-91.915,storm,,,",
    ] {
        assert!(counts(answered), "{answered}");
    }
}

#[test]
fn only_a_plans_own_question_can_be_unanswered() {
    let rows = |content| read(content).unwrap().iter().map(|it| it.row).collect::<Vec<_>>();
    let asked = "id,place,type,note,question,report\nstorm-champerico-0a1b,Champerico,flood,seen,Real?,reject\n\
        flood-ocos-0a1b,Champerico,,,Real?,\nno-place-1,,,,Where?,\n,Retalhuleu,,,,";
    assert_eq!(rows(asked), [3, 5]);
    assert_eq!(rows("id,place,action\n1,Champerico,"), [2]);
    assert_refused(read("id,place\n1,Champerico\n2,Champerico"), "row 2 is about the same incident");
    assert_refused(
        read("id,action\nflood-a-1,confirm\nflood-a-1,reject"),
        "row 2 is about the same incident",
    );
}
