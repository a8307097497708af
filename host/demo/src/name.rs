//! The names of the demos.

use clap::ValueEnum;

/// One of the demos.
#[derive(Clone, Copy, ValueEnum, serde::Serialize)]
#[serde(rename_all = "lowercase")]
pub enum Demo {
    /// Allow, deny, clean, approve, fill in a key, swap a plugin under traffic, and verify the log
    Gateway,
    /// Four agents hand each other work, and cannot escalate, loop or leak
    Delegation,
    /// Noisy and hostile reports become a verified dispatch plan
    Crisis,
}
