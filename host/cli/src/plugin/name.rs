//! Turns the name of any folder or file into one that suits both a Cargo package and a configured plugin.

use std::ffi::OsStr;

/// Leaves room for the prefix within the 64 bytes of a plugin's name.
const MAX_BYTES: usize = 56;

/// A crate of one of these names does not compile, or hides one that it needs.
const RESERVED: [&str; 9] =
    ["alloc", "core", "crate", "proc-macro", "self", "std", "super", "test", "wardpost-sdk"];

pub(super) fn from(spelled: Option<&OsStr>) -> String {
    let spelled = spelled.unwrap_or_default().to_string_lossy().to_ascii_lowercase();
    let words = spelled.split(|letter: char| !letter.is_ascii_alphanumeric()).filter(|word| !word.is_empty());
    let mut name = words.collect::<Vec<_>>().join("-");
    name.truncate(MAX_BYTES);
    if !name.starts_with(|first: char| first.is_ascii_alphabetic()) || RESERVED.contains(&name.as_str()) {
        name.insert_str(0, "plugin-");
    }
    name.trim_end_matches('-').to_owned()
}
