//! Today's plan, as far as earlier deliveries bear on it.

use jiff::Timestamp;
use jiff::civil::Date;

use super::record::{StockCounted, day_of};
use crate::HouseholdSize;
use crate::gazetteer::LazyGazetteer;
use crate::supplies::item::Item;
use crate::supplies::starter::People;
use crate::verified::VerifiedIncident;

pub(in crate::supplies) struct Context<'a> {
    pub(in crate::supplies) incidents: &'a [VerifiedIncident],
    pub(in crate::supplies) people: &'a [People],
    pub(in crate::supplies) items: &'a [Item],
    pub(in crate::supplies) depots: &'a [&'a str],
    pub(in crate::supplies) stock_sha256: &'a str,
    pub(in crate::supplies) stock_counted: StockCounted,
    pub(in crate::supplies) days: u32,
    /// The time that deliveries are counted up to.
    pub(in crate::supplies) as_of: Timestamp,
    /// Whether that is the time of an old report, and not now.
    pub(in crate::supplies) is_exercise: bool,
    pub(in crate::supplies) gazetteer: LazyGazetteer<'a>,
}

impl Context<'_> {
    /// Names an incident's place, the same for every hazard there.
    pub(super) fn site(&self, incident: usize) -> &str {
        self.incidents[incident].place_key()
    }

    /// Whether an item runs down from day to day.
    pub(super) fn is_consumed(&self, item: usize) -> bool {
        self.items[item].daily_use(1, HouseholdSize::default(), self.days) > 0.0
    }

    /// How many days ago a delivery arrived. One that has no date, or a later one, has just arrived.
    pub(super) fn age(&self, date: Option<Date>) -> u32 {
        let days = date.map_or(0, |date| day_of(self.as_of).duration_since(date).as_hours() / 24);
        days.try_into().unwrap_or(0)
    }
}
