//! Recognises a call that writes or edits one file, by the names that file tools give their arguments.

use serde_json::json;
use wardpost_model::json::{Json, JsonError, Kind, Node, quote};

use crate::edit::Edit;
use crate::error::WriteError;

pub(crate) const PATH_KEYS: [&str; 8] =
    ["path", "file_path", "filePath", "filepath", "filename", "file_name", "file", "relative_path"];
const CONTENT_KEYS: [&str; 5] = ["content", "contents", "file_text", "text", "data"];
const EDITS_KEY: &str = "edits";

/// The names of a search text and of its replacement.
const EDIT_KEYS: [[&str; 2]; 4] =
    [["oldText", "newText"], ["old_string", "new_string"], ["old_str", "new_str"], ["old_text", "new_text"]];
const GLOBAL_KEY: &str = "replace_all";

/// A tool that takes a file's whole content has one of these in its name.
const WRITING_WORDS: [&str; 5] = ["write", "create", "save", "put", "update"];

/// These arguments neither choose the file nor change what its new text is.
const OPTION_KEYS: [&str; 7] =
    ["dryRun", "dry_run", "overwrite", "create_dirs", "createDirs", "mode", GLOBAL_KEY];

/// Where the arguments of one call have a file's path and its new text.
#[derive(Clone, Copy)]
pub struct FileCall {
    path_key: &'static str,
    shape: Shape,
}

#[derive(Clone, Copy)]
enum Shape {
    Whole(&'static str),
    OneEdit([&'static str; 2]),
    Edits,
}

/// What a call does to its file.
pub enum Change {
    /// Replaces all of its text.
    Whole(String),
    /// Makes these replacements in turn.
    Edits(Vec<Edit>),
}

/// Whether the string at the JSON Pointer `field` of an edit is text to search the file for.
pub fn is_search(field: &str) -> bool {
    let key = match field.split('/').collect::<Vec<_>>()[..] {
        ["", key] | ["", EDITS_KEY, _, key] => key,
        _ => return false,
    };
    EDIT_KEYS.iter().any(|[search, _]| *search == key)
}

fn text(object: Node<'_>, key: &str) -> Option<String> {
    object.get(key)?.as_str().map(String::from)
}

impl FileCall {
    /// None unless `tool` is given a file to write or edit. Only arguments that it `declares` count, since it will
    /// ignore the others.
    pub fn recognize(tool: &str, arguments: Node<'_>, declares: impl Fn(&str) -> bool) -> Option<Self> {
        let given = |key: &str| arguments.get(key).filter(|_| declares(key));
        let is_text = |key: &&str| given(key).is_some_and(|value| value.kind() == Kind::String);
        let path_key = PATH_KEYS.into_iter().find(is_text)?;
        let shape = if given(EDITS_KEY).is_some() {
            Shape::Edits
        } else if let Some(keys) = EDIT_KEYS.into_iter().find(|keys| keys.iter().all(is_text)) {
            Shape::OneEdit(keys)
        } else {
            let name = tool.split_once("__").map_or(tool, |(_, bare)| bare).to_ascii_lowercase();
            let appends =
                name.contains("append") || given("mode").is_some_and(|mode| mode.raw().contains("append"));
            let writes = WRITING_WORDS.iter().any(|word| name.contains(word)) && !appends;
            Shape::Whole(CONTENT_KEYS.into_iter().find(is_text).filter(|_| writes)?)
        };
        Some(Self { path_key, shape })
    }

    /// The same for a call whose tool's arguments are not known yet: whether it could be recognised.
    pub fn is_possible(arguments: Node<'_>) -> bool {
        let mut texts = CONTENT_KEYS.iter().chain(EDIT_KEYS.as_flattened()).chain([&EDITS_KEY]);
        PATH_KEYS.iter().any(|key| arguments.get(key).is_some())
            && texts.any(|key| arguments.get(key).is_some())
    }

    /// The path of the file, as `arguments` spell it.
    pub fn path(&self, arguments: Node<'_>) -> String {
        text(arguments, self.path_key).unwrap_or_default()
    }

    /// Whether it replaces parts of the file, and not all of it.
    pub fn is_edit(&self) -> bool {
        !matches!(self.shape, Shape::Whole(_))
    }

    /// Whether the argument `key` may have a say in which file is meant.
    pub fn locates(&self, key: &str) -> bool {
        !self.has_text_in(key) && !OPTION_KEYS.contains(&key)
    }

    /// Whether the string at the JSON Pointer `field` is text of the file.
    pub fn is_document(&self, field: &str) -> bool {
        field.split('/').nth(1).is_some_and(|key| self.has_text_in(key))
    }

    fn has_text_in(&self, key: &str) -> bool {
        match self.shape {
            Shape::Whole(content) => key == content,
            Shape::OneEdit(keys) => keys.contains(&key),
            Shape::Edits => key == EDITS_KEY,
        }
    }

    /// What a call with these `arguments` does to the file.
    pub fn change(&self, arguments: Node<'_>) -> Result<Change, WriteError> {
        let edit = |object: Node<'_>, [search, replacement]: [&str; 2]| {
            let is_global = match object.get(GLOBAL_KEY).map(Node::raw) {
                None | Some("false" | "null") => false,
                Some("true") => true,
                Some(_) => return None,
            };
            Some(Edit { search: text(object, search)?, replacement: text(object, replacement)?, is_global })
        };
        let change = match self.shape {
            Shape::Whole(key) => text(arguments, key).map(Change::Whole),
            Shape::OneEdit(keys) => edit(arguments, keys).map(|edit| Change::Edits(vec![edit])),
            Shape::Edits => {
                arguments.get(EDITS_KEY).filter(|list| list.kind() == Kind::Array).and_then(|list| {
                    list.items()
                        .map(|item| edit(item, item_keys(item)?))
                        .collect::<Option<_>>()
                        .map(Change::Edits)
                })
            }
        };
        change.ok_or(WriteError::Unclear)
    }

    /// The message that has `arguments`, with `change` in place of theirs.
    pub fn rewrite(&self, arguments: Node<'_>, change: &Change) -> Result<Json, JsonError> {
        let mut message = arguments.document().edit();
        match (self.shape, change) {
            (Shape::Whole(key), Change::Whole(content)) => drop(message.set(arguments, key, &quote(content))),
            (Shape::OneEdit([search, replacement]), Change::Edits(edits)) => {
                for edit in edits.iter().take(1) {
                    message.set(arguments, search, &quote(&edit.search));
                    message.set(arguments, replacement, &quote(&edit.replacement));
                }
            }
            (Shape::Edits, Change::Edits(edits)) => {
                let first = arguments.get(EDITS_KEY).and_then(|list| list.items().next());
                let [search, replacement] = first.and_then(item_keys).unwrap_or(EDIT_KEYS[0]);
                let items: Vec<_> = edits
                    .iter()
                    .map(|edit| json!({search: edit.search, replacement: edit.replacement}))
                    .collect();
                message.set(arguments, EDITS_KEY, &json!(items).to_string());
            }
            _ => return Err(JsonError::Malformed("the change is not of this call's kind".into())),
        }
        message.finish()
    }
}

/// The names that an item of `edits` uses, unless it has anything else, which its server might read instead.
fn item_keys(item: Node<'_>) -> Option<[&'static str; 2]> {
    let names = || item.members().filter_map(|(key, _)| key.as_str());
    let has_only = |keys: &[&str; 2]| names().all(|name| keys.contains(&&*name) || name == GLOBAL_KEY);
    EDIT_KEYS.into_iter().find(has_only)
}
