//! The identity that a call is made under.

use std::fmt;
use std::sync::Arc;

/// An authenticated caller: a configured agent. Clones share the text.
#[derive(Clone, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct Principal(Arc<str>);

impl Principal {
    /// The agent with this id.
    pub fn agent(id: &str) -> Self {
        Self(id.into())
    }

    /// The id that the configuration, plugins and the audit log know it by.
    pub fn id(&self) -> &str {
        &self.0
    }
}

impl fmt::Display for Principal {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        formatter.write_str(&self.0)
    }
}
