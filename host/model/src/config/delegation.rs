//! The `[delegation]` table.

use serde::Deserialize;

use super::{ConfigError, Source, names};

/// How long delegated work may take.
#[derive(Clone, Debug, PartialEq, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields, expecting = "a [delegation] table")]
pub struct Delegation {
    /// How long a chain token is valid at most.
    pub token_seconds: u32,
    /// How long `delegate_to` waits for a worker's reply.
    pub timeout_seconds: u32,
}

impl Default for Delegation {
    fn default() -> Self {
        Self { token_seconds: 15 * 60, timeout_seconds: 5 * 60 }
    }
}

impl Delegation {
    /// A day. It bounds how long a retired signing key must be kept.
    pub const MAX_SECONDS: u32 = 24 * 60 * 60;

    pub(super) fn check(&self, source: &Source) -> Result<(), ConfigError> {
        for (key, value) in [("token_seconds", self.token_seconds), ("timeout_seconds", self.timeout_seconds)]
        {
            names::check_count(source, "/delegation", key, value.into(), Self::MAX_SECONDS.into())?;
        }
        Ok(())
    }
}
