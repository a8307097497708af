//! The items that a plan shares out: the stock that has a need factor.

use super::factors::Factor;
use super::loads::UnitLoad;
use crate::{HouseholdSize, Need};

/// An item of stock that has a need factor.
#[derive(Clone, Debug, PartialEq)]
pub struct Item {
    /// Its name in the stock file, with its unit if it is held in several.
    pub name: String,
    /// What it is counted in, if not in pieces.
    pub unit: Option<String>,
    /// Which of the needs that reports name it meets.
    pub(crate) meets: Option<Need>,
    /// One unit's weight and volume.
    pub(crate) load: UnitLoad,
    /// Whether some of `load` is a default.
    pub(crate) has_default_load: bool,
    pub(super) factor: Factor,
    /// How need is worked out, with `{size}` for the household size.
    pub(super) basis: String,
}

impl Item {
    /// How need is worked out, and whose factor it is.
    pub(crate) fn basis(&self, size: HouseholdSize) -> String {
        self.basis.replace("{size}", &size.to_string())
    }

    /// Whether it is water or food, which must be delivered again.
    pub(super) fn is_used_up(&self) -> bool {
        matches!(self.meets, Some(Need::Water | Need::Food))
    }

    /// The units that these people use up in a day. Water and food whose factor is not by the day last as long as a
    /// plan, and anything else lasts for good.
    pub(super) fn daily_use(&self, people: u64, size: HouseholdSize, days: u32) -> f64 {
        let spread = || self.factor.need(people, size, days) as f64 / f64::from(days);
        self.factor.daily_use(people, size).or_else(|| self.is_used_up().then(spread)).unwrap_or(0.0)
    }
}
