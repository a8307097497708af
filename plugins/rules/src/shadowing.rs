//! Finds the rules that can never decide, because other rules always do. It misses some, and does not guess.

use globset::GlobMatcher;
use wardpost_sdk::{Action, Setup};

use crate::rule::{OPERATIONS, Rule};

pub(crate) fn warn(rules: &[Rule], setup: &mut Setup) {
    for (index, rule) in rules.iter().enumerate() {
        let (name, (above, below)) = (&rule.verdict.grounds.rule, rules.split_at(index));
        let ending = above.iter().filter(|other| other.verdict.action != Action::Hold);
        let message = if let Some(winners) = covering(rule, ending) {
            format!(
                "rule `{name}` never applies, because an earlier rule always wins: `{winners}`; move it up"
            )
        } else if let Some(fault) = denial_of_hold(rule, below) {
            format!(
                "rule `{name}` {fault}; to let approved calls run, put an `allow` with the same conditions right \
                 after it"
            )
        } else {
            continue;
        };
        setup.setting_warnings.push((format!("/rule/{index}/name"), message));
    }
}

/// How the rules `below` deny what `hold` is there to ask about, if it is a hold and they do.
fn denial_of_hold(hold: &Rule, below: &[Rule]) -> Option<String> {
    if hold.verdict.action != Action::Hold {
        return None;
    }
    let denies = |other: &&Rule| other.verdict.action == Action::Deny;
    let lets_pass = |other: &Rule| matches!(other.verdict.action, Action::Allow | Action::Alert);
    let reached = below.iter().take_while(|other| !lets_pass(other) || are_disjoint(hold, other));
    if let Some(winners) = covering(hold, reached.filter(denies)) {
        return Some(format!("never asks anyone, because a later rule denies the same calls: `{winners}`"));
    }
    let last =
        below.iter().position(|other| denies(&other) && covering(hold, [other].into_iter()).is_some())?;
    let (between, rest) = below.split_at(last);
    // An `allow` for some paths or labels, or for some of what a tool may change, is taken to be meant.
    let is_let_pass = |(operation, tool, agent): (&str, &str, &str)| {
        between.iter().filter(|other| lets_pass(other)).any(|other| {
            let is_for_changes = OPERATIONS.iter().any(|one| *one != "read" && has_operation(other, one));
            (has_operation(other, operation) || (hold.operations.is_none() && is_for_changes))
                && is_for(other, tool, agent)
        })
    };
    let winner = &rest.first()?.verdict.grounds.rule;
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

fn globs_are_disjoint(ours: Option<&[GlobMatcher]>, theirs: Option<&[GlobMatcher]>) -> bool {
    let is_plain = |letter: &char| !"*?[]{}\\".contains(*letter);
    let excludes =
        |glob: &GlobMatcher, name: &str| name.chars().all(|it| is_plain(&it)) && !glob.is_match(name);
    let differ = |one: &GlobMatcher, other: &GlobMatcher| {
        let (first, second) = (one.glob().glob(), other.glob().glob());
        let mut starts = first.chars().take_while(is_plain).zip(second.chars().take_while(is_plain));
        excludes(one, second) || excludes(other, first) || starts.any(|(ours, theirs)| ours != theirs)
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

/// Whether the limit, labels and arguments of `wide` are satisfied whenever those of `narrow` are.
fn conditions_cover(wide: &Rule, narrow: &Rule) -> bool {
    wide.limit.as_ref().is_none_or(|limit| !limit.admits_any())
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

fn has_operation(rule: &Rule, operation: &str) -> bool {
    rule.operations.as_ref().is_none_or(|all| all.iter().any(|one| one == operation))
}

/// Whether `rule` is for every tool and every agent that these two globs match.
fn is_for(rule: &Rule, tool: &str, agent: &str) -> bool {
    globs_cover(rule.tools.as_deref(), tool) && globs_cover(rule.agents.as_deref(), agent)
}

fn spellings(globs: Option<&[GlobMatcher]>) -> Vec<&str> {
    globs.map_or(vec!["*"], |globs| globs.iter().map(|glob| glob.glob().glob()).collect())
}

/// Whether one of `globs` matches every name that the glob `narrow` matches.
fn globs_cover(globs: Option<&[GlobMatcher]>, narrow: &str) -> bool {
    let has_only_stars = |glob: &str| !glob.contains(['?', '[', '{', '\\']);
    let covers = |glob: &GlobMatcher| {
        let wide = glob.glob().glob();
        let prefix = wide.strip_suffix('*').filter(|prefix| has_only_stars(prefix));
        // A star in `wide` takes a star in `narrow` as it would take any text.
        let is_comparable = has_only_stars(narrow) && (has_only_stars(wide) || !narrow.contains('*'));
        wide == narrow
            || prefix.is_some_and(|prefix| narrow.starts_with(prefix))
            || (is_comparable && glob.is_match(narrow))
    };
    globs.is_none_or(|globs| globs.iter().any(covers))
}
