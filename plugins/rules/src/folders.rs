//! A rule's `path_under` and `path_outside`.

use std::cell::OnceCell;

use wardpost_sdk::Rejection;
use wardpost_sdk::heuristics::{is_command, is_path_field, is_recursive};
use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::path::{Folder, Location};
use wardpost_shell::Operand;

use crate::facts::CallFacts;
use crate::settings::{RuleIndex, RuleSettings};

/// The folders that a path must be under, and those that it must be outside.
pub(crate) struct FolderCondition {
    under: Option<Vec<Folder>>,
    outside: Option<Vec<Folder>>,
}

/// [`FolderCondition`] as they are applied to one call.
pub(crate) struct FolderCheck<'a> {
    written: &'a FolderCondition,
    /// The same with every path that their links lead to. Links change, so this is found anew for each call.
    linked: OnceCell<FolderCondition>,
    base: Option<&'a Folder>,
    is_allow_rule: bool,
    facts: &'a CallFacts<'a>,
}

pub(crate) fn folder(path: &str, base: Option<&Folder>) -> Result<Folder, String> {
    Folder::new(path, base).ok_or_else(|| {
        format!("`{path}` does not name one place; write an absolute path with forward slashes and no `~`")
    })
}

impl FolderCondition {
    /// `None` if the rule has neither key.
    pub(crate) fn new(
        rule: &RuleSettings,
        rule_index: RuleIndex,
        base: Option<&Folder>,
    ) -> Result<Option<Self>, Rejection> {
        let list = |key, paths| rule_index.list(key, paths, |path| folder(path, base));
        let under = list("path_under", rule.path_under.as_deref())?;
        let outside = list("path_outside", rule.path_outside.as_deref())?;
        Ok((under.is_some() || outside.is_some()).then_some(Self { under, outside }))
    }

    pub(crate) fn for_call<'a>(
        &'a self,
        base: Option<&'a Folder>,
        is_allow_rule: bool,
        facts: &'a CallFacts<'a>,
    ) -> FolderCheck<'a> {
        FolderCheck { written: self, linked: OnceCell::new(), base, is_allow_rule, facts }
    }

    /// Whether these conditions hold for every path that the `other` ones hold for.
    pub(crate) fn covers(&self, other: &Self) -> bool {
        let are_inside = |inner: &[Folder], outer: &[Folder]| {
            inner.iter().all(|inner| outer.iter().any(|outer| outer.contains(inner)))
        };
        self.under.iter().all(|ours| other.under.as_ref().is_some_and(|theirs| are_inside(theirs, ours)))
            && self
                .outside
                .iter()
                .all(|ours| other.outside.as_ref().is_some_and(|theirs| are_inside(ours, theirs)))
    }
}

impl FolderCheck<'_> {
    pub(crate) fn is_met_by(&self, leaf: LeafRef) -> bool {
        let (tool, operation) = (self.facts.tool(), self.facts.operation());
        if !is_command(operation, leaf.path) || is_path_field(leaf.path) {
            return self.is_met_by_path(leaf.text, is_recursive(tool, operation, leaf.path));
        }
        // Only a hook's call is sure to be a shell's. Any other text may as well be one path.
        let whole = self.facts.working_folder().is_none().then(|| self.is_met_by_path(leaf.text, false));
        let script = self.facts.script(leaf.text);
        let words = script.paths(leaf.text).filter_map(|word| self.is_met_by_word(&word));
        let mut outcomes = whole.into_iter().chain(words);
        if self.is_allow_rule { outcomes.all(|holds| holds) } else { outcomes.any(|holds| holds) }
    }

    /// `None` if the word has no say. One that is only mentioned can show that a command reaches a forbidden folder,
    /// but not that it leaves a permitted one.
    fn is_met_by_word(&self, word: &Operand) -> Option<bool> {
        let in_home = word.path.strip_prefix('~').filter(|rest| rest.is_empty() || rest.starts_with('/'));
        let in_home =
            in_home.and_then(|rest| Some(format!("{}{rest}", self.facts.call.home_folder()?.as_str())));
        let path = in_home.as_deref().unwrap_or(&word.path);
        if !word.is_mention {
            return Some(self.is_met_by_path(path, word.recursive));
        }
        let FolderCondition { under, outside } = self.linked();
        let forbidden = if self.is_allow_rule { outside } else { under }.as_ref()?;
        let mut readings = [self.locate(path), Location::new(path, self.start())].into_iter();
        let location = readings.find(|location| location.readings().is_some())?;
        location.may_be_under(forbidden).then(|| self.is_met_at(&location, false))
    }

    fn is_met_by_path(&self, path: &str, recursive: bool) -> bool {
        self.is_met_at(&self.locate(path), recursive)
    }

    fn is_met_at(&self, location: &Location, recursive: bool) -> bool {
        let FolderCondition { under, outside } = self.linked();
        let is_under = |folders: &[Folder], surely: bool| match surely {
            true => location.is_surely_under(folders),
            false => location.may_be_under(folders) || (recursive && location.may_be_above(folders)),
        };
        under.as_ref().is_none_or(|folders| is_under(folders, self.is_allow_rule))
            && outside.as_ref().is_none_or(|folders| !is_under(folders, !self.is_allow_rule))
    }

    fn start(&self) -> Option<&Folder> {
        self.facts.working_folder().or(self.base)
    }

    fn locate(&self, path: &str) -> Location {
        // The rule's own folders are looked up first, so that a call's paths cannot use up the lookups.
        self.linked();
        Location::through_links(path, self.start(), self.facts.call)
    }

    fn linked(&self) -> &FolderCondition {
        let follow = |folders: &Option<Vec<Folder>>| -> Option<Vec<Folder>> {
            Some(folders.as_ref()?.iter().flat_map(|folder| folder.through_links(self.facts.call)).collect())
        };
        self.linked.get_or_init(|| FolderCondition {
            under: follow(&self.written.under),
            outside: follow(&self.written.outside),
        })
    }
}
