//! One configured server.

use crate::{SpecError, Transport, UpstreamSpec};

/// One configured server. It connects when first used, and closes when dropped.
pub struct Upstream {
    spec: UpstreamSpec,
}

impl Upstream {
    /// Checks `spec` without connecting.
    pub fn new(spec: UpstreamSpec) -> Result<Self, SpecError> {
        match &spec.transport {
            Transport::Stdio { command, .. } if command.is_empty() => Err(SpecError::NoCommand),
            _ => Ok(Self { spec }),
        }
    }

    /// What this was made from.
    pub fn spec(&self) -> &UpstreamSpec {
        &self.spec
    }
}
