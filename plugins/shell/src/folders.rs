//! Resolves a word of a command against the folder that its shell is in.

/// The longest path that the system opens. A `cd` to a longer path fails.
pub(super) const FOLDER_BYTES: usize = 4096;

/// `path` as seen from `folder`, with `$HOME` and `$PWD` expanded.
pub(super) fn join(folder: &str, path: &str) -> String {
    let after = |names: [&str; 2]| {
        names
            .iter()
            .find_map(|name| path.strip_prefix(name))
            .filter(|it| it.is_empty() || it.starts_with('/'))
    };
    if let Some(rest) = after(["$HOME", "${HOME}"]) {
        return format!("~{rest}");
    }
    if let Some(rest) = after(["$PWD", "${PWD}"]) {
        return join(folder, &format!(".{rest}"));
    }
    // `~5` and `~=1.2` name no home folder.
    let is_home = |rest: &str| rest.chars().next().is_none_or(|next| next == '/' || next.is_alphabetic());
    if path.starts_with('/') || path.strip_prefix('~').is_some_and(is_home) || folder.len() > FOLDER_BYTES {
        return path.to_owned();
    }
    match folder {
        // To a shell's programs these start a name like any other.
        "" if path.starts_with(|first: char| first.is_whitespace() || "~\\".contains(first)) => {
            format!("./{path}")
        }
        "" => path.to_owned(),
        _ => format!("{}/{path}", folder.trim_end_matches('/')),
    }
}
