//! What a frontend asks the policy about, and what is known of the caller.

use jiff::Timestamp;
use wardpost_model::{Payload, Principal, Run};

use crate::target::Target;

/// A call as a frontend hands it in.
pub struct CallRequest {
    /// What is called.
    pub target: Target,
    /// The arguments, inside the message that would be forwarded.
    pub arguments: Payload,
}

impl CallRequest {
    /// A call of `target` with no arguments, for text that belongs to no particular call.
    pub fn without_arguments(target: Target) -> Self {
        Self { target, arguments: Payload::empty() }
    }
}

/// Who makes a call, and its run and delegation chain once its token and run name have been verified.
pub struct CallContext {
    /// The caller.
    pub principal: Principal,
    /// Its run.
    pub run: Run,
    /// Those who handed the work down to the caller, first to last.
    pub delegators: Vec<Principal>,
    /// The id of their chain.
    pub chain_id: Option<String>,
    /// When the call is made, if not now.
    pub time: Option<Timestamp>,
}

impl CallContext {
    /// A call that `principal` makes now, on its own behalf.
    pub fn new(principal: Principal, run: Run) -> Self {
        Self { principal, run, delegators: Vec::new(), chain_id: None, time: None }
    }
}
