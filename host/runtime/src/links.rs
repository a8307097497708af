//! Follows the symbolic links in a path, which need not exist. Plugins and the host's own checks share this.

use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};

use unicode_normalization::UnicodeNormalization;

/// Each is a system call, and this many take some tens of milliseconds. A call names far fewer files.
const MAX_LOOKUPS: usize = 16_384;

/// More than Linux follows in one path, which is 40.
const MAX_LINKS: usize = 64;

/// No file system has a longer name, even in characters of four bytes.
const NAME_BYTES: usize = 1024;

/// Each link copies the rest of its path. This is sixteen times what the system opens.
const REST_BYTES: usize = 64 << 10;

/// Looks at the file system for one judgement, and at each name only once.
#[derive(Default)]
pub struct Links {
    entries: HashMap<PathBuf, Entry>,
    was_uncertain: bool,
}

/// Where a path leads.
#[derive(Debug, Default)]
pub struct Followed {
    /// What it turns into as each link is followed, the real path last. Empty if it has no link.
    pub paths: Vec<PathBuf>,
    /// It may lead elsewhere too: there were too many links or names, or one that differs from process to process.
    pub is_uncertain: bool,
}

#[derive(Clone)]
enum Entry {
    Link(PathBuf),
    Other,
    /// Or in a folder that this user may not enter.
    Missing,
    Unknown,
}

impl Links {
    /// Follows the absolute `path` as the system would. A `..` after a missing name undoes it, as in `realpath -m`.
    pub fn follow(&mut self, path: &Path) -> Followed {
        let followed = self.walk(path);
        self.was_uncertain |= followed.is_uncertain;
        followed
    }

    /// Whether any path so far may lead elsewhere than was found.
    pub fn was_uncertain(&self) -> bool {
        self.was_uncertain
    }

    fn walk(&mut self, path: &Path) -> Followed {
        let (mut followed, mut links) = (Followed::default(), 0);
        let (mut real, mut missing_depth, mut is_own_process) = (PathBuf::from("/"), 0_usize, false);
        let mut rest = path.to_owned();
        'path: loop {
            let mut components = rest.components();
            while let Some(component) = components.next() {
                let name = match component {
                    Component::Normal(name) => name,
                    Component::ParentDir => {
                        real.pop();
                        missing_depth = missing_depth.saturating_sub(1);
                        continue;
                    }
                    Component::RootDir => {
                        real = PathBuf::from("/");
                        continue;
                    }
                    Component::CurDir | Component::Prefix(_) => continue,
                };
                let (name, entry) = if missing_depth > 0 {
                    (name.to_owned(), Entry::Missing)
                } else {
                    self.find(&real, name)
                };
                let after = components.as_path();
                let is_in_own_process =
                    is_own_process && real.starts_with("/proc") && real != Path::new("/proc");
                let is_standard_stream =
                    || real.ends_with("fd") && ["0", "1", "2"].iter().any(|it| name == *it);
                match entry {
                    Entry::Link(_)
                        if is_in_own_process && after.as_os_str().is_empty() && is_standard_stream() => {}
                    Entry::Link(target) if links < MAX_LINKS && after.as_os_str().len() <= REST_BYTES => {
                        // `/proc/self/cwd` and its like lead a server somewhere else than they lead us.
                        followed.is_uncertain |= is_in_own_process;
                        is_own_process |= real == Path::new("/proc");
                        links += 1;
                        let next = if after.as_os_str().is_empty() { target } else { target.join(after) };
                        followed.paths.extend(plain_join(&real, &next));
                        rest = next;
                        continue 'path;
                    }
                    Entry::Link(_) | Entry::Unknown => {
                        followed.is_uncertain = true;
                        return followed;
                    }
                    Entry::Missing => missing_depth += 1,
                    Entry::Other => {}
                }
                real.push(name);
            }
            break;
        }
        if links > 0 && followed.paths.last() != Some(&real) {
            followed.paths.push(real);
        }
        followed
    }

    /// The entry `name` of `folder`. Some servers take a name that is missing for the same with its accents
    /// composed in another way, so that is tried too.
    fn find(&mut self, folder: &Path, name: &OsStr) -> (OsString, Entry) {
        if name.len() > NAME_BYTES {
            return (name.to_owned(), Entry::Missing);
        }
        let text = name.to_str().filter(|text| !text.is_ascii());
        let twins = text.into_iter().flat_map(|text| [text.nfc().collect::<String>(), text.nfd().collect()]);
        [name.to_owned()]
            .into_iter()
            .chain(twins.map(OsString::from))
            .map(|name| {
                let entry = self.look_up(folder.join(&name));
                (name, entry)
            })
            .find(|(_, entry)| !matches!(entry, Entry::Missing))
            .unwrap_or_else(|| (name.to_owned(), Entry::Missing))
    }

    fn look_up(&mut self, path: PathBuf) -> Entry {
        if self.entries.len() >= MAX_LOOKUPS {
            return Entry::Unknown;
        }
        self.entries.entry(path).or_insert_with_key(|path| read_entry(path)).clone()
    }
}

fn read_entry(path: &Path) -> Entry {
    let error = match fs::read_link(path) {
        Ok(target) => return Entry::Link(target),
        Err(error) => error,
    };
    match error.kind() {
        ErrorKind::InvalidInput => Entry::Other,
        ErrorKind::NotFound | ErrorKind::NotADirectory | ErrorKind::PermissionDenied => Entry::Missing,
        // Links can take the system deeper than a path that is written out may go. If it is the name that is too
        // long, there is no such file.
        ErrorKind::InvalidFilename if path.file_name().is_some_and(|name| name.len() > 255) => Entry::Missing,
        _ => Entry::Unknown,
    }
}

/// `path` from the real `folder`, unless it has a `..` whose meaning a link could change.
fn plain_join(folder: &Path, path: &Path) -> Option<PathBuf> {
    let (mut joined, mut has_name) = (folder.to_owned(), false);
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if has_name => return None,
            Component::ParentDir => drop(joined.pop()),
            other => {
                has_name = true;
                joined.push(other);
            }
        }
    }
    Some(joined)
}
