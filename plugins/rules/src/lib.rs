//! Declarative rules over agents, tools, arguments and paths. The first rule that applies decides.

mod facts;
mod limit;
mod rule;
mod settings;
mod strings;
#[cfg(test)]
mod tests;

use std::collections::HashSet;

use wardpost_sdk::{Call, Configure, Policy, Rejection, Setup, Verdict};

use crate::facts::Facts;
use crate::rule::Rule;
use crate::settings::{Place, Settings};

/// The `builtin:rules` plugin.
pub struct Rules(Vec<Rule>);

impl Configure for Rules {
    type Settings = Settings;

    fn configure(settings: Settings, setup: &mut Setup) -> Result<Self, Rejection> {
        let mut names = HashSet::new();
        let mut rules = Vec::new();
        for (index, rule) in settings.rule.into_iter().enumerate() {
            let place = Place(index);
            if !names.insert(rule.name.clone()) {
                let fault = format!("an earlier rule is also named `{}`; rename one of them", rule.name);
                return Err(place.reject("name", fault));
            }
            rules.push(Rule::new(rule, place, setup)?);
        }
        Ok(Self(rules))
    }
}

impl Policy for Rules {
    fn judge_call(&self, call: &Call) -> Verdict {
        let facts = Facts::new(call);
        self.0.iter().find_map(|rule| rule.judge(&facts)).unwrap_or_else(Verdict::allow)
    }
}

wardpost_sdk::export!(Rules: Policy);
