//! The settings, and their checks.

use serde::Deserialize;
use wardpost_sdk::{Rejection, Remedy, Severity};

use crate::rules::RULES;

/// Each new word takes a slot of the lexicon, and this many bytes cannot spell enough to fill it.
const MAX_PHRASE_BYTES: usize = 16 * 1024;

/// The settings of `builtin:injection-guard`.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(default, deny_unknown_fields)]
pub struct Settings {
    pub(crate) threshold: f32,
    pub(crate) action: TextAction,
    pub(crate) argument_action: ArgumentAction,
    pub(crate) disabled_rules: Vec<String>,
    pub(crate) rule: Vec<CustomRule>,
}

impl Default for Settings {
    fn default() -> Self {
        Self {
            threshold: 0.5,
            action: TextAction::Redact,
            argument_action: ArgumentAction::Deny,
            disabled_rules: Vec::new(),
            rule: Vec::new(),
        }
    }
}

/// For all but arguments. Only a call can be held.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum TextAction {
    Redact,
    Deny,
    Alert,
}

/// For a critical finding in arguments. Rewriting them would make a tool do something that nobody asked for.
#[derive(Clone, Copy, Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(rename_all = "lowercase")]
pub(crate) enum ArgumentAction {
    Deny,
    Hold,
    Alert,
}

/// One `rule` table: the operator's own phrases.
#[derive(Deserialize)]
#[cfg_attr(feature = "schema", derive(schemars::JsonSchema))]
#[serde(deny_unknown_fields)]
pub(crate) struct CustomRule {
    pub(crate) name: String,
    pub(crate) phrases: Vec<String>,
    pub(crate) severity: Option<Severity>,
}

impl Settings {
    /// The threshold in log odds.
    pub(crate) fn cutoff(&self) -> Result<f32, Rejection> {
        if !(self.threshold > 0.0 && self.threshold < 1.0) {
            let message = "the threshold must lie between 0 and 1; to do without the model, put LIKELY_INSTRUCTION in `disabled_rules`";
            return Err(Rejection::at("/threshold", message));
        }
        Ok((self.threshold / (1.0 - self.threshold)).ln())
    }

    /// The places in `RULES` of the disabled ones.
    pub(crate) fn disabled(&self) -> Result<Vec<usize>, Rejection> {
        let place = |(index, name): (usize, &String)| {
            RULES.iter().position(|rule| rule.name == name).ok_or_else(|| {
                let known = RULES.each_ref().map(|rule| rule.name).join(", ");
                Rejection::at(
                    format!("/disabled_rules/{index}"),
                    format!("`{name}` is not a built-in rule; they are {known}"),
                )
            })
        };
        self.disabled_rules.iter().enumerate().map(place).collect()
    }

    pub(crate) fn check_rules(&self) -> Result<(), Rejection> {
        if self.rule.iter().flat_map(|rule| &rule.phrases).map(String::len).sum::<usize>() > MAX_PHRASE_BYTES
        {
            return Err(Rejection::at(
                "/rule",
                format!("the rules have more than {MAX_PHRASE_BYTES} bytes of phrases"),
            ));
        }
        for (index, CustomRule { name, phrases, .. }) in self.rule.iter().enumerate() {
            let reject = |key, message: &str| Err(Rejection::at(format!("/rule/{index}/{key}"), message));
            if name.trim().is_empty() {
                return reject("name", "the name is empty; give the rule one for the audit log");
            }
            if RULES.iter().any(|rule| rule.name == name)
                || self.rule[..index].iter().any(|rule| rule.name == *name)
            {
                return reject("name", &format!("another rule is called `{name}`"));
            }
            if phrases.is_empty() {
                return reject("phrases", "the list is empty, so the rule can never match");
            }
        }
        Ok(())
    }

    pub(crate) fn remedy(&self, is_argument: bool, severity: Severity) -> Remedy {
        match (is_argument, self.argument_action, self.action) {
            (true, ArgumentAction::Deny, _) if severity == Severity::Critical => Remedy::Deny,
            (true, ArgumentAction::Hold, _) if severity == Severity::Critical => Remedy::Hold,
            (true, ..) | (false, _, TextAction::Alert) => Remedy::Alert,
            (false, _, TextAction::Redact) => Remedy::Redact,
            (false, _, TextAction::Deny) => Remedy::Deny,
        }
    }
}
