//! Write Wardpost plugins in Rust.
//!
//! A plugin is a type that implements one of [`Policy`], [`DelegationRules`], [`ThreatFeed`],
//! [`InjectionGuard`] and [`Allocator`], or several, and is named in [`export!`].
//!
//! ```
//! use wardpost_sdk::serde::Deserialize;
//! use wardpost_sdk::{Call, Policy, Verdict};
//!
//! #[derive(Deserialize)]
//! #[serde(crate = "wardpost_sdk::serde", deny_unknown_fields)]
//! struct Forbid {
//!     word: String,
//! }
//!
//! impl Policy for Forbid {
//!     fn judge_call(&self, call: &Call) -> Verdict {
//!         if call.tool().contains(&self.word) {
//!             return Verdict::deny("This tool is switched off.").with_rule("forbidden-word");
//!         }
//!         Verdict::allow()
//!     }
//! }
//!
//! wardpost_sdk::export!(Forbid: Policy);
//!
//! // The same plugin runs natively under `cargo test`.
//! use wardpost_sdk::{Action, json, testing};
//! let plugin: Forbid = testing::load(json!({ "word": "delete" })).unwrap();
//! assert_eq!(plugin.judge_call(&testing::call("fs__delete").build()).action, Action::Deny);
//! ```
//!
//! A type that can be deserialised is its own settings. To check them further, compile them or read files,
//! implement [`Configure`] instead.

pub mod allocation;
mod answer;
#[doc(hidden)]
pub mod argument_names;
mod call;
#[cfg(target_arch = "wasm32")]
#[doc(hidden)]
pub mod component;
mod configure;
mod export;
mod folder;
#[doc(hidden)]
pub mod heuristics;
mod judges;
mod leaf;
pub mod log;
#[doc(hidden)]
pub mod packed;
pub mod path;
#[doc(hidden)]
pub mod scalars;
pub mod testing;
#[cfg(test)]
mod tests;
mod trucks;
#[doc(hidden)]
pub mod uri;

pub use answer::{Action, Finding, Grounds, Remedy, Severity, ThreatMatch, Verdict};
pub use call::{Call, Hop, Origin, Window};
pub use configure::{Configure, File, Hook, NoSettings, Rejection, RuleScope, Setup};
pub use judges::{Allocator, DelegationRules, InjectionGuard, Policy, ThreatFeed};
pub use leaf::Leaf;
pub use serde_json::{Value, json};
pub use {serde, serde_json};
