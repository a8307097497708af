//! Judges one of Claude Code's hook events.

use wardpost_control::Gateway;
use wardpost_engine::{Caller, Engine, FileContents, Window};
use wardpost_model::json::{Json, Limits, Node};
use wardpost_model::{HOOK_UPSTREAM, Operation, Payload, Principal, Reading, Run, ToolName};
use wardpost_policy::{CallContext, CallRequest, Policy};

use crate::answer;
use crate::files::WrittenFile;

/// Any other tool is a `write`, unless the configuration says otherwise.
const OPERATIONS: [(Operation, &[&str]); 2] = [
    (
        Operation::Read,
        &["Read", "Glob", "Grep", "LS", "NotebookRead", "WebFetch", "WebSearch", "BashOutput", "TaskOutput"],
    ),
    (Operation::Execute, &["Bash", "PowerShell", "Monitor"]),
];

/// What the coding agent's own `tool` is known to do.
pub fn operation_of(tool: &str) -> Option<Operation> {
    OPERATIONS.iter().find(|(_, tools)| tools.contains(&tool)).map(|(operation, _)| *operation)
}

#[derive(Clone, Copy, PartialEq, Eq)]
enum Phase {
    Before,
    After,
    /// The tool failed, and what it said cannot be replaced.
    Failed,
}

/// What a hook was told.
pub struct HookEvent {
    message: Json,
    phase: Phase,
    tool: String,
}

impl HookEvent {
    /// The error says what is wrong with `message`.
    pub fn read(message: Json) -> Result<Self, String> {
        let text = |key| message.root().get(key).and_then(Node::as_str).filter(|text| !text.is_empty());
        let (phase, needed) = match text("hook_event_name").as_deref() {
            Some("PreToolUse") => (Phase::Before, "tool_input"),
            Some("PostToolUse") => (Phase::After, "tool_response"),
            Some("PostToolUseFailure") => (Phase::Failed, "error"),
            _ => return Err("`hook_event_name` must be PreToolUse, PostToolUse or PostToolUseFailure".into()),
        };
        let tool = text("tool_name").ok_or("the event has no `tool_name`")?.into_owned();
        message.root().get(needed).ok_or_else(|| format!("the event has no `{needed}`"))?;
        Ok(Self { message, phase, tool })
    }

    /// Whether it is about an MCP server's tool, which `wrap` or `serve` judges under that server's name.
    pub fn is_mcp(&self) -> bool {
        self.tool.starts_with("mcp__")
    }

    /// The answer for when it could not be judged. None where only exit status 2 says so: that stops a call,
    /// but would let a result through.
    pub fn failure(&self, cause: &str) -> Option<String> {
        let reason = format!(
            "The tool did run, but Wardpost withheld its result, because it could not be judged: {cause}"
        );
        (self.phase != Phase::Before).then(|| self.refusal(&reason))
    }

    fn refusal(&self, reason: &str) -> String {
        match self.phase {
            Phase::Before => answer::deny(reason),
            Phase::After => answer::withhold(self.message.root().get("tool_response"), reason),
            Phase::Failed => answer::warn(reason),
        }
    }

    /// Judges it as `principal`, and returns the JSON to print.
    pub async fn judge(&self, gateway: &Gateway, principal: Principal) -> Result<String, String> {
        // A sub-agent's events have the id of the session that started it.
        let session =
            self.message.root().get("session_id").and_then(Node::as_str).filter(|id| !id.is_empty());
        let caller = Caller::from_environment(principal, session.as_deref().map(Window::of_session));
        let generation = gateway.generation();
        let (engine, policy, limits) = (gateway.engine(), generation.policy(), generation.config().limits);
        let target = policy.named_target(ToolName::new(HOOK_UPSTREAM, &self.tool), operation_of(&self.tool));
        let target = target.called_from(self.message.root().get("cwd").and_then(Node::as_str).as_deref())?;
        let mut event = Json::parse(self.message.as_str(), limits).map_err(|error| error.to_string())?;
        let file = WrittenFile::of(&self.tool, event.root());
        if let Some(file) = file.as_ref().filter(|_| self.phase != Phase::Before) {
            event = without_hidden_text(event, file, engine, policy, &caller.principal).await?;
        }
        let arguments = event.root().get("tool_input").map(|input| Payload::new(input, limits)).transpose();
        let arguments = arguments.map_err(|error| error.to_string())?.unwrap_or_else(Payload::empty);
        let request = CallRequest { target, arguments };

        let key = match self.phase {
            Phase::Before => {
                let (is_write, file) = (file.is_some(), file.map(|file| file.into_write(limits.bytes)));
                return Ok(match engine.advise(policy, &caller, request, file).await {
                    Ok(allowed) if allowed.message().as_str() == event.as_str() => answer::NONE.into(),
                    Ok(allowed) => answer::ask(allowed.arguments(), is_write, allowed.decision()),
                    Err(refusal) => self.refusal(refusal.message()),
                });
            }
            Phase::After => "tool_response",
            Phase::Failed => "error",
        };
        let said = event.root().get(key).ok_or("the event has no result")?;
        let read = |result: Node<'_>| Payload::reading(result, limits, reading);
        let outcome = engine.screen_reported_result(policy, &caller, request, said, read).await;
        Ok(match outcome.map_err(|error| error.to_string())? {
            Ok((_, screened)) => {
                let notice = screened.notice().map(|notice| &*notice.message);
                let original = self.message.root().get(key).map(Node::raw);
                match screened.message().root().get(key).filter(|cleaned| Some(cleaned.raw()) != original) {
                    None => answer::NONE.into(),
                    Some(_) if self.phase == Phase::Failed => {
                        answer::warn(notice.unwrap_or("It has a stored credential."))
                    }
                    Some(cleaned) => answer::replace(cleaned, notice),
                }
            }
            Err(refusal) => self.refusal(refusal.message()),
        })
    }
}

/// The `event` that follows a change of `file`, with markers for that file's hidden text. Its input has the text that
/// was put back, and its response a patch that guards would not know a secret in.
async fn without_hidden_text(
    event: Json,
    file: &WrittenFile,
    engine: &Engine,
    policy: &Policy,
    principal: &Principal,
) -> Result<Json, String> {
    let now = match file.contents(policy.config().limits.bytes) {
        FileContents::Text(text) => text,
        FileContents::Refused => String::new(),
        FileContents::Failed(cause) => return Err(format!("its file may have hidden text, and {cause}")),
    };
    let earlier = [
        ["tool_response", "originalFile"],
        ["tool_response", "originalFileContents"],
        ["tool_input", "old_string"],
    ];
    let earlier: Vec<_> = earlier.iter().filter_map(|keys| event.root().at(keys)?.as_str()).collect();
    let versions: Vec<&str> = earlier.iter().map(|text| &**text).chain([&*now]).collect();
    let target = policy.named_target(WrittenFile::reader(), Some(Operation::Read));
    let target = target.called_from(event.root().get("cwd").and_then(Node::as_str).as_deref())?;
    // What a guard hides depends on the file's path.
    let arguments =
        Payload::new(file.read_arguments().root(), Limits::NONE).map_err(|error| error.to_string())?;
    let read =
        policy.call(CallRequest { target, arguments }, CallContext::new(principal.clone(), Run::default()));
    match policy.reply_mask(&engine.broker().vault(), &read, &versions).await {
        Ok(Some(mask)) => mask.apply(event.root()).map_err(|error| error.to_string()),
        Ok(None) => Ok(event.clone()),
        Err(grounds) => Err(grounds.message.unwrap_or_default()),
    }
}

/// `Read` gives images and documents in base64, which a redaction could only corrupt.
fn reading(path: &str, _: Node<'_>, _: Node<'_>) -> Reading {
    let is_media = path == "/file/base64" || (path.starts_with("/pages/") && path.ends_with("/base64"));
    if is_media { Reading::Skipped } else { Reading::Text }
}
