//! The coding agents whose hooks are understood, and how their events are told apart.

use wardpost_model::json::Node;

/// A coding agent, which decides the format of events and answers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Client {
    /// Claude Code.
    ClaudeCode,
    /// Codex.
    Codex,
    /// Cursor's editor and its CLI.
    Cursor,
    /// Gemini CLI.
    Gemini,
    /// Copilot CLI, and Copilot in VS Code.
    Copilot,
}

impl Client {
    /// Every one.
    pub const ALL: [Self; 5] = [Self::ClaudeCode, Self::Codex, Self::Cursor, Self::Gemini, Self::Copilot];

    /// Its name on the command line and in records.
    pub fn name(self) -> &'static str {
        match self {
            Self::ClaudeCode => "claude-code",
            Self::Codex => "codex",
            Self::Cursor => "cursor",
            Self::Gemini => "gemini",
            Self::Copilot => "copilot",
        }
    }

    /// The sender of `event`, for a hook whose command line has `named` it or not.
    pub fn of(event: Node<'_>, named: Option<Self>) -> Self {
        match (named, Self::recognize(event)) {
            // These two also run the hooks in Claude Code's settings, but with events of their own.
            (Some(Self::ClaudeCode), other @ (Self::Cursor | Self::Copilot)) => other,
            (named, recognized) => named.unwrap_or(recognized),
        }
    }

    fn recognize(event: Node<'_>) -> Self {
        let has = |key| event.get(key).is_some();
        let name = event.get("hook_event_name").and_then(Node::as_str).unwrap_or_default();
        if has("toolName") {
            Self::Copilot
        } else if has("cursor_version") || name.starts_with(char::is_lowercase) {
            Self::Cursor
        } else if matches!(&*name, "BeforeTool" | "AfterTool") {
            Self::Gemini
        } else if has("turn_id") && has("model") {
            Self::Codex
        } else if has("timestamp") && !has("permission_mode") {
            Self::Copilot
        } else {
            Self::ClaudeCode
        }
    }

    /// Whether a hook can give a tool other arguments and leave the client's permission prompts in force. Codex and
    /// Cursor take them only together with an `allow`.
    pub(crate) fn takes_new_arguments(self) -> bool {
        !matches!(self, Self::Codex | Self::Cursor)
    }
}
