//! Finds the rules that can never decide, because other rules always do. It misses some, and does not guess.

use globset::GlobMatcher;
use wardpost_sdk::{Action, Setup};

use crate::rule::{OPERATIONS, Rule};

pub(crate) fn warn(rules: &[Rule], setup: &mut Setup) {
    for (index, rule) in rules.iter().enumerate() {
        let (name, (above, below)) = (&rule.verdict.grounds.rule, rules.split_at(index));
        let ending = above.iter().filter(|other| other.verdict.action != Action::Hold);
        let denying = below
            .iter()
            .take_while(|other| matches!(other.verdict.action, Action::Hold | Action::Deny))
            .filter(|other| other.verdict.action == Action::Deny && rule.verdict.action == Action::Hold);
        let message = if let Some(winners) = covering(rule, ending) {
            format!(
                "rule `{name}` never applies, because an earlier rule always wins: `{winners}`; move it up"
            )
        } else if let Some(winners) = covering(rule, denying) {
            format!(
                "rule `{name}` never asks anyone, because a later rule denies the same calls: `{winners}`; to let \
                 approved calls run, put an `allow` for them between the two"
            )
        } else {
            continue;
        };
        setup.setting_warnings.push((format!("/rule/{index}/name"), message));
    }
}

/// The names of those `others` that together apply to every call that `rule` applies to, if they do.
fn covering<'a>(rule: &Rule, others: impl Iterator<Item = &'a Rule>) -> Option<String> {
    let others: Vec<&Rule> = others.filter(|other| asks_no_more(other, rule)).collect();
    let operations = OPERATIONS.into_iter().filter(|operation| has_operation(rule, operation));
    let mut names = Vec::new();
    for operation in operations {
        for tool in spellings(rule.tools.as_deref()) {
            for agent in spellings(rule.agents.as_deref()) {
                let winner = others.iter().find(|other| {
                    has_operation(other, operation)
                        && globs_cover(other.tools.as_deref(), tool)
                        && globs_cover(other.agents.as_deref(), agent)
                })?;
                let name = winner.verdict.grounds.rule.as_str();
                if !names.contains(&name) {
                    names.push(name);
                }
            }
        }
    }
    Some(names.join("`, `"))
}

/// Whether the limit, labels and arguments of `wide` are satisfied whenever those of `narrow` are.
fn asks_no_more(wide: &Rule, narrow: &Rule) -> bool {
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
