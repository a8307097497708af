//! Adds Wardpost's hook to a client's settings, beside the user's own hooks.

use serde_json::{Map, Value, json};

use crate::client::Client;
use crate::invocation::Invocation;
use crate::launcher::Launcher;
use crate::plan::{Note, Plan};
use crate::receipt::Receipt;

/// Longer than the hook gives itself, so that it refuses a call before a client gives up and lets the call through.
const TIMEOUT_SECONDS: u64 = 60;

fn events(client: Client) -> &'static [&'static str] {
    match client {
        Client::ClaudeCode => &["PreToolUse", "PostToolUse", "PostToolUseFailure"],
        Client::Codex => &["PreToolUse", "PostToolUse"],
        Client::Cursor => &["preToolUse", "beforeReadFile", "postToolUse", "postToolUseFailure"],
        Client::Gemini => &["BeforeTool", "AfterTool"],
        Client::Copilot | Client::VsCode => &["preToolUse", "postToolUse", "postToolUseFailure"],
        Client::ClaudeDesktop => &[],
    }
}

/// What goes into the list of each event. It has no matcher, so it applies to every tool.
fn entry(client: Client, command: &str) -> Value {
    let timeout = TIMEOUT_SECONDS;
    match client {
        Client::ClaudeCode | Client::ClaudeDesktop => {
            json!({"hooks": [{"type": "command", "command": command, "timeout": timeout, "onFailure": "block"}]})
        }
        Client::Codex => json!({"hooks": [{"type": "command", "command": command, "timeout": timeout}]}),
        Client::Cursor => json!({"command": command, "timeout": timeout, "failClosed": true}),
        Client::Gemini => {
            json!({"hooks": [{"name": "wardpost", "type": "command", "command": command, "timeout": timeout * 1000}]})
        }
        Client::Copilot | Client::VsCode => {
            json!({"type": "command", "bash": command, "timeoutSec": timeout})
        }
    }
}

/// Adds the hook to each event that lacks one, and returns all the events whose hook is Wardpost's to remove.
pub(crate) fn add(
    settings: &mut Map<String, Value>,
    client: Client,
    launcher: &Launcher,
    receipt: Option<&Receipt>,
    plan: &mut Plan,
) -> Result<Vec<String>, String> {
    let command = launcher.hook_command(client.hook_format());
    if matches!(client, Client::Cursor | Client::Copilot | Client::VsCode)
        && !settings.contains_key("version")
    {
        settings.shift_insert(0, "version".into(), 1.into());
    }
    let hooks =
        container(settings, "hooks", json!({})).as_object_mut().ok_or("its `hooks` is not an object")?;
    let (mut ours, mut added, mut foreign) = (Vec::new(), Vec::new(), Vec::new());
    for &event in events(client) {
        let list = container(hooks, event, json!([])).as_array_mut();
        let list = list.ok_or_else(|| format!("its `hooks.{event}` is not a list"))?;
        let earlier =
            receipt.filter(|receipt| receipt.events.iter().any(|it| it == event)).map(|it| &it.launcher);
        let is_ours = |handler: &&mut Value| earlier.is_some_and(|earlier| is_installed_by(handler, earlier));
        if let Some(handler) = handlers(list).find(is_ours) {
            if earlier.is_some_and(|earlier| earlier.hook_command(client.hook_format()) != command) {
                let key = if handler.get("command").is_some() { "command" } else { "bash" };
                handler[key] = command.as_str().into();
            }
        } else if handlers(list).any(|handler| Invocation::of_hook(handler).is_some()) {
            // A second hook would judge each call twice, and use up an approval.
            foreign.push(event);
            continue;
        } else {
            list.push(entry(client, &command));
            added.push(event);
        }
        ours.push(event.to_owned());
    }
    if !added.is_empty() {
        plan.notes.push(Note::Info(format!("add the hook to {}", added.join(", "))));
    }
    if !foreign.is_empty() {
        plan.notes.push(Note::Info(format!(
            "the Wardpost hook that is on {} already stays as it is",
            foreign.join(", ")
        )));
    }
    Ok(ours)
}

/// Takes the hook that `launcher` runs out of one event's list, with any group that this leaves empty.
pub(crate) fn remove(list: &mut Vec<Value>, launcher: &Launcher) {
    list.retain_mut(|entry| match entry.get_mut("hooks").and_then(Value::as_array_mut) {
        Some(group) if !group.is_empty() => {
            group.retain(|handler| !is_installed_by(handler, launcher));
            !group.is_empty()
        }
        _ => !is_installed_by(entry, launcher),
    });
}

/// The setting with which the user has turned hooks off, if there is one.
pub(crate) fn disabling_setting(settings: &Value) -> Option<&'static str> {
    let disabled = settings["hooksConfig"]["disabled"].as_array();
    let switches = [
        ("disableAllHooks", settings["disableAllHooks"] == true),
        ("features.hooks", settings["features"]["hooks"] == false),
        ("hooksConfig.enabled", settings["hooksConfig"]["enabled"] == false),
        ("hooksConfig.disabled", disabled.is_some_and(|names| names.iter().any(|name| name == "wardpost"))),
    ];
    switches.into_iter().find_map(|(key, is_off)| is_off.then_some(key))
}

fn is_installed_by(handler: &Value, launcher: &Launcher) -> bool {
    Invocation::of_hook(handler).is_some_and(|hook| hook.program == launcher.program)
}

/// Some clients have their handlers in groups, and others directly in the event's list.
fn handlers(list: &mut [Value]) -> impl Iterator<Item = &mut Value> {
    list.iter_mut().flat_map(|entry| match entry["hooks"].is_array() {
        true => entry["hooks"].as_array_mut().map(Vec::as_mut_slice).unwrap_or_default(),
        false => std::slice::from_mut(entry),
    })
}

fn container<'a>(parent: &'a mut Map<String, Value>, key: &str, empty: Value) -> &'a mut Value {
    let member = parent.entry(key).or_insert(Value::Null);
    if member.is_null() {
        *member = empty;
    }
    member
}
