//! A rule's conditions on the strings in a call's arguments.

use regex::Regex;
use wardpost_sdk::path::{Folder, Location, fold_case};
use wardpost_sdk::{Action, Leaf, Rejection};

use crate::settings::{Place, RuleSettings};

pub(crate) struct Strings {
    /// Case-folded, because some servers read `Path` as `path`.
    names: Option<Vec<String>>,
    pattern: Option<Regex>,
    base: Option<Folder>,
    under: Option<Vec<Folder>>,
    outside: Option<Vec<Folder>>,
    /// Doubt counts against the call: an `allow` needs certainty, and any other action only a possibility.
    permits: bool,
}

impl Strings {
    /// `None` if the rule does not look at arguments.
    pub(crate) fn new(rule: &RuleSettings, place: Place) -> Result<Option<Self>, Rejection> {
        let has_paths = rule.path_under.is_some() || rule.path_outside.is_some();
        if rule.base.is_some() && !has_paths {
            let fault =
                "`base` only resolves relative paths; add `path_under` or `path_outside`, or remove it";
            return Err(place.reject("base", fault));
        }
        if rule.matches.is_none() && !has_paths {
            let fault = "`args` only says where to look; add `matches`, `path_under` or `path_outside`";
            return if rule.args.is_some() { Err(place.reject("args", fault)) } else { Ok(None) };
        }

        let pattern = rule.matches.as_deref().map(Regex::new).transpose();
        let base = rule.base.as_deref().map(|base| folder(base, None)).transpose();
        let base = base.map_err(|fault| place.reject("base", fault))?;
        let folders = |key, paths| place.list(key, paths, |path| folder(path, base.as_ref()));
        Ok(Some(Self {
            names: place.list("args", rule.args.as_deref(), |name| Ok(fold_case(name)))?,
            pattern: pattern.map_err(|error| place.reject("matches", regex_fault(&error)))?,
            under: folders("path_under", rule.path_under.as_deref())?,
            outside: folders("path_outside", rule.path_outside.as_deref())?,
            base,
            permits: rule.action == Action::Allow,
        }))
    }

    pub(crate) fn hold_for(&self, leaves: &[Leaf]) -> bool {
        let mut chosen = leaves.iter().filter(|leaf| self.is_chosen(leaf)).peekable();
        if self.permits {
            chosen.peek().is_some() && chosen.all(|leaf| self.matches(&leaf.text))
        } else {
            chosen.any(|leaf| self.matches(&leaf.text))
        }
    }

    fn is_chosen(&self, leaf: &Leaf) -> bool {
        self.names.as_ref().is_none_or(|names| leaf.keys().any(|key| names.contains(&fold_case(&key))))
    }

    fn matches(&self, text: &str) -> bool {
        self.pattern.as_ref().is_none_or(|pattern| pattern.is_match(text)) && self.matches_as_path(text)
    }

    fn matches_as_path(&self, text: &str) -> bool {
        if self.under.is_none() && self.outside.is_none() {
            return true;
        }
        let location = Location::new(text, self.base.as_ref());
        let is_under = |folders: &[Folder], surely: bool| {
            if surely { location.is_surely_under(folders) } else { location.may_be_under(folders) }
        };
        self.under.as_ref().is_none_or(|folders| is_under(folders, self.permits))
            && self.outside.as_ref().is_none_or(|folders| !is_under(folders, !self.permits))
    }
}

fn folder(path: &str, base: Option<&Folder>) -> Result<Folder, String> {
    Folder::new(path, base).ok_or_else(|| {
        format!("`{path}` does not name one place; write an absolute path with forward slashes and no `~`")
    })
}

/// The library draws the pattern over several lines and ends with the cause. The host shows the line itself.
fn regex_fault(error: &regex::Error) -> String {
    let text = error.to_string();
    let cause = text.lines().last().unwrap_or_default().trim_start_matches("error: ");
    format!("`matches` is not a valid regex: {cause}; a `\\` before punctuation makes it literal")
}
