//! Runs the parser only where it is sure to finish soon, and on a small stack.
//!
//! The host parses outside any sandbox, and the parser's own limits miss some searches and recursions. So this module
//! first bounds those from the raw text, in ways that quoting cannot fool.

use std::panic::catch_unwind;

use shuck_ast::StmtSeq;
use shuck_parser::parser::Parser;
use shuck_parser::{ShellDialect, ShellProfile};

/// Far deeper than people nest commands.
pub(crate) const MAX_DEPTH: usize = 24;

/// The parser takes about one step for each word, and a word's syntax takes some hundred bytes.
const MAX_STEPS: usize = 20_000;

/// Many times a long command, apart from its here-documents.
const MAX_BYTES: usize = 64 << 10;

/// The bytes that the parser may go over in search of closing brackets.
const MAX_SEARCH_BYTES: usize = 8 << 20;

/// A search for the end of a here-document or a `case` takes as long as this many of those.
const SLOW_SEARCH: usize = 16;

/// The parser recurses once for each `time` or `coproc` in a pipeline.
const MAX_PREFIXES: usize = 12;

/// The statements of `text`, which is already nested `depth` deep, and whether those are all of it.
pub(crate) fn statements(text: &str, depth: usize) -> Option<(StmtSeq, bool)> {
    let depth_left = MAX_DEPTH.checked_sub(depth).filter(|_| is_tractable(text))?;
    // A fault in the parser must not end the gateway.
    let parsed = catch_unwind(|| {
        let bash = ShellProfile::native(ShellDialect::Bash);
        Parser::with_limits_and_profile(text, depth_left, MAX_STEPS, bash).parse()
    });
    let parsed = parsed.ok()?;
    let is_whole = parsed.is_ok();
    Some((parsed.file.body, is_whole))
}

/// The parser may search the rest of the text for the end of each bracket, here-document and `case`. It may also take three times as long for
/// each `${`, `((`, `=(` or `@(` that something else is nested in.
pub(crate) fn is_tractable(text: &str) -> bool {
    if text.len() > MAX_BYTES {
        return false;
    }
    let mut searches = SLOW_SEARCH * (text.matches("<<").count() + text.matches("case").count());
    let (bytes, mut passes) = (text.as_bytes(), 1_usize);
    for (position, opener) in bytes.iter().enumerate().filter(|(_, byte)| b"({[".contains(byte)) {
        searches += 1;
        let (before, after) = (&bytes[..position], &bytes[position + 1..]);
        let closer = match (before.last(), opener) {
            // A backslash may join the two across a line break.
            (Some(b'\n'), _) if !before.ends_with(b"\\\n") => continue,
            (Some(b'$' | b'\n'), b'{') => b'}',
            (Some(b'(' | b'=' | b'@' | b'?' | b'*' | b'+' | b'!' | b'\n'), b'(') => b')',
            _ => continue,
        };
        if after.iter().find(|byte| **byte == closer || b"({`\"'\\".contains(byte)) != Some(&closer) {
            passes = passes.saturating_mul(3);
        }
    }
    passes.max(searches).saturating_mul(text.len()) <= MAX_SEARCH_BYTES && prefixes(text) <= MAX_PREFIXES
}

/// At least the number of `time` and `coproc` keywords.
fn prefixes(text: &str) -> usize {
    let text = text.replace("\\\n", "");
    let words = text.split(|it: char| !it.is_ascii_alphanumeric() && !"._-".contains(it));
    words.filter(|word| matches!(*word, "time" | "coproc")).count()
}
