//! Reads the file that a coding agent's own tool writes. The hook runs beside that tool, on the same disk.

use std::fs::{self, File};
use std::future::ready;
use std::io::{self, ErrorKind, Read};
use std::path::{Path, PathBuf};

use futures_util::FutureExt;
use serde_json::json;
use wardpost_engine::{FileContents, FileRead, FileWrite};
use wardpost_model::json::{Json, Node};
use wardpost_model::{HOOK_UPSTREAM, ToolName};
use wardpost_redaction::FileCall;

/// Each tool that writes a file, and the arguments that hold its text.
const WRITERS: [(&str, &[&str]); 3] = [
    ("Write", &["content", "file_text"]),
    ("Edit", &["old_string", "new_string", "old_str", "new_str"]),
    ("MultiEdit", &["edits"]),
];

/// The file of one event.
pub(crate) struct WrittenFile {
    call: FileCall,
    path: PathBuf,
}

impl WrittenFile {
    /// None unless `event` is of a `tool` that writes a file.
    pub(crate) fn of(tool: &str, event: Node<'_>) -> Option<Self> {
        let ((_, keys), input) = (WRITERS.iter().find(|(name, _)| *name == tool)?, event.get("tool_input")?);
        let call = FileCall::recognize(tool, input, |key| key == "file_path" || keys.contains(&key))?;
        let (path, folder) = (call.path(input), event.get("cwd").and_then(Node::as_str).unwrap_or_default());
        let in_home = path.strip_prefix("~/").zip(std::env::home_dir()).map(|(rest, home)| home.join(rest));
        Some(Self { call, path: in_home.unwrap_or_else(|| Path::new(&*folder).join(&path)) })
    }

    /// The tool that shows an agent such a file.
    pub(crate) fn reader() -> ToolName {
        ToolName::new(HOOK_UPSTREAM, "Read")
    }

    /// The arguments with which that tool would read it.
    pub(crate) fn read_arguments(&self) -> Json {
        Json::from_value(&json!({"file_path": self.path.to_string_lossy()}))
    }

    /// What is in it now, if that is at most `most_bytes`.
    pub(crate) fn contents(&self, most_bytes: usize) -> FileContents {
        match read(&self.path, most_bytes) {
            Ok(bytes) if bytes.len() > most_bytes => {
                FileContents::Failed("it is larger than limits.message_bytes".into())
            }
            Ok(bytes) => FileContents::Text(String::from_utf8_lossy(&bytes).into_owned()),
            Err(error) => match error.kind() {
                ErrorKind::NotFound | ErrorKind::NotADirectory => FileContents::Text(String::new()),
                ErrorKind::PermissionDenied => FileContents::Refused,
                _ => FileContents::Failed(format!("it could not be read: {error}")),
            },
        }
    }

    pub(crate) fn into_write(self, most_bytes: usize) -> FileWrite {
        let (call, arguments) = (self.call, self.read_arguments());
        let contents = Box::new(move || ready(self.contents(most_bytes)).boxed());
        FileWrite { call, read: Some(FileRead { tool: Self::reader(), arguments, contents }) }
    }
}

/// A device or a pipe counts as empty: it keeps no text, and a read of it might never end.
fn read(path: &Path, most_bytes: usize) -> io::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    if fs::metadata(path)?.is_file() {
        File::open(path)?.take(most_bytes as u64 + 1).read_to_end(&mut bytes)?;
    }
    Ok(bytes)
}
