//! From noisy reports to a dispatch plan. The [`planner`] decides what is true and the executor who gets what;
//! only a signed [`verified`] file passes between them.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod allocation;
mod claim;
mod evidence;
mod extract;
mod gazetteer;
mod hazard_names;
mod household;
mod incident_index;
pub mod input;
mod officer_override;
mod place;
pub mod plan;
pub mod planner;
mod report;
mod supplies;
mod table;
mod tools;
pub mod verified;

pub use allocation::{Allocation, AllocationError, Allocator};
pub use claim::{Claim, Hazard, Increments, Need};
pub use evidence::{Consulted, OfficialRecord, OfficialStatus, RegistryAnswer, SearchAnswer, SearchResult};
pub use extract::Extractor;
pub use gazetteer::{Gazetteer, PlaceError};
pub use household::HouseholdSize;
pub use officer_override::{Override, OverrideAction, OverridePlace};
pub use place::{Extent, Place, Point};
pub use report::Report;
pub use supplies::{Demand, Depot, History, Item, PlanSettings, StockCounted, Supplies, SupplyFiles};
pub use table::InputError;
pub use tools::{LiveSource, SourceError, ToolServer, source_files};
