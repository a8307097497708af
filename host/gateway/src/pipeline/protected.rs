//! Recognises arguments that name Wardpost's own files, so that an agent cannot rewrite its policy through a tool.

use std::borrow::Cow;
use std::path::{Component, Path, PathBuf};

use percent_encoding::percent_decode_str;
use wardpost_model::{Call, Leaf, Operation};

/// Nothing longer can be opened, even percent-encoded.
const PATH_BYTES: usize = 3 * 4096;

/// Following links costs system calls, so a call of a great many strings has only its first ones followed.
const LINKS_FOLLOWED: usize = 64;

/// In an argument whose name has one of these, even a bare word is a path.
const PATH_WORDS: [&str; 10] =
    ["path", "file", "dir", "folder", "source", "src", "dest", "dst", "target", "uri"];

/// A tool whose name has one of these acts on all that is inside a folder.
const WHOLESALE_WORDS: [&str; 6] = ["move", "rename", "copy", "delete", "rmdir", "link"];

/// Our files and folders. Paths are compared without regard to letter case, as some file systems do.
pub(crate) struct Protected {
    /// Each as it was configured and with its links resolved.
    places: Vec<Place>,
    /// Folders that a server may take a relative path to start from.
    bases: Vec<PathBuf>,
    home: Option<PathBuf>,
}

struct Place {
    path: PathBuf,
    folded: PathBuf,
}

/// `path` without `.` and `..`. A relative one loses any `..` that it starts with.
fn normal(path: &Path) -> PathBuf {
    let mut normal = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir => drop(normal.pop()),
            other => normal.push(other),
        }
    }
    normal
}

fn fold(path: &Path) -> PathBuf {
    normal(path).to_string_lossy().to_lowercase().into()
}

/// `path` with the links resolved in as much of it as exists.
fn resolved(path: &Path) -> Option<PathBuf> {
    let (existing, real) =
        path.ancestors().take(2).find_map(|part| Some((part, part.canonicalize().ok()?)))?;
    Some(real.join(path.strip_prefix(existing).ok()?))
}

impl Protected {
    pub(crate) fn new<'a>(bases: impl Iterator<Item = &'a Path>) -> Self {
        let mut bases: Vec<PathBuf> = bases.map(Path::to_owned).chain(std::env::current_dir()).collect();
        bases.sort();
        bases.dedup();
        Self { places: Vec::new(), bases, home: std::env::home_dir() }
    }

    /// Protects these files, and these folders with all that is in them.
    pub(crate) fn add<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        for path in
            paths.flat_map(|path| [Some(path.to_owned()), resolved(path)]).flatten().map(|path| normal(&path))
        {
            if self.places.iter().all(|place| place.path != path) {
                self.places.push(Place { folded: fold(&path), path });
            }
        }
    }

    /// One of our files or folders that is inside `folder`.
    pub(crate) fn first_inside(&self, folder: &Path) -> Option<&Path> {
        self.places
            .iter()
            .map(|place| place.path.as_path())
            .filter(|path| path.starts_with(folder))
            .min_by_key(|path| !path.exists())
    }

    /// The field of the first argument that names one of ours.
    pub(crate) fn named_in<'a>(&self, call: &'a Call) -> Option<&'a str> {
        let tool = call.tool.to_lowercase();
        let wholesale = call.operation == Operation::Delete
            || (call.operation != Operation::Read && WHOLESALE_WORDS.iter().any(|word| tool.contains(word)));
        let paths = call.arguments.leaves().filter_map(|leaf| Some((leaf.path, self.as_path(leaf)?)));
        let mut named = paths
            .enumerate()
            .filter(|(index, (_, path))| self.covers(path, wholesale, *index < LINKS_FOLLOWED));
        named.next().map(|(_, (field, _))| field)
    }

    /// The path that a server could take `leaf` for.
    fn as_path(&self, leaf: Leaf<'_>) -> Option<PathBuf> {
        let text = leaf.text.trim().trim_matches(['"', '\'']);
        let in_path_field = || {
            let field = leaf.path.to_ascii_lowercase();
            PATH_WORDS.iter().any(|word| field.contains(word))
        };
        let is_word_with_marks =
            || text.len() <= PATH_BYTES && !text.contains(char::is_whitespace) && text.contains(['/', '.']);
        if text.is_empty()
            || !((text.starts_with(['/', '~']) && !text.contains('\n'))
                || is_word_with_marks()
                || in_path_field())
        {
            return None;
        }
        let text = match text.split_at_checked(5) {
            Some((scheme, rest)) if scheme.eq_ignore_ascii_case("file:") => {
                let local = rest
                    .strip_prefix("//")
                    .map_or(rest, |rest| rest.trim_start_matches(|letter| letter != '/'));
                percent_decode_str(local.split(['?', '#']).next().unwrap_or_default()).decode_utf8_lossy()
            }
            _ => Cow::Borrowed(text),
        };
        let path = Path::new(&*text);
        Some(match (path.strip_prefix("~"), &self.home) {
            (Ok(rest), Some(home)) => home.join(rest),
            _ => path.to_owned(),
        })
    }

    fn covers(&self, path: &Path, wholesale: bool, follow_links: bool) -> bool {
        let is_ours = |path: &Path| {
            let folded = fold(path);
            self.places.iter().any(|place| {
                folded.starts_with(&place.folded) || (wholesale && place.folded.starts_with(&folded))
            })
        };
        let leads_to_ours = |path: &Path| {
            is_ours(path) || (follow_links && resolved(&normal(path)).is_some_and(|real| is_ours(&real)))
        };
        if path.is_absolute() {
            return leads_to_ours(path);
        }
        // A client's roots can move a server's base to any folder above ours, so an existing file of ours counts
        // from any of them.
        let relative = normal(path);
        let first = relative.iter().next();
        let reaches = |place: &Place| {
            let folders =
                place.path.ancestors().filter(|part| part.file_name().is_some() && part.file_name() == first);
            folders
                .filter_map(Path::parent)
                .map(|base| base.join(&relative))
                .any(|path| is_ours(&path) && path.exists())
        };
        self.bases.iter().any(|base| leads_to_ours(&base.join(path))) || self.places.iter().any(reaches)
    }
}
