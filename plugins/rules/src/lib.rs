//! Declarative rules over agents, tools, arguments, paths and commands. The first rule that applies decides, except that the
//! rules below a `hold` or a `deny` are still tried, in case a person waives it.

mod aliases;
mod arguments;
#[cfg(test)]
mod command_tests;
mod commands;
mod expression;
mod facts;
mod file_globs;
mod folders;
mod globs;
mod limit;
mod links;
mod members;
mod name_glob;
mod results;
mod rule;
mod rule_list;
mod settings;
mod shadowing;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use wardpost_sdk::{Call, Configure, Hook, Policy, Rejection, Setup, Verdict};

use crate::rule::Rule;
use crate::rule_list::RuleList;
use crate::settings::{Phase, RuleIndex, Settings};

/// The `builtin:rules` plugin.
pub struct Rules {
    for_calls: RuleList,
    for_results: RuleList,
}

impl Configure for Rules {
    type Settings = Settings;

    fn configure(settings: Settings, setup: &mut Setup) -> Result<Self, Rejection> {
        let mut names = HashSet::new();
        let (mut for_calls, mut for_results) = (Vec::new(), Vec::new());
        for (index, rule) in settings.rule.into_iter().enumerate() {
            let rule_index = RuleIndex(index);
            if !names.insert(rule.name.clone()) {
                let fault = format!("an earlier rule is also named `{}`; rename one of them", rule.name);
                return Err(rule_index.reject("name", fault));
            }
            let rules = if rule.on == Phase::Call { &mut for_calls } else { &mut for_results };
            rules.push(Rule::new(rule, rule_index, setup)?);
        }
        let mut list = |rules: Vec<Rule>, hook: Hook| {
            setup.unused_hooks.extend(rules.is_empty().then_some(hook));
            let list = RuleList::new(rules);
            shadowing::warn(&list, setup);
            list
        };
        Ok(Self {
            for_calls: list(for_calls, Hook::JudgeCall),
            for_results: list(for_results, Hook::JudgeResult),
        })
    }
}

impl Policy for Rules {
    fn judge_call(&self, call: &Call) -> Verdict {
        self.for_calls.judge(call)
    }

    fn judge_result(&self, call: &Call) -> Verdict {
        self.for_results.judge(call)
    }
}

wardpost_sdk::export!(Rules: Policy);
