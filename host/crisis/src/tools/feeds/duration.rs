//! The assumed length of events whose records give no end.

use jiff::SignedDuration;

use crate::Hazard;
use crate::tools::fields::days;

/// How long a drought or an epidemic is taken to last if nobody says.
pub(in crate::tools) const LONG_EVENT: SignedDuration = days(365);

/// How long an event with no known end is taken to go on.
pub(super) fn default_duration(hazards: &[Hazard]) -> SignedDuration {
    match hazards.first() {
        Some(Hazard::Drought | Hazard::Epidemic) => LONG_EVENT,
        Some(Hazard::Flood | Hazard::Wildfire | Hazard::Fire | Hazard::Volcano | Hazard::Violence) => {
            days(30)
        }
        _ => days(7),
    }
}
