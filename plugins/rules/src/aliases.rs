//! Tests a rule's `matches` on a string and, where that is a path or a command, on the other names of its files.

use std::cell::OnceCell;

use regex::Regex;
use wardpost_sdk::heuristics::{is_command, is_path_field};
use wardpost_sdk::packed::LeafRef;
use wardpost_sdk::path::Folder;
use wardpost_sdk::{shell, uri};

use crate::facts::CallFacts;

/// More than a command that is written openly has. The rest, such as a long here-document, is tested only as text.
const MAX_COMMAND_PATHS: usize = 1024;

/// One pattern as it is applied to one call.
pub(crate) struct PatternCheck<'a> {
    pattern: &'a Regex,
    base: Option<&'a Folder>,
    facts: &'a CallFacts<'a>,
    /// The real folders that a relative path may start from, each ending in a slash.
    starts: OnceCell<Vec<String>>,
}

/// Where a symbolic link takes a path.
struct LinkTarget {
    absolute: String,
    /// The same from the folder that a relative path started in, if it is still inside that.
    relative: Option<String>,
}

impl LinkTarget {
    /// In the form that the agent used, which is the one that the pattern was written for.
    fn as_written(&self) -> &str {
        self.relative.as_deref().unwrap_or(&self.absolute)
    }
}

impl<'a> PatternCheck<'a> {
    pub(crate) fn new(pattern: &'a Regex, base: Option<&'a Folder>, facts: &'a CallFacts<'a>) -> Self {
        Self { pattern, base, facts, starts: OnceCell::new() }
    }

    /// For an `allow`: the string matches, and no `..` or link takes it to a name that does not.
    pub(crate) fn all_match(&self, leaf: LeafRef) -> bool {
        let (text, pattern) = (leaf.text, self.pattern);
        let stays = || {
            (!has_parent_step(text) || pattern.is_match(&normalized(text)))
                && self.linked(text).is_some_and(|all| all.iter().all(|it| pattern.is_match(it.as_written())))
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
            let mut paths = shell::paths(leaf.text).take(MAX_COMMAND_PATHS);
            return paths.any(|it| !is_settled(&it.path) && self.alias_matches(&it.path) == Some(true));
        }
        self.is_path(leaf) && self.alias_matches(leaf.text) != Some(false)
    }

    fn is_path(&self, leaf: LeafRef) -> bool {
        let name = leaf.escaped_keys().find(|key| key.parse::<usize>().is_err()).unwrap_or_default();
        let is_one_absolute_path = leaf.text.starts_with(['/', '~']) && !leaf.text.contains('\n');
        self.base.is_some() || is_one_absolute_path || is_path_field(name)
    }

    /// `None` if the host cannot tell where `path` leads.
    fn alias_matches(&self, path: &str) -> Option<bool> {
        let pattern = self.pattern;
        // A pattern such as `curl` or `^/` is about what the agent writes, and not about the folders above that.
        let spans_folders = pattern.as_str().contains('/') && !pattern.is_match("/");
        let folder = self.known_folder().filter(|_| spans_folders && !path.starts_with(['/', '~']));
        let folders = folder
            .into_iter()
            .flat_map(|folder| [folder.as_str()].into_iter().chain(self.starts().iter().map(String::as_str)));
        let joined = folders.map(|folder| normalized(&format!("{folder}/{path}")));
        if [normalized(path)].into_iter().chain(joined).any(|path| path != "." && pattern.is_match(&path)) {
            return Some(true);
        }
        let matches = |it: &LinkTarget| {
            pattern.is_match(it.as_written()) || (spans_folders && pattern.is_match(&it.absolute))
        };
        Some(self.linked(path)?.iter().any(matches))
    }

    fn known_folder(&self) -> Option<&Folder> {
        self.facts.working_folder().or(self.base)
    }

    fn starts(&self) -> &[String] {
        let call = self.facts.call;
        self.starts.get_or_init(|| {
            let folders =
                self.known_folder().map_or_else(|| call.server_folders(), |folder| vec![folder.clone()]);
            let real = folders.iter().filter_map(|folder| folder.through_links(call).pop());
            real.map(|folder| format!("{}/", folder.as_str().trim_end_matches('/'))).collect()
        })
    }

    /// Every name that links give to `text`, however a server reads it. `None` if the host cannot tell.
    fn linked(&self, text: &str) -> Option<Vec<LinkTarget>> {
        let mut readings = vec![text.to_owned(), text.trim().to_owned()];
        readings.dedup();
        readings.extend(uri::file_paths(text).into_iter().flatten());
        let (mut found, root) = (Vec::new(), [String::new()]);
        for path in &readings {
            for start in if path.starts_with(['/', '~']) { &root } else { self.starts() } {
                let written = format!("{start}{path}");
                // Some servers drop `link/..` as text; the others leave it to the system.
                for path in has_parent_step(path).then(|| normalized(&written)).into_iter().chain([written]) {
                    found.extend(self.facts.call.follow_links(&path)?.into_iter().map(|absolute| {
                        let relative = absolute.strip_prefix(start.as_str()).map(str::to_owned);
                        LinkTarget { absolute, relative }
                    }));
                }
            }
        }
        Some(found)
    }
}

fn has_parent_step(path: &str) -> bool {
    path.split('/').any(|name| name == "..")
}

/// `path` without `.`, doubled slashes, and each `..` that undoes a name. A relative path stays relative.
fn normalized(path: &str) -> String {
    let (is_absolute, mut names) = (path.starts_with('/'), Vec::new());
    for name in path.split('/') {
        match name {
            "" | "." => {}
            ".." if is_absolute || names.last().is_some_and(|last| !matches!(*last, ".." | "~")) => {
                names.pop();
            }
            name => names.push(name),
        }
    }
    match (is_absolute, names.is_empty()) {
        (true, _) => format!("/{}", names.join("/")),
        (false, true) => ".".into(),
        (false, false) => names.join("/"),
    }
}
