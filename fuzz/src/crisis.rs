//! The parts of `wardpost-crisis` that are fuzzed. The whole crate would bring wasmtime with it.

#![allow(dead_code, unused_imports, reason = "the rest of the crate uses these modules too")]

// All that the modules use of these crates is at the end of this file.
extern crate self as wardpost_chat;
extern crate self as wardpost_store;

#[path = "../../host/crisis/src"]
mod included {
    pub mod claim;
    pub mod evidence;
    pub mod extract;
    pub mod gazetteer;
    pub mod household;
    pub mod place;
    pub mod report;
    pub mod verified;
}

pub use included::claim::{Claim, Hazard, Increments, Need};
pub use included::evidence::OfficialStatus;
pub use included::extract::Extractor;
pub use included::gazetteer::{self, Gazetteer};
pub use included::household::HouseholdSize;
pub use included::place::{Extent, Place, Point};
pub use included::report::Report;
pub use included::verified;

/// A language model that always gives this answer.
pub struct Model(pub String);

pub type Error = std::convert::Infallible;

impl Model {
    async fn run_task<F>(
        &self,
        _: &str,
        _: &str,
        _: &[()],
        _: impl Fn((), ()) -> F,
    ) -> Result<String, Error> {
        Ok(self.0.clone())
    }
}

/// A key that depends on the path alone, so that no file is made.
fn load_or_create_key(path: &std::path::Path) -> std::io::Result<String> {
    Ok(wardpost_model::sha256_hex(path.as_os_str().as_encoded_bytes()))
}
