//! The bundled guards that are on until a user chooses otherwise.

/// In the order in which they judge.
const DEFAULT: [&str; 3] = ["threat-feed", "injection-guard", "dlp"];

/// The default guards that this binary bundles.
pub(crate) fn by_default() -> Vec<&'static str> {
    DEFAULT.into_iter().filter(|name| wardpost_runtime::builtin(name).is_some()).collect()
}

/// The configuration that turns these bundled plugins on.
pub(crate) fn tables(names: &[&str]) -> String {
    names
        .iter()
        .map(|name| format!("\n[[plugins]]\nname = \"{name}\"\nsource = \"builtin:{name}\"\n"))
        .collect()
}
