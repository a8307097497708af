//! The subcommands of git.

use super::role::Role;
use crate::arguments::{Arguments, is_among};
use crate::script::Access;

/// These show or use only the names of files, or take no files.
const NAMING: &str = "branch check-attr ls-tree reset shortlog status switch tag";

/// With one of these, a subcommand that compares versions prints no line of a file.
const SUMMARY_OPTIONS: &str = "name-only name-status numstat quiet shortstat stat";

const PATCH_OPTIONS: &str = "p u U L c v cc verbose patch unified patch-with-stat word-diff color-words";

/// The letters of the options of `subcommand` that take a value.
pub(super) fn value_letters(subcommand: &str) -> &'static str {
    match subcommand {
        "commit" | "tag" | "stash" | "merge" | "notes" => "mF",
        "log" | "show" | "diff" => "GS",
        "checkout" | "worktree" => "bB",
        "grep" => "efmABC",
        "clean" => "e",
        _ => "",
    }
}

/// The role of every operand of `subcommand`. `None` if it acts as the program of the same name, or is not known.
pub(super) fn operand_role(subcommand: &str, arguments: &Arguments) -> Option<Role> {
    let shows_lines = arguments.has(PATCH_OPTIONS);
    let access = match subcommand {
        "check-ignore" | "ls-files" => Access::None,
        _ if is_among(subcommand, NAMING) && !shows_lines => Access::None,
        "rm" if arguments.has("cached") => Access::None,
        "restore" if arguments.has("staged S") && !arguments.has("worktree W") && !shows_lines => {
            Access::None
        }
        "update-index" if !arguments.has("add") => Access::None,
        "log" | "rev-list" if !shows_lines => Access::None,
        "diff" | "show" if arguments.has(SUMMARY_OPTIONS) && !shows_lines => {
            // `git show --stat HEAD:file` prints the file all the same.
            if arguments.operands().any(|word| word.text.contains(':')) { Access::Read } else { Access::None }
        }
        "add" | "commit" | "diff" | "show" | "log" | "blame" | "cat-file" => Access::Read,
        _ => return None,
    };
    Some(Role::NamePattern(access))
}
