//! Takes the bodies of quoted here-documents out of a command, so that a large file in one does not keep the rest from
//! being parsed.
//!
//! They are found by their look alone. The caller must check that the parser takes each stand-in for a whole body.

use std::fmt::Write;

/// Starts the line that stands in for a body. The body's number follows it.
const STAND_IN: char = '\u{1}';

/// `text` with a stand-in for each body, and those bodies. They are numbered from `first`.
pub(crate) fn set_aside(text: &str, first: usize) -> Option<(String, Vec<String>)> {
    let (mut rest, mut bodies) = (String::new(), Vec::new());
    let mut lines = text.split_inclusive('\n').peekable();
    while let Some(line) = lines.next() {
        rest.push_str(line);
        if let Some(delimiter) = quoted_delimiter(line) {
            let is_body = |line: &&str| !line.trim_start_matches('\t').starts_with(delimiter);
            writeln!(rest, "{STAND_IN}{}", first + bodies.len()).ok()?;
            bodies.push(std::iter::from_fn(|| lines.next_if(is_body)).collect());
        }
    }
    (!text.contains(STAND_IN)).then_some((rest, bodies))
}

/// The number of the body that `text` stands in for.
pub(crate) fn number(text: &str) -> Option<usize> {
    text.strip_prefix(STAND_IN)?.strip_suffix('\n')?.parse().ok()
}

fn quoted_delimiter(line: &str) -> Option<&str> {
    let word = line.split_once("<<")?.1.trim_start_matches(['-', ' ']).strip_prefix(['\'', '"'])?;
    word.split_once(['\'', '"']).map(|(delimiter, _)| delimiter).filter(|delimiter| !delimiter.is_empty())
}
