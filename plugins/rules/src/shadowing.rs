//! Finds the rules that can never decide, because other rules always do. It misses some, and does not guess.

use wardpost_sdk::{Action, Setup};

use crate::name_glob::NameGlob;
use crate::rule::Rule;
use crate::rule_list::RuleList;
use crate::settings::OPERATIONS;

pub(crate) fn warn(list: &RuleList, setup: &mut Setup) {
    for (position, rule) in list.rules.iter().enumerate() {
        let name = &rule.verdict.grounds.rule;
        // A rule can take all the calls for a glob only if it is a candidate for the glob's own text.
        let candidates = Vec::from_iter(list.candidates(&spellings(rule.tools.as_deref())));
        let above = candidates.iter().copied().take_while(|other| other.index < rule.index);
        let ending = above.filter(|other| other.verdict.action != Action::Hold);
        let message = if let Some(winners) = covering(rule, ending) {
            format!(
                "rule `{name}` never applies, because an earlier rule always wins: `{winners}`; move it up"
            )
        } else if let Some(fault) = denial_of_hold(rule, &list.rules[position..], &candidates) {
            format!(
                "rule `{name}` {fault}; to let approved calls run, put an `allow` with the same conditions right \
                 after it"
            )
        } else {
            continue;
        };
        setup.setting_warnings.push((rule.index.pointer("name"), message));
    }
}

/// How the rules `below` deny what `hold` is there to ask about, if it is a hold and they do.
fn denial_of_hold(hold: &Rule, below: &[Rule], candidates: &[&Rule]) -> Option<String> {
    if hold.verdict.action != Action::Hold {
        return None;
    }
    let is_denial = |other: &&Rule| other.index > hold.index && other.verdict.action == Action::Deny;
    let denials = Vec::from_iter(candidates.iter().copied().filter(is_denial));
    let lets_pass = |other: &Rule| matches!(other.verdict.action, Action::Allow | Action::Alert);
    let last = denials.last()?;
    let mut before_last = below.iter().take_while(|other| other.index < last.index);
    let end = before_last.find(|other| lets_pass(other) && !are_disjoint(hold, other));
    let reached = denials.iter().copied().take_while(|other| end.is_none_or(|end| other.index < end.index));
    if let Some(winners) = covering(hold, reached) {
        return Some(format!("never asks anyone, because a later rule denies the same calls: `{winners}`"));
    }
    let winner = denials.iter().find(|other| covering(hold, [**other].into_iter()).is_some())?;
    let between = || candidates.iter().filter(|other| (hold.index..winner.index).contains(&other.index));
    // An `allow` for some paths or labels, or for some of what a tool may change, is taken to be meant.
    let is_let_pass = |(operation, tool, agent): (&str, &str, &str)| {
        between().filter(|other| lets_pass(other)).any(|other| {
            let is_for_changes = OPERATIONS.iter().any(|one| *one != "read" && has_operation(other, one));
            (has_operation(other, operation) || (hold.operations.is_none() && is_for_changes))
                && is_for(other, tool, agent)
        })
    };
    let winner = &winner.verdict.grounds.rule;
    (!kinds_of_call(hold).all(is_let_pass)).then(|| {
        format!("asks nobody about those of its calls that no `allow` keeps from the later rule `{winner}`")
    })
}

/// Each operation, tool glob and agent glob that `rule` is for, in every combination.
fn kinds_of_call(rule: &Rule) -> impl Iterator<Item = (&str, &str, &str)> {
    let operations = OPERATIONS.into_iter().filter(move |operation| has_operation(rule, operation));
    operations.flat_map(move |operation| {
        spellings(rule.tools.as_deref()).into_iter().flat_map(move |tool| {
            spellings(rule.agents.as_deref()).into_iter().map(move |agent| (operation, tool, agent))
        })
    })
}

/// Whether it is sure that no call is for both rules.
fn are_disjoint(one: &Rule, other: &Rule) -> bool {
    // A rule on `delete` may also apply to what is taken for a write.
    let may_have = |rule, operation| {
        has_operation(rule, operation) || (operation == "write" && has_operation(rule, "delete"))
    };
    !OPERATIONS.into_iter().any(|operation| may_have(one, operation) && may_have(other, operation))
        || globs_are_disjoint(one.tools.as_deref(), other.tools.as_deref())
        || globs_are_disjoint(one.agents.as_deref(), other.agents.as_deref())
}

fn globs_are_disjoint(ours: Option<&[NameGlob]>, theirs: Option<&[NameGlob]>) -> bool {
    let excludes = |glob: &NameGlob, name: &NameGlob| name.is_literal() && !glob.is_match(name.as_str());
    let differ = |one: &NameGlob, other: &NameGlob| {
        let mut starts = one.prefix().bytes().zip(other.prefix().bytes());
        starts.any(|(ours, theirs)| ours != theirs) || excludes(one, other) || excludes(other, one)
    };
    ours.zip(theirs)
        .is_some_and(|(ours, theirs)| ours.iter().all(|one| theirs.iter().all(|other| differ(one, other))))
}

/// The names of those `others` that together apply to every call that `rule` applies to, if they do.
fn covering<'a>(rule: &Rule, others: impl Iterator<Item = &'a Rule>) -> Option<String> {
    let others: Vec<&Rule> = others.filter(|other| conditions_cover(other, rule)).collect();
    let mut names = Vec::new();
    for (operation, tool, agent) in kinds_of_call(rule) {
        let winner =
            others.iter().find(|other| has_operation(other, operation) && is_for(other, tool, agent))?;
        let name = winner.verdict.grounds.rule.as_str();
        if !names.contains(&name) {
            names.push(name);
        }
    }
    Some(names.join("`, `"))
}

/// Whether the conditions of `wide`, apart from its tools, agents and operations, are satisfied whenever those of `narrow` are.
fn conditions_cover(wide: &Rule, narrow: &Rule) -> bool {
    wide.limit.as_ref().is_none_or(|limit| !limit.admits_any())
        && when_covers(wide, narrow)
        && wide.groups.iter().all(|ours| {
            narrow.groups.as_ref().is_some_and(|theirs| theirs.iter().all(|it| ours.contains(it)))
        })
        && wide
            .result_pattern
            .iter()
            .all(|ours| narrow.result_pattern.as_ref().is_some_and(|it| it.as_str() == ours.as_str()))
        && wide
            .labels
            .iter()
            .flatten()
            .all(|label| narrow.labels.iter().flatten().any(|other| other == label))
        && wide
            .arguments
            .iter()
            .all(|ours| narrow.arguments.as_ref().is_some_and(|theirs| ours.covers(theirs)))
}

/// Expressions are compared only as text. An `allow` leaves the calls that it cannot decide to the rules below.
fn when_covers(wide: &Rule, narrow: &Rule) -> bool {
    let allows = |rule: &Rule| rule.verdict.action == Action::Allow;
    wide.when.as_ref().is_none_or(|ours| {
        narrow.when.as_ref().is_some_and(|theirs| ours.source == theirs.source)
            && (!allows(wide) || allows(narrow))
    })
}

fn has_operation(rule: &Rule, operation: &str) -> bool {
    rule.operations.as_ref().is_none_or(|all| all.iter().any(|one| one == operation))
}

/// Whether `rule` is for every tool and every agent that these two globs match.
fn is_for(rule: &Rule, tool: &str, agent: &str) -> bool {
    globs_cover(rule.tools.as_deref(), tool) && globs_cover(rule.agents.as_deref(), agent)
}

fn spellings(globs: Option<&[NameGlob]>) -> Vec<&str> {
    globs.map_or(vec!["*"], |globs| globs.iter().map(|glob| glob.as_str()).collect())
}

/// Whether one of `globs` matches every name that the glob `narrow` matches.
fn globs_cover(globs: Option<&[NameGlob]>, narrow: &str) -> bool {
    let has_only_stars = |glob: &str| !glob.contains(['?', '[', '{', '\\']);
    let covers = |glob: &NameGlob| {
        let wide = glob.as_str();
        let prefix = wide.strip_suffix('*').filter(|prefix| has_only_stars(prefix));
        // A star in `wide` takes a star in `narrow` as it would take any text.
        let is_comparable = has_only_stars(narrow) && (has_only_stars(wide) || !narrow.contains('*'));
        wide == narrow
            || prefix.is_some_and(|prefix| narrow.starts_with(prefix))
            || (is_comparable && glob.is_match(narrow))
    };
    globs.is_none_or(|globs| globs.iter().any(covers))
}
