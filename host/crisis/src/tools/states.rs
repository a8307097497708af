//! The states and counties of the United States, which FEMA and the NWS name in place of coordinates.

use std::collections::HashMap;
use std::sync::LazyLock;

use super::words::words;
use crate::Place;

/// FIPS code, postal code and name.
const STATES: &str = "01 AL Alabama,02 AK Alaska,04 AZ Arizona,05 AR Arkansas,06 CA California,\
    08 CO Colorado,09 CT Connecticut,10 DE Delaware,11 DC District of Columbia,11 DC Washington D C,\
    12 FL Florida,13 GA Georgia,15 HI Hawaii,16 ID Idaho,17 IL Illinois,18 IN Indiana,19 IA Iowa,\
    20 KS Kansas,21 KY Kentucky,22 LA Louisiana,23 ME Maine,24 MD Maryland,25 MA Massachusetts,\
    26 MI Michigan,27 MN Minnesota,28 MS Mississippi,29 MO Missouri,30 MT Montana,31 NE Nebraska,\
    32 NV Nevada,33 NH New Hampshire,34 NJ New Jersey,35 NM New Mexico,36 NY New York,\
    37 NC North Carolina,38 ND North Dakota,39 OH Ohio,40 OK Oklahoma,41 OR Oregon,42 PA Pennsylvania,\
    44 RI Rhode Island,45 SC South Carolina,46 SD South Dakota,47 TN Tennessee,48 TX Texas,49 UT Utah,\
    50 VT Vermont,51 VA Virginia,53 WA Washington,54 WV West Virginia,55 WI Wisconsin,56 WY Wyoming,\
    60 AS American Samoa,64 FM Micronesia,66 GU Guam,68 MH Marshall Islands,\
    69 MP Northern Mariana Islands,70 PW Palau,72 PR Puerto Rico,78 VI Virgin Islands";

/// The US territories and associated states. Their postal codes are also their country codes.
const TERRITORIES: [&str; 8] = ["AS", "FM", "GU", "MH", "MP", "PR", "PW", "VI"];

/// The postal code of the state with this name or code.
pub(super) fn state(text: &str) -> Option<&'static str> {
    static BY_NAME: LazyLock<HashMap<String, &str>> = LazyLock::new(|| {
        let rows = STATES.split(',').map(|row| row.splitn(3, ' ').collect::<Vec<_>>());
        rows.flat_map(|row| row.iter().map(|name| (words(name).concat(), row[1])).collect::<Vec<_>>())
            .collect()
    });
    BY_NAME.get(&words(text).concat()).copied()
}

/// The state and county of a SAME code, such as `040027`, or of a county's UGC code, such as `OKC027`.
pub(super) fn coded_county(code: &str) -> Option<(&'static str, String)> {
    static BY_CODE: LazyLock<HashMap<(&str, &str), &str>> = LazyLock::new(|| {
        let row = |line: &'static str| Some(((state(line.get(..2)?)?, line.get(2..5)?), line.get(6..)?));
        include_str!("data/counties.txt").lines().filter_map(row).collect()
    });
    let state =
        coded_state(code).filter(|_| code.starts_with(char::is_numeric) || code.get(2..3) == Some("C"))?;
    BY_CODE.get(&(state, code.get(3..)?)).map(|name| (state, county(name)))
}

/// The state of a SAME or UGC code. The first digit of a SAME code is a part of the county.
pub(super) fn coded_state(code: &str) -> Option<&'static str> {
    state(code.get(if code.starts_with(char::is_numeric) { 1..3 } else { 0..2 })?)
}

/// The state and county that a place is in, as far as they are known.
pub(super) fn locate(place: &Place) -> Option<(&'static str, Option<String>)> {
    let (state, county) = match place.country.as_deref()? {
        "US" => (state(place.province.as_deref()?)?, &place.district),
        code if TERRITORIES.contains(&code) => (state(code)?, &place.province),
        _ => return None,
    };
    Some((state, county.as_deref().map(self::county)))
}

/// One spelling for `St. Mary (Parish)` and `Saint Mary Parish`.
pub(super) fn county(name: &str) -> String {
    let mut words = words(name.split('(').next().unwrap_or_default());
    let kinds = ["county", "parish", "borough", "census", "area", "municipio", "municipality", "of"];
    words.retain(|word| !kinds.contains(&word.as_str()));
    words.concat().replace("saint", "st")
}
