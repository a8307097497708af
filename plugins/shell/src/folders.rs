//! Follows the folder that a shell is in, and resolves a word of a command against it.

use std::rc::Rc;

/// The longest path that the system opens. A `cd` to a longer path fails.
const FOLDER_BYTES: usize = 4096;

/// More than anyone pushes. Each subshell copies the stack.
const MAX_PUSHED: usize = 64;

/// Where one shell is and has been. The folder that the command starts in is the empty string.
#[derive(Clone, Default)]
pub(crate) struct WorkingFolders {
    pub(crate) current: Rc<str>,
    previous: Rc<str>,
    pushed: Vec<Rc<str>>,
}

impl WorkingFolders {
    /// Follows a `cd`, `pushd` or `popd` that is given `operand`.
    pub(crate) fn change(&mut self, program: &str, operand: Option<&str>) {
        let next = match (program, operand) {
            ("popd", _) | ("pushd", None) => self.pushed.pop(),
            (_, Some("-" | "$OLDPWD")) => Some(self.previous.clone()),
            (_, path) => Some(join(&self.current, path.unwrap_or("~")).into()),
        };
        let Some(next) = next.filter(|next| next.len() <= FOLDER_BYTES) else { return };
        self.previous = std::mem::replace(&mut self.current, next);
        if program == "pushd" && self.pushed.len() < MAX_PUSHED {
            self.pushed.push(self.previous.clone());
        }
    }
}

/// `path` as seen from `folder`, with `$HOME` and `$PWD` expanded.
pub(crate) fn join(folder: &str, path: &str) -> String {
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
