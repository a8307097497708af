//! Chooses the head count among the numbers that one report gives for one place.

use super::counted::TollKind;
use super::numbers::MAX_VALUE;
use super::tolls::Toll;
use crate::HouseholdSize;

/// The smallest count that may be of all the people in need. Fewer are a group that someone saw.
pub(crate) const MIN_HEAD_COUNT: u64 = 50;
/// The people in a family, for two numbers to be of the same people.
const PLAUSIBLE_SIZES: (u64, u64) = (2, 10);

/// Returns the people in need and, if they were worked out from families, the number of those. The largest number
/// holds, since a second figure is more often a part of the first than an addition to it.
pub(super) fn of(tolls: &[Toll], household_size: HouseholdSize) -> (Option<u64>, Option<u64>) {
    let people =
        |toll: &Toll| if toll.is_households { household_size.people(toll.value) } else { toll.value };
    let counts = || tolls.iter().filter(|toll| toll.toll_kind.is_head_count() && people(toll) < MAX_VALUE);
    let is_firm = |toll: &Toll| toll.toll_kind != TollKind::Present;
    let has_firm = counts().any(|toll| is_firm(toll) && people(toll) >= MIN_HEAD_COUNT);
    let largest =
        counts().filter(|toll| is_firm(toll) || !has_firm).max_by_key(|it| (people(it), !it.is_households));
    match largest {
        Some(families) if families.is_households => {
            // A stated number of people is better than one that is worked out.
            let plausible = families.value * PLAUSIBLE_SIZES.0..=families.value * PLAUSIBLE_SIZES.1;
            let stated =
                counts().filter(|it| !it.is_households && plausible.contains(&it.value)).map(people).max();
            stated.map_or((Some(people(families)), Some(families.value)), |stated| (Some(stated), None))
        }
        largest => (largest.map(people), None),
    }
}
