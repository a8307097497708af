//! A rule's conditions on the values in a call's arguments.

use regex::Regex;
use wardpost_sdk::argument_names::ArgumentNames;
use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::path::Folder;
use wardpost_sdk::scalars::plain_number;
use wardpost_sdk::{Action, Rejection};

use crate::aliases::PatternCheck;
use crate::commands::CommandCondition;
use crate::facts::CallFacts;
use crate::folders::{FolderCondition, folder};
use crate::links::Links;
use crate::settings::{RuleIndex, RuleSettings};

/// A rule's `args`, and the keys that test those arguments, compiled.
pub(crate) struct ArgumentCondition {
    names: Option<ArgumentNames>,
    pattern: Option<Regex>,
    base: Option<Folder>,
    folders: Option<FolderCondition>,
    commands: Option<CommandCondition>,
    /// Whether the action is `allow`, which needs a certain match. For any other action a possible match is enough.
    is_allow_rule: bool,
}

impl ArgumentCondition {
    /// `None` if the rule does not look at arguments.
    pub(crate) fn new(rule: &RuleSettings, rule_index: RuleIndex) -> Result<Option<Self>, Rejection> {
        let commands = CommandCondition::new(rule, rule_index)?;
        let has_folders = rule.path_under.is_some() || rule.path_outside.is_some();
        if rule.matches.is_none() && !has_folders && commands.is_none() {
            let fix = "add `path_under`, `path_outside` or `matches`, or remove it";
            if rule.base.is_some() {
                return Err(rule_index.reject("base", format!("`base` only resolves relative paths; {fix}")));
            }
            let fault = "`args` only says where to look; add `matches`, `path_under` or `path_outside`";
            return if rule.args.is_some() { Err(rule_index.reject("args", fault)) } else { Ok(None) };
        }

        let base = rule.base.as_deref().map(|base| folder(base, None)).transpose();
        let base = base.map_err(|fault| rule_index.reject("base", fault))?;
        Ok(Some(Self {
            names: rule_index
                .list("args", rule.args.as_deref(), |name| Ok(name.to_owned()))?
                .as_deref()
                .map(ArgumentNames::new),
            pattern: rule_index.pattern(rule.matches.as_deref())?,
            folders: FolderCondition::new(rule, rule_index, base.as_ref())?,
            commands,
            base,
            is_allow_rule: rule.action == Action::Allow,
        }))
    }

    pub(crate) fn is_met_by(&self, facts: &CallFacts) -> bool {
        let base = self.base.as_ref();
        let links = Links::new(base, facts);
        let aliases = self.pattern.as_ref().map(|pattern| PatternCheck::new(pattern, &links, facts));
        let folders = self.folders.as_ref().map(|folders| folders.for_call(base, self.is_allow_rule, facts));
        let is_placed = |leaf: LeafRef| folders.as_ref().is_none_or(|folders| folders.is_met_by(leaf));

        let strings = facts.strings().filter_map(|leaf| {
            let matches = |aliases: &PatternCheck| {
                if self.is_allow_rule { aliases.all_match(leaf) } else { aliases.any_matches(leaf) }
            };
            if self.names.as_ref().is_some_and(|names| !names.covers(leaf)) {
                return None;
            }
            let is_command_met = match &self.commands {
                Some(commands) => commands.is_met_by(leaf, self.names.is_some(), &links, facts)?,
                None => true,
            };
            Some(is_command_met && aliases.as_ref().is_none_or(matches) && is_placed(leaf))
        });
        let scalars = std::iter::once_with(|| self.chosen_scalars(facts)).flatten().map(|written| {
            self.matches_scalar(written) && (folders.is_none() || is_placed(LeafRef::at_root(written)))
        });
        let mut outcomes = strings.chain(scalars).peekable();
        if self.is_allow_rule {
            outcomes.peek().is_some() && outcomes.all(|holds| holds)
        } else {
            outcomes.any(|holds| holds)
        }
    }

    /// A number is taken for a path only where `args` says that it is one.
    fn chosen_scalars<'a>(&self, facts: &'a CallFacts) -> Vec<&'a str> {
        match (&self.names, &self.folders) {
            _ if self.commands.is_some() => Vec::new(),
            (Some(names), _) => facts.scalars().under(|key| names.contains(key)),
            (None, None) => facts.scalars().all().collect(),
            (None, Some(_)) => Vec::new(),
        }
    }

    /// A number matches by its value, or as it was written. An exponent hides the value, so it earns no `allow`.
    fn matches_scalar(&self, written: &str) -> bool {
        let Some(pattern) = &self.pattern else { return true };
        let Some(plain) = plain_number(written) else { return pattern.is_match(written) };
        pattern.is_match(&plain)
            || (pattern.is_match(written) && !(self.is_allow_rule && written.contains(['e', 'E'])))
    }

    /// Whether these conditions hold for every value that the `other` ones hold for.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let names = match (&self.names, &other.names) {
            (Some(ours), Some(theirs)) => {
                ours.is_superset(theirs) && (!self.is_allow_rule || theirs.is_superset(ours))
            }
            (None, Some(_)) => !self.is_allow_rule,
            (ours, None) => ours.is_none(),
        };
        let pattern = other.pattern.as_ref().map(Regex::as_str);
        names
            && self.base == other.base
            && (self.commands.is_none() || self.commands == other.commands)
            && self.pattern.as_ref().is_none_or(|ours| Some(ours.as_str()) == pattern)
            && self
                .folders
                .iter()
                .all(|ours| other.folders.as_ref().is_some_and(|theirs| ours.covers(theirs)))
    }
}
