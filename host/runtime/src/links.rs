//! Follows the symbolic links in a path, which need not exist. Plugins and the host's own checks share this.

use std::borrow::Cow;
use std::collections::HashMap;
use std::ffi::{OsStr, OsString};
use std::fs;
use std::io::ErrorKind;
use std::path::{Component, Path, PathBuf};
use std::sync::Arc;

use parking_lot::Mutex;
use unicode_normalization::UnicodeNormalization;

/// The most lookups of one resolver. Each is a system call, and this many take some tens of milliseconds.
const MAX_LOOKUPS: usize = 16_384;

/// More than Linux follows in one path, which is 40.
const MAX_LINKS: usize = 64;

/// No file system has a longer name, even in characters of four bytes.
const NAME_BYTES: usize = 1024;

/// Each link copies the rest of its path. This is sixteen times what the system opens.
const REST_BYTES: usize = 64 << 10;

/// What the file system had at each path that was looked up for one evaluation. The host's check and every plugin share
/// it, so a call costs one system call for each name. Links change, so it must not outlive that evaluation.
#[derive(Clone, Default)]
pub struct LinkCache(Arc<Mutex<HashMap<OsString, Entry>>>);

/// Resolves symbolic links through a [`LinkCache`], with a limit of its own on the system calls that it makes.
pub struct LinkResolver {
    cache: LinkCache,
    lookups: usize,
    was_uncertain: bool,
}

/// The result of resolving one path.
#[derive(Debug, Default)]
pub struct Resolution {
    /// What the path turns into as each link is followed, the real path last. Empty if it has no link.
    pub paths: Vec<PathBuf>,
    /// Whether it may lead elsewhere too: there were too many links or names, or one that differs from process to
    /// process.
    pub is_uncertain: bool,
}

/// What is at one path.
#[derive(Clone)]
enum Entry {
    Link(PathBuf),
    Other,
    /// Nothing, or something in a folder that this user may not enter.
    Missing,
    Unknown,
}

impl LinkCache {
    /// A resolver that has made no lookups yet.
    pub fn resolver(&self) -> LinkResolver {
        LinkResolver { cache: self.clone(), lookups: 0, was_uncertain: false }
    }
}

impl LinkResolver {
    /// Follows the absolute `path` as the system would. A `..` after a missing name undoes it, as in `realpath -m`.
    pub fn follow(&mut self, path: &Path) -> Resolution {
        let resolution = self.walk(path);
        self.was_uncertain |= resolution.is_uncertain;
        resolution
    }

    /// Whether any path so far may lead elsewhere than was found.
    pub fn was_uncertain(&self) -> bool {
        self.was_uncertain
    }

    fn walk(&mut self, path: &Path) -> Resolution {
        let (mut resolution, mut links) = (Resolution::default(), 0);
        let (mut missing_depth, mut is_own_process) = (0_usize, false);
        let (mut real, mut rest) = (PathBuf::with_capacity(path.as_os_str().len()), Cow::Borrowed(path));
        real.push("/");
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
                        real.push("/");
                        continue;
                    }
                    Component::CurDir | Component::Prefix(_) => continue,
                };
                let (name, entry) = if missing_depth > 0 {
                    (Cow::Borrowed(name), Entry::Missing)
                } else {
                    self.find(&mut real, name)
                };
                let after = components.as_path();
                let is_in_own_process =
                    is_own_process && real.starts_with("/proc") && real != Path::new("/proc");
                let is_standard_stream =
                    || real.ends_with("fd") && ["0", "1", "2"].iter().any(|it| &*name == *it);
                match entry {
                    Entry::Link(_)
                        if is_in_own_process && after.as_os_str().is_empty() && is_standard_stream() => {}
                    Entry::Link(target) if links < MAX_LINKS && after.as_os_str().len() <= REST_BYTES => {
                        // `/proc/self/cwd` and its like lead a server somewhere else than they lead us.
                        resolution.is_uncertain |= is_in_own_process;
                        is_own_process |= real == Path::new("/proc");
                        links += 1;
                        let next = if after.as_os_str().is_empty() { target } else { target.join(after) };
                        resolution.paths.extend(plain_join(&real, &next));
                        rest = Cow::Owned(next);
                        continue 'path;
                    }
                    Entry::Link(_) | Entry::Unknown => {
                        resolution.is_uncertain = true;
                        return resolution;
                    }
                    Entry::Missing => missing_depth += 1,
                    Entry::Other => {}
                }
                real.push(name);
            }
            break;
        }
        if links > 0 && resolution.paths.last() != Some(&real) {
            resolution.paths.push(real);
        }
        resolution
    }

    /// The entry `name` of `folder`. Some servers take a name that is missing for the same with its accents
    /// composed in another way, so that is tried too.
    fn find<'a>(&mut self, folder: &mut PathBuf, name: &'a OsStr) -> (Cow<'a, OsStr>, Entry) {
        if name.len() > NAME_BYTES {
            return (name.into(), Entry::Missing);
        }
        let text = name.to_str().filter(|text| !text.is_ascii());
        let variants =
            text.into_iter().flat_map(|text| [text.nfc().collect::<String>(), text.nfd().collect()]);
        [Cow::Borrowed(name)]
            .into_iter()
            .chain(variants.map(|variant| Cow::Owned(variant.into())))
            .map(|name| {
                folder.push(&name);
                let entry = self.look_up(folder);
                folder.pop();
                (name, entry)
            })
            .find(|(_, entry)| !matches!(entry, Entry::Missing))
            .unwrap_or_else(|| (name.into(), Entry::Missing))
    }

    fn look_up(&mut self, path: &Path) -> Entry {
        let mut entries = self.cache.0.lock();
        if let Some(entry) = entries.get(path.as_os_str()) {
            return entry.clone();
        }
        if self.lookups >= MAX_LOOKUPS {
            return Entry::Unknown;
        }
        self.lookups += 1;
        entries.entry(path.into()).or_insert(read_entry(path)).clone()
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

#[cfg(test)]
mod tests {
    use std::os::unix::fs::symlink;

    use super::*;

    #[test]
    fn resolvers_share_what_they_find_and_not_their_limits() {
        let folder = tempfile::tempdir().unwrap();
        let (root, cache) = (folder.path().canonicalize().unwrap(), LinkCache::default());
        symlink("real", root.join("link")).unwrap();
        let mut first = cache.resolver();
        assert_eq!(first.follow(&root.join("link")).paths, [root.join("real")]);
        (0..MAX_LOOKUPS).for_each(|name| drop(first.follow(&root.join(name.to_string()))));
        assert!(first.was_uncertain());

        fs::remove_file(root.join("link")).unwrap();
        let mut second = cache.resolver();
        assert_eq!(second.follow(&root.join("link")).paths, [root.join("real")]);
        assert!(!second.follow(&root.join("other")).is_uncertain);
        assert!(LinkCache::default().resolver().follow(&root.join("link")).paths.is_empty());
    }
}
