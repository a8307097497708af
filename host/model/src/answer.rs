//! What plugins answer, after the host has checked it. `wit/` documents each field.
#![expect(missing_docs, reason = "these types mirror the documented WIT")]

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// Ordered from mildest to strictest.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Action {
    Allow,
    Alert,
    Hold,
    Deny,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

/// Ordered from mildest to strictest. Every [`Action`] but `Allow` has its like here.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Remedy {
    Alert,
    Redact,
    Hold,
    Deny,
}

impl Remedy {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Alert => "alert",
            Self::Redact => "redact",
            Self::Hold => "hold",
            Self::Deny => "deny",
        }
    }
}

#[derive(Clone, Debug, Default)]
pub struct Grounds {
    pub reason: String,
    pub rule: Option<String>,
    pub message: Option<String>,
    pub labels: Vec<String>,
    pub detail: Map<String, Value>,
}

impl Grounds {
    /// The host's own, which have no rule.
    pub fn of_host(reason: &str, message: impl Into<String>) -> Self {
        Self { reason: reason.into(), message: Some(message.into()), ..Self::default() }
    }
}

#[derive(Clone, Debug)]
pub struct Verdict {
    pub action: Action,
    pub grounds: Grounds,
}

#[derive(Clone, Debug)]
pub struct ThreatMatch {
    pub indicator: String,
    pub feed: String,
    pub severity: Severity,
    pub action: Action,
    pub grounds: Grounds,
}

#[derive(Clone, Debug)]
pub struct Finding {
    pub text: usize,
    pub span: Range<usize>,
    pub severity: Severity,
    pub remedy: Remedy,
    pub replacement: String,
    pub grounds: Grounds,
}
