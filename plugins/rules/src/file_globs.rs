//! The globs of a rule's `reads`, `writes` and `redirections`, which match the end of a path.

use wardpost_sdk::path::fold_case;
use wardpost_sdk::uri;

use crate::facts::CallFacts;
use crate::globs::{Glob, GlobList};
use crate::links::{Links, normalized};

/// One entry, such as `.env`, `.config/gh/` or `/etc/*.conf`.
#[derive(PartialEq, Eq)]
pub(crate) struct FileGlob {
    names: Vec<Glob>,
    /// It starts with a slash, and so matches from the root.
    is_absolute: bool,
    /// It ends with a slash, and so matches all inside the folder too.
    has_contents: bool,
}

impl FileGlob {
    pub(crate) fn new(written: &str) -> Result<Self, String> {
        let text = written.strip_prefix("**/").unwrap_or(written);
        let text = text.strip_suffix("**").filter(|folder| folder.ends_with('/')).unwrap_or(text);
        if text.starts_with('~') || text.split('/').any(|name| matches!(name, "." | ".." | "**")) {
            return Err(format!(
                "`{written}` has a `~`, `.`, `..` or inner `**`; write the end of a path, such as `.ssh/`, or an absolute one"
            ));
        }
        let names = names(text).map(Glob::new).collect();
        Ok(Self { names, is_absolute: text.starts_with('/'), has_contents: text.ends_with('/') })
    }

    fn matches(&self, path: &[Glob], is_absolute: bool) -> bool {
        let Some(last) = path.len().checked_sub(self.names.len()) else { return false };
        let first = if self.has_contents { 0 } else { last };
        let last = if self.is_absolute && is_absolute { 0 } else { last };
        // A shell's wildcard matches no dot at the start of a name.
        let fits = |(ours, theirs): (&Glob, &Glob)| {
            !(ours.starts_with_dot() && theirs.starts_with_wildcard()) && ours.overlaps(theirs)
        };
        (is_absolute || !self.is_absolute)
            && (first..=last).any(|start| self.names.iter().zip(path.iter().skip(start)).all(fits))
    }
}

fn names(path: &str) -> impl Iterator<Item = &str> {
    path.split('/').filter(|name| !name.is_empty())
}

/// A file that a call names, under each name that it has.
pub(crate) struct NamedFile {
    paths: Vec<String>,
    is_glob: bool,
    /// Whether it is relative to a folder that is not known.
    is_unplaced: bool,
    /// Whether the host could not tell where its links lead.
    pub(crate) has_unknown_links: bool,
}

impl NamedFile {
    /// Without its links, which cost a lookup for each name.
    pub(crate) fn as_written(text: &str, is_glob: bool, links: &Links, facts: &CallFacts) -> Self {
        let home = text
            .strip_prefix("~/")
            .and_then(|rest| Some(format!("{}/{rest}", facts.call.home_folder()?.as_str())));
        let text = home.as_deref().unwrap_or(text);
        let mut paths = Vec::new();
        if !text.starts_with(['/', '~']) {
            let folders = links.known_folder().map(|it| it.as_str()).into_iter();
            paths.extend(
                folders
                    .chain(links.starts().iter().map(String::as_str))
                    .map(|it| normalized(&format!("{it}/{text}"))),
            );
            paths.dedup();
        }
        let is_unplaced = paths.is_empty() && !text.starts_with('/');
        if paths.is_empty() {
            paths.push(normalized(text));
        }
        Self {
            paths,
            is_glob: is_glob && text.contains(['*', '?', '[']),
            is_unplaced,
            has_unknown_links: false,
        }
    }

    pub(crate) fn new(text: &str, is_glob: bool, links: &Links, facts: &CallFacts) -> Self {
        let mut file = Self::as_written(text, is_glob, links, facts);
        let others = uri::file_paths(text)
            .into_iter()
            .flatten()
            .chain((text.trim() != text).then(|| text.trim().into()));
        file.paths.extend(others.map(|path| normalized(&path)));
        let linked = links.linked(text);
        file.has_unknown_links = linked.is_none();
        file.paths.extend(linked.into_iter().flatten().map(|target| target.absolute));
        file
    }

    /// Whether one of its names may be in `list`, whose globs are in folded case.
    pub(crate) fn may_be_in(&self, list: &GlobList<FileGlob>) -> bool {
        (self.is_unplaced && list.included.iter().any(|glob| glob.is_absolute))
            || self.paths.iter().any(|path| self.is_listed(&fold_case(path), list))
    }

    /// Whether all of its names are in `list`.
    pub(crate) fn is_surely_in(&self, list: &GlobList<FileGlob>) -> bool {
        let stays = |path: &String| !path.starts_with("..");
        !self.is_glob
            && !self.has_unknown_links
            && self.paths.iter().all(|it| stays(it) && self.is_listed(it, list))
    }

    /// A wildcard in `path` may reach an entry, but earns no exception that is not spelt the same.
    fn is_listed(&self, path: &str, list: &GlobList<FileGlob>) -> bool {
        let is_in = |globs: &[FileGlob], compile: fn(&str) -> Glob| {
            let names = Vec::from_iter(names(path).map(compile));
            globs.iter().any(|glob| glob.matches(&names, path.starts_with('/')))
        };
        is_in(&list.included, if self.is_glob { Glob::new } else { Glob::literal })
            && !is_in(&list.excepted, Glob::literal)
    }
}
