//! Recognises arguments that name Wardpost's own files, so that an agent cannot rewrite its policy through a tool.

use std::collections::BTreeSet;
use std::path::{Component, Path, PathBuf};

use wardpost_model::{Call, Operation, Pointer, PointerBuffer};
use wardpost_runtime::{LinkCache, LinkResolver};
use wardpost_sdk::heuristics::{is_description, is_path_field, is_recursive};
use wardpost_sdk::uri;
use wardpost_shell::{Access, Operand};

/// Three times what the system opens, which leaves room for what a server drops first.
const PATH_BYTES: usize = 3 * 4096;

/// Wardpost's own files and folders. Paths are compared without regard to letter case, as some file systems do.
pub struct ProtectedPaths {
    /// Each as it was configured and with its links resolved.
    places: Vec<ProtectedPath>,
    /// Folders that a server may take a relative path to start from.
    bases: Vec<PathBuf>,
    home: Option<PathBuf>,
}

/// How a call names one of our files.
pub(crate) enum ProtectedMatch<'a> {
    /// In the argument at this JSON Pointer.
    In(Pointer<'a>),
    /// It has a path whose links cannot be followed.
    Perhaps,
}

struct ProtectedPath {
    path: PathBuf,
    folded: PathBuf,
}

/// What is known of where a call's relative paths start.
#[derive(Clone, Copy)]
struct Origin<'a> {
    /// A hook's `cwd`, from which they do.
    working: Option<&'a Path>,
    /// That, and the roots that clients have given the call's server.
    known: &'a [&'a Path],
    /// Whether the path is a word of a command.
    is_command: bool,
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

impl ProtectedPaths {
    /// Protects nothing yet. `bases` are folders that a server may take a relative path to start from.
    pub fn new<'a>(bases: impl Iterator<Item = &'a Path>) -> Self {
        let mut bases: Vec<PathBuf> = bases.map(Path::to_owned).chain(std::env::current_dir()).collect();
        bases.sort();
        bases.dedup();
        Self { places: Vec::new(), bases, home: std::env::home_dir() }
    }

    /// Protects these files, and these folders with all that is in them.
    pub fn add<'a>(&mut self, paths: impl Iterator<Item = &'a Path>) {
        let mut links = LinkCache::default().resolver();
        for path in paths.flat_map(|path| [normal(path)].into_iter().chain(links.follow(path).paths)) {
            if self.places.iter().all(|place| place.path != path) {
                self.places.push(ProtectedPath { folded: fold(&path), path });
            }
        }
    }

    /// One of our files or folders that is inside `folder`.
    pub fn first_inside(&self, folder: &Path) -> Option<&Path> {
        self.places
            .iter()
            .map(|place| place.path.as_path())
            .filter(|path| path.starts_with(folder))
            .min_by_key(|path| !path.exists())
    }

    /// Whether an argument names one of ours. `roots` are the folders that clients have given the call's server.
    pub(crate) fn named_in<'a>(
        &self,
        call: &'a Call,
        roots: &BTreeSet<PathBuf>,
        cache: &LinkCache,
    ) -> Option<ProtectedMatch<'a>> {
        let working = call.working_folder.as_deref().map(Path::new);
        let known: Vec<&Path> = working.into_iter().chain(roots.iter().map(PathBuf::as_path)).collect();
        // Kept apart, so that other strings cannot use up the lookups that the paths need.
        let mut links = [cache.resolver(), cache.resolver()];
        let origin = Origin { working, known: &known, is_command: false };
        let mut strings = call.arguments.leaves().chain(call.arguments.unusual_keys());
        let (mut pointer, mut previous, mut in_path_field) = (PointerBuffer::default(), None, false);
        let named = strings.find(|&leaf| {
            pointer.move_to(leaf.path);
            if !previous.replace(leaf.path).is_some_and(|previous| leaf.path.is_in_same_array(&previous)) {
                in_path_field = is_path_field(pointer.as_str());
            }
            let mut readings = self.readings(leaf.text, in_path_field).peekable();
            let recursive = readings.peek().is_some()
                && is_recursive(&call.tool, call.operation.as_str(), pointer.as_str());
            readings.any(|path| self.covers(&path, origin, recursive, &mut links[usize::from(in_path_field)]))
        });
        let is_in_doubt = links[1].was_uncertain();
        let named = named.or_else(|| {
            let mut commands = (call.operation == Operation::Execute).then(|| call.arguments.leaves())?;
            commands.find(|leaf| {
                pointer.move_to(leaf.path);
                let (origin, key) = (Origin { is_command: true, ..origin }, pointer.as_str());
                // Any other string may be code in another language, whose every word counts.
                let is_shell = ["/command", "/cmd"].contains(&key);
                !is_description(key) && self.is_in_command(leaf.text, is_shell, origin, &mut links[1])
            })
        });
        named.map(|leaf| ProtectedMatch::In(leaf.path)).or(is_in_doubt.then_some(ProtectedMatch::Perhaps))
    }

    /// Whether `command` works on one of ours. If it `is_shell`, a name in a message or a pattern does not count.
    fn is_in_command(&self, command: &str, is_shell: bool, origin: Origin, links: &mut LinkResolver) -> bool {
        let script = wardpost_shell::parse(command);
        let mut operands = script.operands().filter(|it| !it.is_mention || it.access != Access::None);
        let mut words =
            script.unparsed_words().chain(wardpost_shell::fragments(command).take_while(|_| !is_shell));
        operands.any(|operand| self.is_operand(operand, origin, links))
            || words
                .any(|word| self.readings(word, false).any(|path| self.covers(&path, origin, false, links)))
    }

    /// Whether `operand` is one of ours, or a folder above one that is moved, copied or deleted. A bare word is taken for
    /// a path only where the folder that it starts from is known, or the program is one of those.
    fn is_operand(&self, operand: &Operand, origin: Origin, links: &mut LinkResolver) -> bool {
        let path = self.with_home(&operand.path);
        let guessed =
            self.bases.iter().map(PathBuf::as_path).filter(|_| origin.known.is_empty() && operand.recursive);
        let is_reached = origin.known.iter().copied().chain(guessed).any(|base| {
            let path = base.join(&path);
            let is_spared = operand.skips_hidden && self.is_hidden_in(&path);
            self.leads_to_ours(&path, operand.recursive && !is_spared, links)
        });
        let has_marks = operand.path != "." && operand.path.contains(['/', '.']);
        is_reached || (has_marks && self.covers(&path, origin, false, links))
    }

    /// Whether `folder` has some of ours, and all of them under names that start with a dot, as a home folder does.
    fn is_hidden_in(&self, folder: &Path) -> bool {
        let folder = fold(folder);
        let mut inside =
            self.places.iter().filter_map(|place| place.folded.strip_prefix(&folder).ok()).peekable();
        inside.peek().is_some() && inside.all(|rest| rest.to_string_lossy().starts_with('.'))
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

    /// With `recursive`, a folder above one of ours counts too.
    fn is_ours(&self, path: &Path, recursive: bool) -> bool {
        let folded = fold(path);
        self.places.iter().any(|place| {
            folded.starts_with(&place.folded) || (recursive && place.folded.starts_with(&folded))
        })
    }

    fn leads_to_ours(&self, path: &Path, recursive: bool, links: &mut LinkResolver) -> bool {
        let mut is_linked =
            |path: &Path| links.follow(path).paths.iter().any(|path| self.is_ours(path, recursive));
        // Some servers drop `link/..` as text; the others leave it to the system, which follows the link first.
        let shortened = normal(path);
        self.is_ours(path, recursive) || is_linked(&shortened) || (shortened != path && is_linked(path))
    }

    fn covers(&self, path: &Path, origin: Origin, recursive: bool, links: &mut LinkResolver) -> bool {
        if path.is_absolute() {
            return self.leads_to_ours(path, recursive, links);
        }
        let mut bases = origin.known.iter().copied().chain(self.bases.iter().map(PathBuf::as_path));
        if let Some(from_working) = origin.working.map(|working| working.join(path)) {
            // A command may move in ways that its text does not show, so a file of ours that is named exactly counts
            // from the other folders too, unless the working folder has one of that name.
            let is_our_file = |base: &Path| {
                let folded = fold(&base.join(path));
                self.places.iter().any(|place| place.folded == folded && place.path.is_file())
            };
            return self.leads_to_ours(&from_working, recursive, links)
                || (bases.any(is_our_file) && !from_working.exists());
        }
        // A client's roots can move a server's base to any folder above ours, so a path counts from any of them.
        // One that shares only our last name, such as `wardpost/notes.txt`, counts only if it exists there.
        let relative = normal(path);
        let first = relative.iter().next();
        // Our last name alone more likely means another folder called `wardpost`, if there is one.
        let is_namesake = |place: &Path| {
            let mut bases = bases.clone();
            relative.iter().count() == 1
                && place.is_dir()
                && (origin.is_command || bases.any(|base| base.join(path).is_dir()))
        };
        let reaches = |place: &ProtectedPath| {
            let mut starts =
                place.path.ancestors().filter(|part| part.file_name().is_some() && part.file_name() == first);
            starts.any(|start| {
                let path = start.with_file_name(&relative);
                self.is_ours(&path, recursive)
                    && (start != place.path || (path.exists() && !is_namesake(start)))
            })
        };
        bases.clone().any(|base| self.leads_to_ours(&base.join(path), recursive, links))
            || self.places.iter().any(reaches)
    }
}
