//! The policy engine: it loads a caller's state, evaluates a policy, and commits the decision before anything goes on.
//!
//! Start at [`Engine::authorize`], which returns the [`Permitted`] that forwarding takes, and at
//! [`PendingResult::screen`], which returns the [`Screened`] that a client may be given. It knows no HTTP or MCP.
//!
//! This crate is internal to Wardpost and makes no promise of stability.

mod advice;
mod approvals;
mod audit;
mod authorize;
mod budgets;
mod call_state;
mod caller;
mod chain;
mod credentials;
mod engine;
mod exceptions;
mod fingerprint;
mod markers;
mod metrics;
mod outgoing;
mod pins;
mod preview;
mod refusal;
mod restore;
mod retry;
mod screen;
mod windows;

pub use audit::shorten::shortened_to;
pub use authorize::{Allowed, Attempt, Permitted};
pub use caller::Caller;
pub use chain::hop::OpenHop;
pub use chain::task::Task;
pub use chain::token::{prepare_signing_key, published_keys, rotate_signing_key};
pub use credentials::broker::Broker;
pub use credentials::fill::upstream_lacks;
pub use engine::{ApprovalNotifier, Engine};
pub use preview::{Objection, Preview, Previewed, Shortfall, Waivers};
pub use refusal::Refusal;
pub use restore::{FileContents, FileRead, FileWrite};
pub use screen::{PendingResult, RedactionNotice, Screened};
pub use windows::Window;
