//! What a plugin answers with.

use std::ops::Range;

use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

/// What should happen to a call or a result.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Action {
    /// No objection. Later plugins still judge.
    Allow,
    /// Let it pass, and put an alert in the decision.
    Alert,
    /// Wait for a person. A result cannot be held, so there this denies.
    Hold,
    /// Refuse it.
    Deny,
}

/// How serious a match or a finding is, from least to most.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Severity {
    Low,
    Medium,
    High,
    Critical,
}

/// What should happen because of a finding.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
#[non_exhaustive]
pub enum Remedy {
    /// Leave the text, and put an alert in the decision.
    Alert,
    /// Replace the span, and let the rest pass.
    Redact,
    /// Wait for a person. Anywhere but in arguments this denies.
    Hold,
    /// Refuse the whole call or result.
    Deny,
}

/// Why a plugin answered as it did. The `with_` methods of each answer fill it in; empty means "not given".
#[derive(Clone, Debug, Default, PartialEq)]
#[non_exhaustive]
pub struct Grounds {
    /// A code for programs, such as `rate_limited`.
    pub reason: String,
    /// The rule that decided.
    pub rule: String,
    /// One sentence for the agent.
    pub message: String,
    /// Labels for the run.
    pub labels: Vec<String>,
    /// Anything else worth recording.
    pub detail: Map<String, Value>,
}

/// One answer about a whole call or result.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Verdict {
    /// What should happen.
    pub action: Action,
    /// Why.
    pub grounds: Grounds,
}

impl Verdict {
    /// For an action that comes from the settings.
    pub fn new(action: Action) -> Self {
        Self { action, grounds: Grounds::default() }
    }

    /// No objection.
    pub fn allow() -> Self {
        Self::new(Action::Allow)
    }

    /// Lets it pass, with an alert in the decision.
    pub fn alert(message: impl Into<String>) -> Self {
        Self::new(Action::Alert).with_message(message)
    }

    /// Waits for a person.
    pub fn hold(message: impl Into<String>) -> Self {
        Self::new(Action::Hold).with_message(message)
    }

    /// Refuses it.
    pub fn deny(message: impl Into<String>) -> Self {
        Self::new(Action::Deny).with_message(message)
    }
}

/// One indicator that a threat feed found.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct ThreatMatch {
    /// The indicator as its feed gives it.
    pub indicator: String,
    /// The feed's name.
    pub feed: String,
    /// How serious it is.
    pub severity: Severity,
    /// What should happen.
    pub action: Action,
    /// Why.
    pub grounds: Grounds,
}

impl ThreatMatch {
    /// A match of `indicator`, which `feed` lists.
    pub fn new(
        indicator: impl Into<String>,
        feed: impl Into<String>,
        severity: Severity,
        action: Action,
    ) -> Self {
        Self { indicator: indicator.into(), feed: feed.into(), severity, action, grounds: Grounds::default() }
    }
}

/// One span of one text that should not pass.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
#[must_use]
pub struct Finding {
    /// An index into the scanned texts.
    pub text: usize,
    /// UTF-8 bytes of that text. Both ends must fall between characters.
    pub span: Range<usize>,
    /// How serious it is.
    pub severity: Severity,
    /// What should happen.
    pub remedy: Remedy,
    /// What stands in for the span; empty means `[REDACTED]`.
    pub replacement: String,
    /// Why.
    pub grounds: Grounds,
}

impl Finding {
    /// A finding in the scanned text with the index `text`.
    pub fn new(text: usize, span: Range<usize>, severity: Severity, remedy: Remedy) -> Self {
        Self { text, span, severity, remedy, replacement: String::new(), grounds: Grounds::default() }
    }

    /// Sets what stands in for the span. It must start with `[REDACTED`.
    pub fn with_replacement(mut self, replacement: impl Into<String>) -> Self {
        self.replacement = replacement.into();
        self
    }
}

/// Inherent methods, so that authors have no trait to import.
macro_rules! grounds_builders {
    ($($answer:ty),+) => {$(
        impl $answer {
            /// Replaces the interface's usual reason code: lower-case letters, digits and `_`.
            pub fn with_reason(mut self, reason: impl Into<String>) -> Self {
                self.grounds.reason = reason.into();
                self
            }

            /// Names the rule that decided, as the operator knows it.
            pub fn with_rule(mut self, rule: impl Into<String>) -> Self {
                self.grounds.rule = rule.into();
                self
            }

            /// Sets the sentence that reaches the model and the audit log. Quote no secret or hostile text.
            pub fn with_message(mut self, message: impl Into<String>) -> Self {
                self.grounds.message = message.into();
                self
            }

            /// Adds a label to the run if the call or result passes.
            pub fn with_label(mut self, label: impl Into<String>) -> Self {
                self.grounds.labels.push(label.into());
                self
            }

            /// Adds a member to the decision's `detail`.
            pub fn with_detail(mut self, key: impl Into<String>, value: impl Into<Value>) -> Self {
                self.grounds.detail.insert(key.into(), value.into());
                self
            }
        }
    )+};
}

grounds_builders!(Verdict, ThreatMatch, Finding);
