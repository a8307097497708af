//! A budget of calls that must be spent before a rule applies.

use wardpost_sdk::{Rejection, Window};

use crate::facts::CallFacts;
use crate::settings::{LimitSettings, Per, RuleIndex};

/// A rule's rate limit.
pub(crate) struct Limit {
    calls: u64,
    window: Window,
}

impl Limit {
    pub(crate) fn new(settings: &LimitSettings, rule_index: RuleIndex) -> Result<Self, Rejection> {
        let window = match (settings.per, settings.seconds) {
            (Per::Run, None) => Ok(Window::Run),
            (Per::Agent, Some(seconds @ 1..)) => Ok(Window::Seconds(seconds)),
            (Per::Agent, Some(0)) => Err(("limit/seconds", "`seconds` must be at least 1")),
            (Per::Agent, None) => Err(("limit", "a limit per agent needs a period; add `seconds = 60`, say")),
            (Per::Run, Some(_)) => Err((
                "limit/seconds",
                "a limit per run lasts as long as the run; remove `seconds`, or write `per = \"agent\"`",
            )),
        };
        Ok(Self {
            calls: settings.calls,
            window: window.map_err(|(key, fault)| rule_index.reject(key, fault))?,
        })
    }

    /// Counts the call against the budget of the rule `name`, unless that is spent.
    pub(crate) fn admits(&self, name: &str, facts: &CallFacts) -> bool {
        // Quoting keeps two different pairs of rule and agent from sharing a key.
        let key = match self.window {
            Window::Run => format!("{name:?}"),
            _ => format!("{name:?} {}", facts.agent()),
        };
        facts.call.reserve(&key, self.calls, self.window)
    }

    /// Whether it lets any call go on to the next rule.
    pub(crate) fn admits_any(&self) -> bool {
        self.calls > 0
    }

    /// Completes "The rule allows …".
    pub(crate) fn describe(&self) -> String {
        let calls = format!("{} such {}", self.calls, if self.calls == 1 { "call" } else { "calls" });
        match self.window {
            Window::Seconds(seconds) => format!("{calls} in {seconds} s"),
            _ => format!("{calls} in a run"),
        }
    }
}
