//! Tells whether Cursor shows Wardpost the same tool use through another hook. A second judgement would count it twice,
//! and would find its approval used up.

use serde_json::Value;

/// Whether the user's own `hooks.json` runs Wardpost at `event` for every tool. A project's file does not count,
/// because anybody may have written it.
pub(crate) fn has_hook_for(event: &str) -> bool {
    let settings = std::env::home_dir().and_then(|home| std::fs::read(home.join(".cursor/hooks.json")).ok());
    let settings: Value = settings.and_then(|text| serde_json::from_slice(&text).ok()).unwrap_or_default();
    let is_ours = |entry: &Value| {
        let command = entry["command"].as_str().unwrap_or_default();
        command.contains("wardpost")
            && command.contains(" hook --client cursor")
            && entry["matcher"].is_null()
    };
    settings["hooks"][event].as_array().is_some_and(|entries| entries.iter().any(is_ours))
}
