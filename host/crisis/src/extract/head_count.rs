//! Chooses the head count among the numbers that one report gives for one place.

use super::counted::TollKind;
use super::numbers::{MAX_VALUE, MIN_HEAD_COUNT};
use super::tolls::Toll;
use crate::HouseholdSize;

/// The people in a family, for two numbers to be of the same people.
const PLAUSIBLE_SIZES: (u64, u64) = (2, 10);

/// The number that counts the people in need. The largest holds, since a second figure is more often a part of the
/// first than an addition to it.
pub(super) fn of(tolls: &[Toll], household_size: HouseholdSize) -> Option<&Toll> {
    let people = |toll: &Toll| toll.people(household_size);
    let is_count = |toll: &&Toll| toll.toll_kind.is_head_count() && !toll.toll_kind.is_floor();
    let counts = || tolls.iter().filter(is_count).filter(|toll| people(toll) < MAX_VALUE);
    let is_firm = |toll: &Toll| toll.toll_kind != TollKind::Present;
    let has_firm = counts().any(|toll| is_firm(toll) && people(toll) >= MIN_HEAD_COUNT);
    let largest = (counts().filter(|toll| is_firm(toll) || !has_firm))
        .max_by_key(|it| (people(it), !it.is_households, !it.is_increment))?;
    // A stated number of people is better than one that is worked out.
    let plausible = largest.value * PLAUSIBLE_SIZES.0..=largest.value * PLAUSIBLE_SIZES.1;
    let stated =
        counts().filter(|it| largest.is_households && !it.is_households && plausible.contains(&it.value));
    stated.max_by_key(|it| it.value).or(Some(largest))
}

/// The most people who are said to be trapped, buried, missing or rescued.
pub(super) fn floor(tolls: &[Toll], household_size: HouseholdSize) -> Option<u64> {
    let floors = tolls.iter().filter(|toll| toll.toll_kind.is_floor());
    floors.map(|toll| toll.people(household_size)).filter(|people| *people < MAX_VALUE).max()
}
