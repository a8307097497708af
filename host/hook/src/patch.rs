//! Finds the files in the text that an `apply_patch` tool is given.

const START: &str = "*** Begin Patch";
const FILE_HEADERS: [&str; 4] = ["*** Add File:", "*** Update File:", "*** Delete File:", "*** Move to:"];

pub(crate) fn is_patch(text: &str) -> bool {
    text.contains(START)
}

/// Every file that `patch` makes, changes, deletes or moves another to. Codex takes an indented header too.
pub(crate) fn files(patch: &str) -> impl Iterator<Item = &str> {
    let file = |line| FILE_HEADERS.iter().find_map(|header| str::strip_prefix(line, header));
    patch.lines().map(str::trim).filter_map(file).map(str::trim)
}
