//! A rule's `path_under` and `path_outside`.

use std::cell::OnceCell;

use wardpost_sdk::heuristics::{is_command, is_path_field, is_recursive};
use wardpost_sdk::path::{Folder, Location};
use wardpost_sdk::{Leaf, Rejection, shell};

use crate::facts::Facts;
use crate::settings::{Place, RuleSettings};

pub(crate) struct Folders {
    under: Option<Vec<Folder>>,
    outside: Option<Vec<Folder>>,
}

/// [`Folders`] as they are applied to one call.
pub(crate) struct FolderCheck<'a> {
    written: &'a Folders,
    /// The same with every path that their links lead to. Links change, so this is found anew for each call.
    linked: OnceCell<Folders>,
    base: Option<&'a Folder>,
    permits: bool,
    facts: &'a Facts<'a>,
}

pub(crate) fn folder(path: &str, base: Option<&Folder>) -> Result<Folder, String> {
    Folder::new(path, base).ok_or_else(|| {
        format!("`{path}` does not name one place; write an absolute path with forward slashes and no `~`")
    })
}

impl Folders {
    /// `None` if the rule has neither key.
    pub(crate) fn new(
        rule: &RuleSettings,
        place: Place,
        base: Option<&Folder>,
    ) -> Result<Option<Self>, Rejection> {
        let list = |key, paths| place.list(key, paths, |path| folder(path, base));
        let under = list("path_under", rule.path_under.as_deref())?;
        let outside = list("path_outside", rule.path_outside.as_deref())?;
        Ok((under.is_some() || outside.is_some()).then_some(Self { under, outside }))
    }

    pub(crate) fn for_call<'a>(
        &'a self,
        base: Option<&'a Folder>,
        permits: bool,
        facts: &'a Facts<'a>,
    ) -> FolderCheck<'a> {
        FolderCheck { written: self, linked: OnceCell::new(), base, permits, facts }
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
    pub(crate) fn hold_for(&self, leaf: &Leaf) -> bool {
        let (tool, operation) = (self.facts.tool(), self.facts.operation());
        if !is_command(operation, &leaf.path) || is_path_field(&leaf.path) {
            return self.hold_for_path(&leaf.text, is_recursive(tool, operation, &leaf.path));
        }
        // Only a hook's call is sure to be a shell's. Any other text may as well be one path.
        let whole = self.facts.working_folder().is_none().then(|| self.hold_for_path(&leaf.text, false));
        let words = shell::paths(&leaf.text).map(|it| self.hold_for_path(&it.path, it.recursive));
        let mut outcomes = whole.into_iter().chain(words);
        if self.permits { outcomes.all(|holds| holds) } else { outcomes.any(|holds| holds) }
    }

    fn hold_for_path(&self, path: &str, recursive: bool) -> bool {
        let call = self.facts.call;
        let follow = |folders: &Option<Vec<Folder>>| -> Option<Vec<Folder>> {
            Some(folders.as_ref()?.iter().flat_map(|folder| folder.through_links(call)).collect())
        };
        let Folders { under, outside } = self.linked.get_or_init(|| Folders {
            under: follow(&self.written.under),
            outside: follow(&self.written.outside),
        });
        let location = Location::through_links(path, self.facts.working_folder().or(self.base), call);
        let is_under = |folders: &[Folder], surely: bool| match surely {
            true => location.is_surely_under(folders),
            false => location.may_be_under(folders) || (recursive && location.may_be_above(folders)),
        };
        under.as_ref().is_none_or(|folders| is_under(folders, self.permits))
            && outside.as_ref().is_none_or(|folders| !is_under(folders, !self.permits))
    }
}
