//! The interface through which the planner reaches its tools and the guards.

use serde_json::Value;
use wardpost_model::{Decision, FindingRecord};

/// A connection to the gateway as the planner's agent. Everything that it returns has been through the guards.
pub trait ToolClient {
    /// Calls `<upstream>__<tool>`, and returns the JSON-RPC response.
    fn call(&self, tool: &str, arguments: Value) -> impl Future<Output = Guarded>;

    /// Has the `texts` of reports judged and recorded as one result. The value is an array like `texts`, and the error is
    /// the decision that withheld them.
    fn guard_reports(&self, texts: &[&str]) -> impl Future<Output = Result<Guarded, Box<Decision>>>;
}

/// A value that the guards have let through.
pub struct Guarded {
    /// The value, with any redactions made.
    pub value: Value,
    /// What the guards found in it.
    pub findings: Vec<FindingRecord>,
}
