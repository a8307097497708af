//! Tests a rule's `matches` on a string and, where that is a path or a command, on the other names of its files.

use regex::Regex;
use wardpost_sdk::heuristics::{is_command, is_path_field};
use wardpost_sdk::packed::LeafRef;

use crate::facts::CallFacts;
use crate::links::{LinkTarget, Links, MAX_COMMAND_PATHS, has_parent_step, normalized};

/// One pattern as it is applied to one call.
pub(crate) struct PatternCheck<'a> {
    pattern: &'a Regex,
    facts: &'a CallFacts<'a>,
    links: &'a Links<'a>,
}

impl<'a> PatternCheck<'a> {
    pub(crate) fn new(pattern: &'a Regex, links: &'a Links<'a>, facts: &'a CallFacts<'a>) -> Self {
        Self { pattern, facts, links }
    }

    /// For an `allow`: the string matches, and no `..` or link takes it to a name that does not.
    pub(crate) fn all_match(&self, leaf: LeafRef) -> bool {
        let (text, pattern) = (leaf.text, self.pattern);
        let stays = || {
            (!has_parent_step(text) || pattern.is_match(&normalized(text)))
                && self
                    .links
                    .linked(text)
                    .is_some_and(|all| all.iter().all(|it| pattern.is_match(it.as_written())))
        };
        pattern.is_match(text) && (!self.is_path(leaf) || stays())
    }

    /// For any other action: the string matches, or another name of a file that it names may.
    pub(crate) fn any_matches(&self, leaf: LeafRef) -> bool {
        if self.pattern.is_match(leaf.text) {
            return true;
        }
        if is_command(self.facts.operation(), leaf.path) && !is_path_field(leaf.path) {
            // A word that matches alone has been tested where it stands, and there it did not.
            let is_settled = |path: &str| self.pattern.is_match(path) && leaf.text.contains(path);
            let script = self.facts.script(leaf.text);
            let mut paths = script.paths(leaf.text).take(MAX_COMMAND_PATHS);
            return paths.any(|it| !is_settled(&it.path) && self.alias_matches(&it.path) == Some(true));
        }
        self.is_path(leaf) && self.alias_matches(leaf.text) != Some(false)
    }

    fn is_path(&self, leaf: LeafRef) -> bool {
        let name = leaf.escaped_keys().find(|key| key.parse::<usize>().is_err()).unwrap_or_default();
        let is_one_absolute_path = leaf.text.starts_with(['/', '~']) && !leaf.text.contains('\n');
        self.links.base.is_some() || is_one_absolute_path || is_path_field(name)
    }

    /// `None` if the host cannot tell where `path` leads.
    fn alias_matches(&self, path: &str) -> Option<bool> {
        let pattern = self.pattern;
        // A pattern such as `curl` or `^/` is about what the agent writes, and not about the folders above that.
        let spans_folders = pattern.as_str().contains('/') && !pattern.is_match("/");
        let folder = self.links.known_folder().filter(|_| spans_folders && !path.starts_with(['/', '~']));
        let folders = folder.into_iter().flat_map(|folder| {
            [folder.as_str()].into_iter().chain(self.links.starts().iter().map(String::as_str))
        });
        let joined = folders.map(|folder| normalized(&format!("{folder}/{path}")));
        if [normalized(path)].into_iter().chain(joined).any(|path| path != "." && pattern.is_match(&path)) {
            return Some(true);
        }
        let matches = |it: &LinkTarget| {
            pattern.is_match(it.as_written()) || (spans_folders && pattern.is_match(&it.absolute))
        };
        Some(self.links.linked(path)?.iter().any(matches))
    }
}
