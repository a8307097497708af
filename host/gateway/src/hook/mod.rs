//! The front door for a coding agent's own tools: one of Claude Code's hook events in, one answer out.

mod answer;
mod files;

use wardpost_model::json::{Json, Node};
use wardpost_model::{Operation, Origin, Payload, Reading};

use crate::pipeline::Contents;
use crate::{Claims, Gateway, Generation, Request};
use files::WrittenFile;

/// The upstream that these tools belong to in policy.
pub(crate) const UPSTREAM: &str = "builtin";

/// Any other tool is a `write`, unless the configuration says otherwise.
const OPERATIONS: [(Operation, &[&str]); 2] = [
    (
        Operation::Read,
        &["Read", "Glob", "Grep", "LS", "NotebookRead", "WebFetch", "WebSearch", "BashOutput", "TaskOutput"],
    ),
    (Operation::Execute, &["Bash", "PowerShell", "Monitor"]),
];

#[derive(Clone, Copy, PartialEq, Eq)]
enum Moment {
    Before,
    After,
    /// The tool failed, and what it said cannot be replaced.
    Failed,
}

/// What a hook was told.
pub struct HookEvent {
    message: Json,
    moment: Moment,
    tool: String,
}

impl HookEvent {
    /// The error says what is wrong with `message`.
    pub fn read(message: Json) -> Result<Self, String> {
        let text = |key| message.root().get(key).and_then(Node::as_str).filter(|text| !text.is_empty());
        let (moment, needed) = match text("hook_event_name").as_deref() {
            Some("PreToolUse") => (Moment::Before, "tool_input"),
            Some("PostToolUse") => (Moment::After, "tool_response"),
            Some("PostToolUseFailure") => (Moment::Failed, "error"),
            _ => return Err("`hook_event_name` must be PreToolUse, PostToolUse or PostToolUseFailure".into()),
        };
        let tool = text("tool_name").ok_or("the event has no `tool_name`")?.into_owned();
        message.root().get(needed).ok_or_else(|| format!("the event has no `{needed}`"))?;
        Ok(Self { message, moment, tool })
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
        (self.moment != Moment::Before).then(|| self.refusal(&reason))
    }

    fn refusal(&self, reason: &str) -> String {
        match self.moment {
            Moment::Before => answer::deny(reason),
            Moment::After => answer::withhold(self.message.root().get("tool_response"), reason),
            Moment::Failed => answer::warn(),
        }
    }

    /// Judges it as `agent`, and returns the JSON to print.
    pub async fn judge(&self, gateway: &Gateway, agent: String) -> Result<String, String> {
        let (generation, claims) = (gateway.generation(), Claims::from_environment());
        let limits = generation.config().limits;
        let operation = OPERATIONS
            .iter()
            .find(|(_, tools)| tools.contains(&&*self.tool))
            .map(|(operation, _)| *operation);
        let target = generation.named_target(format!("{UPSTREAM}__{}", self.tool), operation);
        let target = target.called_from(self.message.root().get("cwd").and_then(Node::as_str).as_deref())?;
        let mut event = Json::parse(self.message.as_str(), limits).map_err(|error| error.to_string())?;
        let file = WrittenFile::of(&self.tool, event.root());
        if let Some(file) = file.as_ref().filter(|_| self.moment != Moment::Before) {
            event = without_hidden_text(event, file, gateway, &generation, &agent).await?;
        }
        let arguments = event.root().get("tool_input").map(|input| Payload::new(input, limits)).transpose();
        let arguments = arguments.map_err(|error| error.to_string())?.unwrap_or_else(Payload::empty);
        let request = Request { agent, target, arguments };

        let key = match self.moment {
            Moment::Before => {
                let (is_write, file) = (file.is_some(), file.map(|file| file.into_write(limits.bytes)));
                return Ok(match gateway.judge_call(generation, request, &claims, None, file).await {
                    Ok(permitted) if permitted.message().as_str() == event.as_str() => answer::NONE.into(),
                    Ok(permitted) => answer::ask(permitted.arguments(), is_write),
                    Err(refusal) => self.refusal(refusal.message.as_deref().unwrap_or_default()),
                });
            }
            Moment::After => "tool_response",
            Moment::Failed => "error",
        };
        let said = event.root().get(key).ok_or("the event has no result")?;
        let scrubbed = gateway.shared.broker.vault().scrub_json(said).map_err(|error| error.to_string())?;
        let result = Payload::reading(scrubbed.root().get(key).unwrap_or(said), limits, reading);
        let result = result.map_err(|error| error.to_string())?;
        Ok(match gateway.judge_alone(generation, request, &claims, Origin::Result, result).await {
            Ok(passed) => {
                let original = self.message.root().get(key).map(Node::raw);
                match passed.message.root().get(key).filter(|cleaned| Some(cleaned.raw()) != original) {
                    None => answer::NONE.into(),
                    Some(_) if self.moment == Moment::Failed => answer::warn(),
                    Some(cleaned) => answer::replace(cleaned),
                }
            }
            Err(refusal) => self.refusal(refusal.message.as_deref().unwrap_or_default()),
        })
    }
}

/// The `event` that follows a change of `file`, with markers for that file's hidden text. Its input has the text that
/// was put back, and its response a patch that guards would not know a secret in.
async fn without_hidden_text(
    event: Json,
    file: &WrittenFile,
    gateway: &Gateway,
    generation: &Generation,
    agent: &str,
) -> Result<Json, String> {
    let now = match file.contents(generation.config().limits.bytes) {
        Contents::Text(text) => text,
        Contents::Refused => String::new(),
        Contents::Failed(cause) => return Err(format!("its file may have hidden text, and {cause}")),
    };
    let earlier = [
        ["tool_response", "originalFile"],
        ["tool_response", "originalFileContents"],
        ["tool_input", "old_string"],
    ];
    let earlier: Vec<_> = earlier.iter().filter_map(|keys| event.root().at(keys)?.as_str()).collect();
    let versions: Vec<&str> = earlier.iter().map(|text| &**text).chain([&*now]).collect();
    let target = generation.named_target(WrittenFile::reader(), Some(Operation::Read));
    let read = Request { agent: agent.to_owned(), target, arguments: Payload::empty() };
    match gateway.mask_for(generation, read, &versions).await {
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
