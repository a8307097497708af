//! Declarative rules over agents, tools, arguments, paths and commands. The first rule that applies decides, except that the
//! rules below a `hold` or a `deny` are still tried, in case a person waives it.

mod aliases;
mod arguments;
#[cfg(test)]
mod command_tests;
mod commands;
mod facts;
mod file_globs;
mod folders;
mod globs;
mod limit;
mod links;
mod rule;
mod settings;
mod shadowing;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use wardpost_sdk::{Action, Call, Configure, Hook, Policy, Rejection, Setup, Verdict};

use crate::facts::CallFacts;
use crate::rule::Rule;
use crate::settings::{RuleIndex, Settings};

/// The most verdicts that the host takes from one judgement.
const MAX_VERDICTS: usize = 64;

/// The `builtin:rules` plugin.
pub struct Rules(Vec<Rule>);

impl Configure for Rules {
    type Settings = Settings;

    fn configure(settings: Settings, setup: &mut Setup) -> Result<Self, Rejection> {
        let mut names = HashSet::new();
        let mut rules = Vec::new();
        for (index, rule) in settings.rule.into_iter().enumerate() {
            let rule_index = RuleIndex(index);
            if !names.insert(rule.name.clone()) {
                let fault = format!("an earlier rule is also named `{}`; rename one of them", rule.name);
                return Err(rule_index.reject("name", fault));
            }
            rules.push(Rule::new(rule, rule_index, setup)?);
        }
        shadowing::warn(&rules, setup);
        setup.unused_hooks.push(Hook::JudgeResult);
        setup.unused_hooks.extend(rules.is_empty().then_some(Hook::JudgeCall));
        Ok(Self(rules))
    }
}

impl Policy for Rules {
    fn judge_call(&self, call: &Call) -> Verdict {
        let facts = CallFacts::new(call);
        // An approval or an exception waives one rule and nothing else, so the call must also get past the rules below it.
        let mut verdicts = Vec::new();
        for verdict in self.0.iter().filter_map(|rule| rule.judge(&facts)) {
            let is_last = !matches!(verdict.action, Action::Deny | Action::Hold);
            verdicts.push(verdict);
            if is_last {
                break;
            }
        }
        if let Some(denial) = verdicts.iter().position(|verdict| verdict.action == Action::Deny) {
            verdicts[..=denial].rotate_right(1);
            verdicts.truncate(MAX_VERDICTS);
        }
        let mut verdicts = verdicts.into_iter();
        let first = verdicts.next().unwrap_or_else(Verdict::allow);
        verdicts.for_each(|verdict| call.add_verdict(verdict));
        first
    }
}

wardpost_sdk::export!(Rules: Policy);
