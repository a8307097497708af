//! Takes out of a file what its receipt says was added, and nothing else.

use serde_json::{Map, Value, json};
use wardpost_model::sha256_hex;

use crate::document::Document;
use crate::hooks;
use crate::launcher::Launcher;
use crate::receipt::Receipt;
use crate::remote;
use crate::server_list::wrapped_earlier;

/// The text of the file without Wardpost. None if there should be no file.
pub(crate) fn without_wardpost(current: &Document, receipt: &Receipt) -> Result<Option<String>, String> {
    if sha256_hex(&current.text) == receipt.installed_sha256 {
        return Ok(receipt.original.clone());
    }
    let original = Document::parse(&receipt.path, receipt.original.as_deref().unwrap_or_default())?.value;
    let mut settings = current.value.clone();
    let mut lists: Vec<&str> = receipt.servers.iter().map(|server| server.list.as_str()).collect();
    lists.dedup();
    for list in lists {
        let Some(servers) = settings.pointer_mut(list).and_then(Value::as_object_mut) else { continue };
        for (key, recorded) in wrapped_earlier(receipt, list, servers) {
            let before = original.pointer(list).map_or(&Value::Null, |servers| &servers[&recorded.key]);
            if let Some(entry) = servers.get_mut(&key).and_then(Value::as_object_mut) {
                unwrap(entry, before, &receipt.launcher);
            }
        }
    }
    if let Some(settings) = settings.as_object_mut().filter(|_| !receipt.events.is_empty()) {
        remove_hooks(settings, &original, receipt);
    }
    let text = current.text_with(&settings)?;
    let is_empty = text.chars().all(|character| character.is_whitespace() || "{}".contains(character));
    Ok(Some(text).filter(|_| !is_empty || receipt.original.is_some()))
}

/// The server's command is taken from the entry as it is now, so that the user's changes to it stay.
fn unwrap(entry: &mut Map<String, Value>, before: &Value, launcher: &Launcher) {
    let words = entry.get("args").and_then(Value::as_array).cloned().unwrap_or_default();
    let server =
        words.iter().position(|word| word == "--").and_then(|index| words[index + 1..].split_first());
    if let Some((program, arguments)) = server {
        entry.insert("command".into(), program.clone());
        entry.insert("args".into(), arguments.into());
        remove_if_empty_and_new(entry, "args", before);
    } else {
        remote::unwrap(entry, &words, before);
    }
    if let Some(forwarded) = entry.get_mut("env_vars").and_then(Value::as_array_mut) {
        let was_there =
            |name: &Value| before["env_vars"].as_array().is_some_and(|names| names.contains(name));
        forwarded.retain(|name| was_there(name) || !launcher.variables.iter().any(|own| name == own));
        remove_if_empty_and_new(entry, "env_vars", before);
    }
}

fn remove_hooks(settings: &mut Map<String, Value>, original: &Value, receipt: &Receipt) {
    let Some(events) = settings.get_mut("hooks").and_then(Value::as_object_mut) else { return };
    for event in &receipt.events {
        if let Some(list) = events.get_mut(event).and_then(Value::as_array_mut) {
            hooks::remove(list, &receipt.launcher);
        }
        remove_if_empty_and_new(events, event, &original["hooks"]);
    }
    remove_if_empty_and_new(settings, "hooks", original);
    // Any hooks that remain need it.
    if !settings.contains_key("hooks")
        && original.get("version").is_none()
        && settings.get("version") == Some(&json!(1))
    {
        settings.shift_remove("version");
    }
}

fn remove_if_empty_and_new(object: &mut Map<String, Value>, key: &str, before: &Value) {
    if object.get(key).is_some_and(|value| *value == json!([]) || *value == json!({}))
        && before[key].is_null()
    {
        object.shift_remove(key);
    }
}
