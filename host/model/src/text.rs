//! Small checks on text that comes from outside.

/// The start of `text`: at most `bytes` of it, ending between characters.
pub fn cut(text: &str, bytes: usize) -> &str {
    text.get(..text.floor_char_boundary(bytes)).unwrap_or_default()
}

/// Whether `text` may be a run's label: 1 to 64 ASCII letters, digits or `_-.:`.
pub fn is_label(text: &str) -> bool {
    (1..=64).contains(&text.len())
        && text.bytes().all(|byte| byte.is_ascii_alphanumeric() || b"_-.:".contains(&byte))
}
