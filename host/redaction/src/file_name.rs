//! Tells which file a call is about, whether it reads, writes or edits it.

use wardpost_model::json::Node;

use crate::file_call::{FileCall, PATH_KEYS};

/// How the names of tools that return a file's text end, in lower case and without separators, the best first.
const READERS: [&str; 6] =
    ["readtextfile", "readfile", "getfilecontents", "getfilecontent", "getfile", "read"];

/// These arguments of a read choose a part of the file.
const PART_KEYS: [&str; 8] = ["head", "tail", "offset", "limit", "length", "pages", "start_line", "end_line"];

/// The file of one call.
pub struct FileName<'a> {
    /// Its path, as the call spells it.
    pub path: String,
    /// The other arguments that may have a say in which file is meant, such as a branch, as keys and values.
    pub qualifiers: Vec<(Node<'a>, Node<'a>)>,
}

/// How good a choice `tool` is for reading a file, from 0 for the best. None if its name is not that of a reader.
pub fn reader_rank(tool: &str) -> Option<usize> {
    let plain = tool.to_ascii_lowercase().replace(['_', '-'], "");
    // Only a name that has `file` in it may have a prefix: `mark_as_read` reads nothing.
    READERS.iter().position(|it| plain == *it || (it.contains("file") && plain.ends_with(it)))
}

impl<'a> FileName<'a> {
    /// None unless `tool`, by its upstream's own name for it, is a file tool that is given a path.
    pub fn of(tool: &str, arguments: Node<'a>) -> Option<Self> {
        let change = FileCall::recognize(tool, arguments, |_| true);
        if change.is_none() && reader_rank(tool).is_none() {
            return None;
        }
        let (path_key, path) =
            PATH_KEYS.into_iter().find_map(|key| Some((key, arguments.get(key)?.as_str()?)))?;
        let locates =
            |key: &str| change.map_or_else(|| !PART_KEYS.contains(&key), |change| change.locates(key));
        let is_qualifier = |key: Node<'_>| key.as_str().is_some_and(|key| key != path_key && locates(&key));
        let qualifiers = arguments.members().filter(|(key, _)| is_qualifier(*key)).collect();
        Some(Self { path: path.into_owned(), qualifiers })
    }
}
