//! The bundled guards that are on until a user chooses otherwise.

/// Their names, in the order in which they judge.
pub(crate) const DEFAULT: [&str; 3] = ["threat-feed", "injection-guard", "dlp"];

/// The configuration that turns these bundled plugins on.
pub(crate) fn tables(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("\n[[plugins]]\nname = \"{name}\"\nsource = \"builtin:{name}\"\n"))
        .collect()
}
