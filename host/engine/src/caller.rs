//! The caller of a tool, as a frontend knows it.

use std::sync::Arc;

use wardpost_model::Principal;

use crate::windows::Window;

/// An authenticated principal, with what it says of its call besides its key. The engine verifies the rest.
#[derive(Clone)]
pub struct Caller {
    /// Whose key the frontend checked.
    pub principal: Principal,
    /// From `Wardpost-Chain`, `_meta["wardpost/chain"]` or `WARDPOST_CHAIN`.
    pub chain_token: Option<String>,
    /// From `Wardpost-Run`.
    pub run_name: Option<String>,
    /// The window that a `hook` or `wrap` serves, if that is known.
    pub window: Option<Arc<Window>>,
}

impl Caller {
    /// A caller that acts on its own behalf, in its current run.
    pub fn new(principal: Principal) -> Self {
        Self { principal, chain_token: None, run_name: None, window: None }
    }

    /// A caller in `window`, with the chain token in `WARDPOST_CHAIN`, if this process was given one.
    pub fn from_environment(principal: Principal, window: Option<Window>) -> Self {
        let token = std::env::var_os("WARDPOST_CHAIN").filter(|token| !token.is_empty());
        let chain_token = token.map(|token| token.to_string_lossy().trim().into());
        Self { chain_token, window: window.map(Arc::new), ..Self::new(principal) }
    }
}
