//! A lookup in the official records: which hazard, where and when.

use jiff::civil::Date;
use jiff::{SignedDuration, Timestamp, ToSpan};

use super::area::may_hold;
use super::fields::{days, midnight, shifted, time};
use super::place_finder::PlaceFinder;
use super::states;
use crate::hazard_names::hazards;
use crate::{Extent, Hazard, Place, Point};

/// How long after an event people still report it.
const REPORTING_WINDOW: SignedDuration = days(30);

/// How much later than its reports an event may seem to be, because a bare date has no time zone.
const TIME_ZONE_SLACK: SignedDuration = days(1);

/// A town this near is taken to share its county and country with a point.
const NEIGHBOUR_KM: f64 = 25.0;

pub(super) struct RegistryLookup {
    pub(super) hazard: Hazard,
    pub(super) place: Place,
    /// In the United States, its state and county.
    pub(super) state: Option<(&'static str, Option<String>)>,
    /// When it was first reported.
    pub(super) first: Timestamp,
    /// When it was last reported.
    pub(super) last: Timestamp,
    /// The present, unless the reports are dated after it, as those of an exercise may be.
    pub(super) now: Option<Timestamp>,
    /// An event that ended before this is another event.
    pub(super) earliest: Timestamp,
    /// An event that began after this is another event.
    pub(super) latest: Timestamp,
}

impl RegistryLookup {
    pub(super) fn new(
        location: &str,
        kind: &str,
        dates: &str,
        place_finder: &PlaceFinder,
    ) -> Result<Self, String> {
        let hazard = match (hazards(kind).first(), kind.to_lowercase().as_str()) {
            (Some(hazard), _) => *hazard,
            (None, "" | "unknown" | "any" | "disaster") => Hazard::Unknown,
            _ => {
                return Err(format!(
                    "incident_type {kind:?} is no hazard such as earthquake, flood or unknown"
                ));
            }
        };
        let (first, last) = period(dates).filter(|(first, last)| first <= last).ok_or_else(|| {
            format!("date_range {dates:?} is not a first and a last date, such as 2013-05-20/2013-05-22")
        })?;
        let place = place(location, place_finder).map_err(|cause| format!("location: {cause}"))?;
        let (earliest, latest) = (shifted(first, -REPORTING_WINDOW), shifted(last, TIME_ZONE_SLACK));
        let now = Some(Timestamp::now()).filter(|now| first <= *now);
        Ok(Self { hazard, state: states::locate(&place), place, first, last, now, earliest, latest })
    }
}

fn period(text: &str) -> Option<(Timestamp, Timestamp)> {
    if text.is_empty() {
        return Some((Timestamp::now().checked_sub(REPORTING_WINDOW).ok()?, Timestamp::now()));
    }
    let ends = ["/", "..", " to "].iter().find_map(|between| text.split_once(between));
    let (first, last) = ends.unwrap_or((text, text));
    Some((span(first.trim())?.0, span(last.trim())?.1))
}

/// The start and end of a year, a month, a day or an instant.
fn span(text: &str) -> Option<(Timestamp, Timestamp)> {
    let (rest, length) = match text.len() {
        4 => ("-01-01", 1.year()),
        7 => ("-01", 1.month()),
        10 => ("", 1.day()),
        _ => return time(text).map(|instant| (instant, instant)),
    };
    let start: Date = format!("{text}{rest}").parse().ok()?;
    let end = midnight(start.checked_add(length).ok()?)?.checked_sub(1.second()).ok()?;
    Some((midnight(start)?, end))
}

fn place(location: &str, place_finder: &PlaceFinder) -> Result<Place, String> {
    let (address, rest) =
        location.strip_suffix(')').and_then(|it| it.rsplit_once('(')).unwrap_or(("", location));
    let numbers =
        rest.split_once(',').and_then(|(lat, lon)| lat.trim().parse().ok().zip(lon.trim().parse().ok()));
    let Some((lat, lon)) = numbers else { return place_finder.find(location) };
    let point = Point::new(lat, lon).ok_or("its latitude and longitude are nowhere on Earth")?;

    let mut parts: Vec<String> = address.split(',').map(|part| part.trim().to_owned()).collect();
    let is_code = |part: &mut String| part.len() == 2 && part.bytes().all(|it| it.is_ascii_uppercase());
    // In "Moore, OK" the code is a state's, so a code is believed only after a province.
    let country = if parts.len() > 2 { parts.pop_if(is_code) } else { None };
    let province = country.as_ref().and_then(|_| parts.pop());
    let district = if country.is_some() && parts.len() > 1 { parts.pop() } else { None };
    let name = if country.is_some() { parts.join(", ") } else { parts.swap_remove(0) };
    let given = Place { name, extent: Extent::Town, district, province, country, point };
    if given.district.is_some() || given.country.as_ref().is_some_and(|code| code != "US") {
        return Ok(given);
    }
    let is_here = |known: &Place| known.point.km_to(point) <= NEIGHBOUR_KM || may_hold(known, point);
    if let Some(known) = place_finder.find(address.trim()).ok().filter(is_here) {
        return Ok(Place { point, ..known });
    }
    let agrees = |town: &Place| given.province.is_none() || town.province == given.province;
    Ok(match place_finder.nearest(point, NEIGHBOUR_KM).filter(agrees) {
        Some(town) => Place { name: given.name, point, ..town },
        None => given,
    })
}
