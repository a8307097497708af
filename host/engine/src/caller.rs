//! The caller of a tool, as a frontend knows it.

use wardpost_model::Principal;

/// An authenticated principal, with what it says of its call besides its key. The engine verifies the rest.
#[derive(Clone)]
pub struct Caller {
    /// Whose key the frontend checked.
    pub principal: Principal,
    /// From `Wardpost-Chain`, `_meta["wardpost/chain"]` or `WARDPOST_CHAIN`.
    pub chain_token: Option<String>,
    /// From `Wardpost-Run`.
    pub run_name: Option<String>,
}

impl Caller {
    /// A caller that acts on its own behalf, in its current run.
    pub fn new(principal: Principal) -> Self {
        Self { principal, chain_token: None, run_name: None }
    }

    /// A caller with the chain token in `WARDPOST_CHAIN`, if this process was given one.
    pub fn from_environment(principal: Principal) -> Self {
        let token = std::env::var_os("WARDPOST_CHAIN").filter(|token| !token.is_empty());
        Self { chain_token: token.map(|token| token.to_string_lossy().trim().into()), ..Self::new(principal) }
    }
}
