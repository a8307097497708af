//! The [`Store`] handle, with one file of methods for each kind of state.

mod agents;
mod approvals;
mod changes;
mod credentials;
mod exceptions;
mod handle;
mod history;
mod inspection;
mod ledger;
mod pins;
mod presence;
mod records;
mod runs;
mod secrets;
mod signing_keys;

pub use approvals::ApprovalError;
pub use changes::ChangeListener;
pub use handle::Store;
pub use history::History;
pub use inspection::Inspection;
