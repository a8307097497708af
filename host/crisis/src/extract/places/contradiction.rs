//! Tells when the place named after a town rules it out, as in "San Isidro, Bohol" if no San Isidro is known there.

use super::super::words::{Gap, Word, after};
use super::lexicon::{AND, DIVISION, SAINT, TOWN};
use super::names::Name;
use crate::Extent;
use crate::gazetteer::{Ambiguity, Entry, Gazetteer};

/// A place this near the centre of another may well be in it, whatever the table says.
pub(super) const BESIDE_KM: f64 = 20.0;
/// Two districts or large cities that a headline lists together are no farther apart than this.
const LISTED_KM: f64 = 300.0;
/// The same for two small towns.
const LISTED_TOWNS_KM: f64 = 100.0;
/// The weight of a city of a million people, whose name hardly ever means a village.
const METROPOLIS: i32 = 60;
/// A name that this many towns of a country bear is borne by many more that are too small to be known.
const MANY_NAMESAKES: usize = 3;

/// The place that `names[1]` means, if it is the address of `names[0]` and `entry`, which is so named, is elsewhere.
pub(super) fn outer_place<'g>(
    words: &[Word<'_>],
    names: &[Name<'g>],
    entry: &Entry,
    gazetteer: &Gazetteer,
) -> Option<&'g Entry> {
    let [name, next, later @ ..] = names else { return None };
    let word = &words[next.start];
    let is_address = name.leads_to(next, words)
        && word.gap <= Gap::Comma
        && !word.is_tag
        && (word.gap == Gap::Comma || next.start > name.end);
    if !is_address || entry.is_added || entry.extent > Extent::District || is_list(words, next, later.first())
    {
        return None;
    }
    let is_closed = after(words, next.end - 1).next().is_none_or(|word| DIVISION.has(word) || TOWN.has(word));
    let namesakes = name.candidates.iter().filter(|it| it.shares_country(entry)).count();
    let is_common_name = namesakes >= MANY_NAMESAKES || SAINT.has(&words[name.start]);
    let may_be_meant = |outer: &&Entry| match (outer.extent, outer.ambiguity) {
        (Extent::Town, _) => is_common_name && is_closed && may_have_neighbourhood(outer, entry),
        // An island's outline is too rough to rule out a city.
        (Extent::Subregion | Extent::Region, _) if entry.is_well_known() && !is_common_name => false,
        (_, Ambiguity::Code) => {
            is_state_code(words, next.start)
                && outer.extent == Extent::Province
                && outer.shares_country(entry)
        }
        (_, Ambiguity::Distinct) => {
            is_closed || outer.shares_country(entry) && (is_common_name || !entry.is_well_known())
        }
        _ => is_closed && word.is_capital() && (outer.shares_country(entry) || gazetteer.is_in_area(outer)),
    };
    let rank = |outer: &&Entry| {
        (gazetteer.is_in_area(outer), outer.shares_country(entry), outer.extent > Extent::Town, outer.weight)
    };
    let outer = next.candidates.iter().filter(may_be_meant).max_by_key(rank)?;
    // "Cateel, Boston" lists two towns, though Boston is a district somewhere else.
    let has_town_nearby = !outer.shares_country(entry)
        && outer.extent < Extent::Country
        && next.candidates.iter().any(|it| it.shares_country(entry) && it.km_to(entry) <= LISTED_KM);
    let is_peer = |it: &Entry| {
        let is_near = it.km_to(outer) <= LISTED_KM;
        it.shares_country(outer)
            && (it.extent >= outer.extent.min(Extent::Province)
                && it.extent > Extent::Town
                && (is_near || it.extent >= Extent::Province)
                || it.weight >= METROPOLIS && is_near)
    };
    let is_listed = has_town_nearby || !SAINT.has(&words[name.start]) && name.candidates.iter().any(is_peer);
    (!is_listed && !next.candidates.iter().any(|it| may_lie_in(entry, it))).then_some(outer)
}

/// Whether `district`, which is `names[1]`, is the address of a town whose own district is not known.
pub(super) fn may_be_address(words: &[Word<'_>], names: &[Name<'_>], town: &Entry, district: &Entry) -> bool {
    let [_, next, later @ ..] = names else { return false };
    (town.extent, district.extent) == (Extent::Town, Extent::District)
        && town.divisions.district.is_none()
        && town.shares_country(district)
        && town.divisions.province == district.divisions.province
        && words[next.start].gap == Gap::Comma
        && !is_list(words, next, later.first())
}

/// Whether the name of `namesake` more likely means a part of `town`, as in "San Jose, Tacloban".
fn may_have_neighbourhood(town: &Entry, namesake: &Entry) -> bool {
    town.shares_country(namesake)
        && if town.is_well_known() {
            !namesake.is_well_known() || namesake.weight < town.weight
        } else {
            !namesake.is_well_known() && town.km_to(namesake) > LISTED_TOWNS_KM
        }
}

/// Whether word `index` is written as the "CO" of "Lyons, CO", and not as the "IN" of a headline.
fn is_state_code(words: &[Word<'_>], index: usize) -> bool {
    let word = &words[index];
    let is_capitals = !word.text.contains(char::is_lowercase);
    word.gap == Gap::Comma && after(words, index).next().is_none_or(|next| is_capitals && !next.is_capital())
}

/// Whether more places follow `name` than those that it lies in.
fn is_list(words: &[Word<'_>], name: &Name<'_>, next: Option<&Name<'_>>) -> bool {
    next.is_some_and(|next| {
        let is_joined = match &words[name.end..next.start] {
            [] => words[next.start].gap <= Gap::Comma,
            [word] => word.gap <= Gap::Comma && AND.has(word),
            _ => false,
        };
        is_joined && !next.may_contain(name) && !name.may_contain(next)
    })
}

/// Whether `entry` is in `outer`, or may be for all that the table knows.
fn may_lie_in(entry: &Entry, outer: &Entry) -> bool {
    let (own, around) = (&entry.divisions, &outer.divisions);
    // People say Leyte for Southern Leyte too.
    let may_share_district = own.district.as_ref().is_none_or(|district| district.contains(&outer.name));
    outer.contains(entry)
        || entry.shares_country(outer)
            && (own.province.is_none()
                || entry.km_to(outer) <= BESIDE_KM
                || outer.extent == Extent::District && own.province == around.province && may_share_district)
}
