//! Recognises arguments that name Wardpost's own files, so that an agent cannot rewrite its policy through a tool.

use std::path::{Component, Path, PathBuf};

use wardpost_model::{Call, Leaf, Operation};
use wardpost_sdk::uri;

/// Three times what the system opens, which leaves room for what a server drops first.
const PATH_BYTES: usize = 3 * 4096;

/// Following links costs system calls: some tens of milliseconds for this many paths, far more than a call names, and
/// over ten times that for URIs with every reading.
const LINKS_FOLLOWED: usize = 1024;

/// In an argument whose name has one of these, even a bare word is a path.
const PATH_WORDS: [&str; 10] =
    ["path", "file", "dir", "folder", "source", "src", "dest", "dst", "target", "uri"];

/// A tool whose name has one of these words acts on all that is inside a folder. A mere `link` is mostly a URL.
const WHOLESALE_VERBS: [&str; 12] =
    ["move", "mv", "rename", "copy", "cp", "delete", "remove", "rm", "trash", "unlink", "symlink", "ln"];

/// What may be run together with such a verb, as in `rmdir` and `copytree`.
const VERB_ENDINGS: [&str; 8] = ["", "file", "files", "dir", "directory", "folder", "path", "tree"];

/// An argument whose name has one of these words says where a tool works, and not what it works on.
const SETTING_WORDS: [&str; 5] = ["repo", "repository", "cwd", "workdir", "working"];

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

/// Whether any word of a name in `snake_case`, `kebab-case` or `camelCase` is `wanted`, once in lower case.
fn has_word(name: &str, wanted: impl Fn(&str) -> bool) -> bool {
    name.as_bytes()
        .split(|byte| !byte.is_ascii_alphabetic())
        .flat_map(|run| run.chunk_by(|one, next| one.is_ascii_uppercase() || next.is_ascii_lowercase()))
        .any(|word| wanted(&String::from_utf8_lossy(word).to_ascii_lowercase()))
}

fn is_wholesale_verb(word: &str) -> bool {
    WHOLESALE_VERBS.iter().filter_map(|verb| word.strip_prefix(verb)).any(|rest| VERB_ENDINGS.contains(&rest))
}

fn names_a_setting(name: &str) -> bool {
    has_word(name, |word| SETTING_WORDS.contains(&word))
}

fn ends_shell_word(character: char) -> bool {
    character.is_whitespace() || "\"'`;|&<>()=,".contains(character)
}

fn is_path_field(field: &str) -> bool {
    let field = field.to_ascii_lowercase();
    PATH_WORDS.iter().any(|word| field.contains(word))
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
        let tool = call.tool.split_once("__").map_or(&*call.tool, |(_, bare)| bare);
        let wholesale = call.operation == Operation::Delete
            || (call.operation != Operation::Read && has_word(tool, is_wholesale_verb));
        // `delete_branch` leaves its `repo_path` standing, and `delete_repo` does not.
        let spares_setting = wholesale && !names_a_setting(tool);
        // Counted apart, so that other strings cannot use up what the paths need.
        let mut followed = [0, 0];
        let commands = call.arguments.leaves().filter(|_| call.operation == Operation::Execute);
        let words =
            commands.flat_map(|leaf| leaf.text.split(ends_shell_word).map(move |text| Leaf { text, ..leaf }));
        let mut strings = call.arguments.leaves().chain(call.arguments.unusual_keys()).chain(words);
        let named = strings.find(|&leaf| {
            let in_path_field = is_path_field(leaf.path);
            let mut readings = self.readings(leaf.text, in_path_field).peekable();
            if readings.peek().is_none() {
                return false;
            }
            let count = &mut followed[usize::from(in_path_field)];
            *count += 1;
            let name = leaf.path.rsplit('/').next().unwrap_or_default();
            let is_spared = spares_setting && names_a_setting(name);
            readings.any(|path| self.covers(&path, wholesale && !is_spared, *count <= LINKS_FOLLOWED))
        });
        named.map(|leaf| leaf.path)
    }

    /// The paths that a server could take `text` for. To one that knows no URIs, a URI is a relative path.
    fn readings(&self, text: &str, in_path_field: bool) -> impl Iterator<Item = PathBuf> {
        let text = text.trim().trim_matches(['"', '\'']);
        let is_word_with_marks =
            || text.len() <= PATH_BYTES && !text.contains(char::is_whitespace) && text.contains(['/', '.']);
        let is_path = !text.is_empty()
            && (in_path_field
                || (text.starts_with(['/', '~']) && !text.contains('\n'))
                || is_word_with_marks());
        let in_uri = uri::file_paths(text).into_iter().flatten().filter(|path| !path.is_empty());
        is_path.then(|| self.with_home(text)).into_iter().chain(in_uri.map(|path| self.with_home(&path)))
    }

    fn with_home(&self, path: &str) -> PathBuf {
        let path = Path::new(path);
        let in_home = ["~", "$HOME", "${HOME}"].into_iter().find_map(|home| path.strip_prefix(home).ok());
        match (in_home, &self.home) {
            (Some(rest), Some(home)) => home.join(rest),
            _ => path.to_owned(),
        }
    }

    fn covers(&self, path: &Path, wholesale: bool, follow_links: bool) -> bool {
        let is_ours = |path: &Path| {
            let folded = fold(path);
            self.places.iter().any(|place| {
                folded.starts_with(&place.folded) || (wholesale && place.folded.starts_with(&folded))
            })
        };
        let is_linked = |path: &Path| follow_links && resolved(path).is_some_and(|real| is_ours(&real));
        // Some servers drop `link/..` as text; the others leave it to the system, which follows the link first.
        let leads_to_ours = |path: &Path| {
            let shortened = normal(path);
            is_ours(path) || is_linked(&shortened) || (shortened != path && is_linked(path))
        };
        if path.is_absolute() {
            return leads_to_ours(path);
        }
        // A client's roots can move a server's base to any folder above ours, so a path counts from any of them.
        // One that shares only our last name, such as `wardpost/notes.txt`, counts only if it exists there.
        let relative = normal(path);
        let first = relative.iter().next();
        let reaches = |place: &Place| {
            let mut starts =
                place.path.ancestors().filter(|part| part.file_name().is_some() && part.file_name() == first);
            starts.any(|start| {
                let path = start.with_file_name(&relative);
                is_ours(&path) && (start != place.path || path.exists())
            })
        };
        self.bases.iter().any(|base| leads_to_ours(&base.join(path))) || self.places.iter().any(reaches)
    }
}
