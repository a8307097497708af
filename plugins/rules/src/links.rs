//! The other names that a path has: from the folder that it starts in, and through symbolic links.

use std::cell::OnceCell;

use wardpost_sdk::path::Folder;
use wardpost_sdk::uri;

use crate::facts::CallFacts;

/// More than a command that is written openly has. The rest, such as a long here-document, is tested only as text.
pub(crate) const MAX_COMMAND_PATHS: usize = 1024;

/// Resolves the paths of one call, for one rule.
pub(crate) struct Links<'a> {
    pub(crate) base: Option<&'a Folder>,
    facts: &'a CallFacts<'a>,
    /// The real folders that a relative path may start from, each ending in a slash.
    starts: OnceCell<Vec<String>>,
}

/// Where a symbolic link takes a path.
pub(crate) struct LinkTarget {
    pub(crate) absolute: String,
    /// The same from the folder that a relative path started in, if it is still inside that.
    relative: Option<String>,
}

impl LinkTarget {
    /// In the form that the agent used, which is the one that the pattern was written for.
    pub(crate) fn as_written(&self) -> &str {
        self.relative.as_deref().unwrap_or(&self.absolute)
    }
}

impl<'a> Links<'a> {
    pub(crate) fn new(base: Option<&'a Folder>, facts: &'a CallFacts<'a>) -> Self {
        Self { base, facts, starts: OnceCell::new() }
    }

    pub(crate) fn known_folder(&self) -> Option<&Folder> {
        self.facts.working_folder().or(self.base)
    }

    pub(crate) fn starts(&self) -> &[String] {
        let call = self.facts.call;
        self.starts.get_or_init(|| {
            let folders =
                self.known_folder().map_or_else(|| call.server_folders(), |folder| vec![folder.clone()]);
            let real = folders.iter().filter_map(|folder| folder.through_links(call).pop());
            real.map(|folder| format!("{}/", folder.as_str().trim_end_matches('/'))).collect()
        })
    }

    /// Every name that links give to `text`, however a server reads it. `None` if the host cannot tell.
    pub(crate) fn linked(&self, text: &str) -> Option<Vec<LinkTarget>> {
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

pub(crate) fn has_parent_step(path: &str) -> bool {
    path.split('/').any(|name| name == "..")
}

/// `path` without `.`, doubled slashes, and each `..` that undoes a name. A relative path stays relative.
pub(crate) fn normalized(path: &str) -> String {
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
