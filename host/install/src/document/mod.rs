//! Reads a JSON or TOML file as a plain value, and writes a changed value back into the file's own text.

mod delta;
mod json;
mod toml;

use std::path::Path;

use serde_json::Value;
use similar::{Algorithm, DiffOp, capture_diff_slices};

use delta::Delta;

const BYTE_ORDER_MARK: &str = "\u{feff}";

/// The text of a settings file, with what it says.
pub(crate) struct Document {
    is_toml: bool,
    pub(crate) text: String,
    /// Always an object.
    pub(crate) value: Value,
}

impl Document {
    /// An empty text is an empty object. The error names the line, and quotes nothing.
    pub(crate) fn parse(path: &Path, text: &str) -> Result<Self, String> {
        Self::parse_as(path.extension().is_some_and(|extension| extension == "toml"), text)
    }

    fn parse_as(is_toml: bool, text: &str) -> Result<Self, String> {
        let body = text.trim_start_matches(BYTE_ORDER_MARK);
        let value = if is_toml { toml::read(body)? } else { json::read(body)? };
        Ok(Self { is_toml, text: text.to_owned(), value })
    }

    /// The text that says `value`, and keeps all else: comments, order, indentation and line endings.
    pub(crate) fn text_with(&self, value: &Value) -> Result<String, String> {
        let Some(delta) = Delta::between(&self.value, value) else { return Ok(self.text.clone()) };
        let body = self.text.trim_start_matches(BYTE_ORDER_MARK);
        let edited = if self.is_toml { toml::edit(body, &delta) } else { json::edit(body, &delta) };
        let mark = self.text.strip_suffix(body).unwrap_or_default();
        let text = edited.map(|edited| format!("{mark}{}", with_line_endings_of(body, &edited)));
        // Read back, so that no oddity of a file can turn into a wrong setting.
        text.filter(|text| Self::parse_as(self.is_toml, text).is_ok_and(|again| again.value == *value))
            .ok_or_else(|| "it cannot be changed safely; look for a key that is written twice".to_owned())
    }
}

/// Gives each unchanged line of `new` the ending that it has in `old`, and the other lines the first line's.
fn with_line_endings_of(old: &str, new: &str) -> String {
    let endings: Vec<bool> = old.split_inclusive('\n').map(|line| line.ends_with("\r\n")).collect();
    let lines: Vec<&str> = new.lines().collect();
    let mut is_crlf = vec![endings.first() == Some(&true); lines.len()];
    if endings.contains(&true) {
        for operation in capture_diff_slices(Algorithm::Patience, &old.lines().collect::<Vec<_>>(), &lines) {
            if let DiffOp::Equal { old_index, new_index, len } = operation {
                is_crlf[new_index..][..len].copy_from_slice(&endings[old_index..][..len]);
            }
        }
    }
    let ended =
        lines.iter().zip(is_crlf).flat_map(|(line, is_crlf)| [*line, if is_crlf { "\r\n" } else { "\n" }]);
    let mut text: String = ended.collect();
    if !old.is_empty() && !old.ends_with('\n') {
        text.truncate(text.trim_end_matches(['\r', '\n']).len());
    }
    text
}
