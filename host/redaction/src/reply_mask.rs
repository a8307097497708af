//! Keeps a file's hidden text out of the reply to a change of it.
//!
//! A diff shows a few lines of a key, or a secret without the lines that mark it as one, and guards miss those.

use std::collections::BTreeMap;
use std::convert::Infallible;

use aho_corasick::AhoCorasick;
use wardpost_model::credentials::Vault;
use wardpost_model::json::{Json, JsonError, Limits, Node};
use wardpost_model::{Payload, cut};

use crate::error::WriteError;
use crate::masked::{Masked, Span, part};

/// How much of its line must stand on each side of a hidden text. Without that, an agent could put a list of
/// guesses in an edit, and see which one comes back as a marker.
const CONTEXT_BYTES: usize = 32;

/// A shorter line, such as a closing brace, gives nothing away and occurs everywhere.
const SHORTEST_LINE: usize = 4;

/// Recognises each line of some files' hidden text. It has no `Debug`, so that it cannot reach a log.
pub struct ReplyMask {
    finder: AhoCorasick,
    /// One for each of its patterns.
    lines: Vec<HiddenLine>,
}

struct HiddenLine {
    /// The lengths of the visible text at each end of the pattern.
    lead: usize,
    tail: usize,
    /// Whether the pattern reaches the end of its line.
    ends_line: bool,
    marker: String,
}

impl ReplyMask {
    /// None if `files` hide nothing. A reply may have had the values in `vault` replaced already.
    pub fn new<'a>(
        files: impl IntoIterator<Item = &'a Masked>,
        vault: &Vault,
    ) -> Result<Option<Self>, WriteError> {
        let mut patterns = BTreeMap::new();
        for Masked { view, hidden } in files {
            for (index, this) in hidden.iter().enumerate() {
                let from = index.checked_sub(1).map_or(0, |previous| hidden[previous].marker.end);
                let to = hidden.get(index + 1).map_or(view.len(), |next| next.marker.start);
                let lead = part(view, from..this.marker.start).rsplit('\n').next().unwrap_or_default();
                let lead =
                    part(lead, lead.ceil_char_boundary(lead.len().saturating_sub(CONTEXT_BYTES))..lead.len());
                let tail = cut(part(view, this.marker.end..to), CONTEXT_BYTES).split(['\r', '\n']).next();
                let tail = tail.unwrap_or_default();
                let after_tail = part(view, this.marker.end + tail.len()..view.len());

                for text in [this.text.as_str(), &vault.scrub(&this.text)] {
                    let last = text.lines().count().saturating_sub(1);
                    for (number, line) in text.lines().enumerate() {
                        let (lead, tail) =
                            (if number == 0 { lead } else { "" }, if number == last { tail } else { "" });
                        let line = if lead.is_empty() { line.trim_start() } else { line };
                        let ends_line =
                            number < last || after_tail.is_empty() || after_tail.starts_with(['\r', '\n']);
                        let marker = part(view, this.marker.clone()).to_owned();
                        let pattern = [lead, line, tail].concat();
                        if !line.is_empty() && pattern.len() >= SHORTEST_LINE {
                            patterns.insert(
                                pattern,
                                HiddenLine { lead: lead.len(), tail: tail.len(), ends_line, marker },
                            );
                        }
                    }
                }
            }
        }
        if patterns.is_empty() {
            return Ok(None);
        }
        Ok(Some(Self {
            finder: AhoCorasick::new(patterns.keys()).map_err(|_| WriteError::TooLarge)?,
            lines: patterns.into_values().collect(),
        }))
    }

    /// The document of `root`, with a marker for each hidden line in the strings under `root`.
    pub fn apply(&self, root: Node<'_>) -> Result<Json, JsonError> {
        let Ok(masked) =
            Payload::new(root, Limits::NONE)?.rewrite(|leaf| Ok::<_, Infallible>(self.mask(leaf.text)));
        masked
    }

    pub(crate) fn mask(&self, text: &str) -> String {
        let spans = self.finder.find_overlapping_iter(text).filter_map(|found| {
            let line = &self.lines[found.pattern()];
            let rest = part(text, found.end()..text.len());
            // The last two end a line that is quoted in JSON.
            let is_at_end = rest.is_empty() || rest.starts_with(['\r', '\n', '\\', '"']);
            let range = found.start() + line.lead..found.end() - line.tail;
            (is_at_end || !line.ends_line).then(|| Span {
                range,
                marker: line.marker.clone(),
                is_secret: false,
            })
        });
        Masked::new(text, spans.collect()).view
    }
}
