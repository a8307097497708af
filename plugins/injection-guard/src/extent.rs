//! Widens a hit to the stretch of text that must go with it.

use std::ops::Range;

use crate::view::WALL;

/// A closing marker further away than a page of text probably belongs to something else.
pub(crate) const LONGEST_BLOCK_BYTES: usize = 4096;

/// The whole lines that `hit` touches, without the line breaks around them.
pub(crate) fn lines(view: &[u8], hit: Range<usize>) -> Range<usize> {
    let start = view[..hit.start].iter().rposition(is_break).map_or(0, |at| at + 1);
    // A pattern may have consumed the break that follows it.
    let last =
        view[hit.clone()].iter().rposition(|byte| !is_break(byte)).map_or(hit.start, |at| hit.start + at);
    start..line_end(view, last)
}

/// Where the paragraph ends that has a line ending at `end`. A heading's paragraph may follow blank lines.
pub(crate) fn paragraph_end(view: &[u8], mut end: usize, is_heading: bool) -> usize {
    let mut may_skip = is_heading;
    loop {
        let gap = view[end..].iter().take_while(|byte| byte.is_ascii_whitespace()).count();
        let is_blank_line = view[end..end + gap].iter().filter(|&&byte| byte == b'\n').count() > 1;
        if view.get(end + gap).is_none_or(|&byte| byte == WALL) || (is_blank_line && !may_skip) {
            return end;
        }
        end = line_end(view, end + gap);
        may_skip = false;
    }
}

fn line_end(view: &[u8], from: usize) -> usize {
    view[from..].iter().position(is_break).map_or(view.len(), |at| from + at)
}

fn is_break(byte: &u8) -> bool {
    matches!(*byte, b'\n' | b'\r' | WALL)
}
