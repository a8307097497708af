//! The rules for calls, or those for results, with an index by tool so that rules for other tools cost nothing.

use std::collections::HashMap;

use wardpost_sdk::{Action, Call, Verdict};

use crate::facts::CallFacts;
use crate::rule::Rule;

/// The most verdicts that the host takes from one judgement.
const MAX_VERDICTS: usize = 64;

pub(crate) struct RuleList {
    pub(crate) rules: Vec<Rule>,
    /// Each of a rule's `tools` is in one of these, under the longer of its literal ends.
    by_prefix: Affixes,
    by_suffix: Affixes,
}

/// The positions of rules, by a text that a tool's name must start or end with.
#[derive(Default)]
struct Affixes {
    positions: HashMap<String, Vec<usize>>,
    /// The distinct lengths of those texts.
    lengths: Vec<usize>,
}

impl Affixes {
    fn add(&mut self, affix: &str, position: usize) {
        self.positions.entry(affix.into()).or_default().push(position);
        if !self.lengths.contains(&affix.len()) {
            self.lengths.push(affix.len());
        }
    }

    /// `cut` gives a name's affix of some length.
    fn find<'a>(&self, cut: impl Fn(usize) -> Option<&'a str>) -> impl Iterator<Item = usize> {
        self.lengths.iter().filter_map(move |length| self.positions.get(cut(*length)?)).flatten().copied()
    }
}

impl RuleList {
    pub(crate) fn new(rules: Vec<Rule>) -> Self {
        let (mut by_prefix, mut by_suffix) = (Affixes::default(), Affixes::default());
        for (position, rule) in rules.iter().enumerate() {
            if rule.tools.is_none() {
                by_prefix.add("", position);
            }
            for glob in rule.tools.iter().flatten() {
                match glob.suffix().len() > glob.prefix().len() {
                    true => by_suffix.add(glob.suffix(), position),
                    false => by_prefix.add(glob.prefix(), position),
                }
            }
        }
        Self { rules, by_prefix, by_suffix }
    }

    /// The rules that may be for one of `tools`, in order.
    pub(crate) fn candidates(&self, tools: &[&str]) -> impl Iterator<Item = &Rule> + use<'_> {
        let mut positions = Vec::new();
        for tool in tools {
            positions.extend(self.by_prefix.find(|length| tool.get(..length)));
            positions.extend(self.by_suffix.find(|length| tool.get(tool.len().checked_sub(length)?..)));
        }
        positions.sort_unstable();
        positions.dedup();
        positions.into_iter().map(|position| &self.rules[position])
    }

    pub(crate) fn judge(&self, call: &Call) -> Verdict {
        let facts = CallFacts::new(call);
        // The host is asked for the tool only if some rule names one.
        let names_tools = self.by_prefix.lengths != [0] || !self.by_suffix.lengths.is_empty();
        let candidates = self.candidates(&[if names_tools { facts.tool() } else { "" }]);
        // An approval or an exception waives one rule and nothing else, so the call must also get past the rules below it.
        let mut verdicts = Vec::new();
        for verdict in candidates.filter_map(|rule| rule.judge(&facts)) {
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
