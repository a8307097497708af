//! Judges a hook event, and chooses the answer.

use wardpost_control::Gateway;
use wardpost_engine::{Caller, Engine, FileContents, Preview, Waivers, Window};
use wardpost_model::json::{Json, Limits, Node};
use wardpost_model::{HOOK_UPSTREAM, Operation, Outcome, Payload, Principal, Reading, Run, ToolName};
use wardpost_policy::{CallContext, CallRequest, Policy};

use crate::client::Client;
use crate::event::{HookEvent, Phase, Translated};
use crate::files::WrittenFile;
use crate::tools::operation_of;
use crate::{answer, cursor};

impl HookEvent {
    /// Judges it as `principal`, and returns the JSON to print.
    pub async fn judge(&self, gateway: &Gateway, principal: Principal) -> Result<String, String> {
        let caller = Caller::from_environment(principal, self.session().as_deref().map(Window::of_session));
        let generation = gateway.generation();
        let (engine, policy, limits) = (gateway.engine(), generation.policy(), generation.config().limits);
        let Translated { event: sent, arguments: translation } = self.translate(limits)?;
        let target =
            policy.named_target(ToolName::new(HOOK_UPSTREAM, self.tool()), operation_of(self.tool()));
        let target = target.called_from(sent.root().get("cwd").and_then(Node::as_str).as_deref())?;
        let target = target.sent_as(self.sent_as());
        let file = WrittenFile::of(self.tool(), sent.root()).filter(|_| self.client.takes_new_arguments());
        let event = match file.as_ref().filter(|_| self.phase != Phase::Before) {
            Some(file) => without_hidden_text(sent.clone(), file, engine, policy, &caller.principal).await?,
            None => sent.clone(),
        };
        let request = || {
            let arguments =
                event.root().get("tool_input").map(|input| Payload::new(input, limits)).transpose();
            let arguments = arguments.map_err(|error| error.to_string())?.unwrap_or_else(Payload::empty);
            Ok::<_, String>(CallRequest { target: target.clone(), arguments })
        };

        if self.phase == Phase::Before {
            let (is_write, file) = (file.is_some(), file.map(|file| file.into_write(limits.bytes)));
            return Ok(match engine.advise(policy, &caller, request()?, file).await {
                Ok(allowed) if allowed.message().as_str() == event.as_str() => answer::NONE.into(),
                Ok(allowed) => {
                    let changed = allowed.arguments();
                    let changed = translation.map_or(Some(changed.raw().into()), |it| it.for_client(changed));
                    self.with_arguments(changed.as_deref(), is_write, allowed.decision())
                }
                Err(refusal) => self.refusal(refusal.message()),
            });
        }
        // `preToolUse` has let this read through, unless Cursor made it for another reason. So only a denial is news.
        if self.phase == Phase::BeforeShowing
            && (!cursor::has_hook_for("preToolUse") || would_deny(engine, policy, &caller, request()?).await)
            && let Err(refusal) = engine.advise(policy, &caller, request()?, None).await
        {
            return Ok(self.refusal(refusal.message()));
        }

        let key = self.phase.result_key();
        let said = event.root().get(key).ok_or("the event has no result")?;
        let read =
            |result: Node<'_>| Payload::reading(result, limits, |path, _, _| reading(self.client, path));
        let outcome = engine.screen_reported_result(policy, &caller, request()?, said, read).await;
        Ok(match outcome.map_err(|error| error.to_string())? {
            Ok((_, screened)) => {
                let original = sent.root().get(key).map(Node::raw);
                match screened.message().root().get(key).filter(|cleaned| Some(cleaned.raw()) != original) {
                    None => answer::NONE.into(),
                    Some(cleaned) => {
                        self.with_result(cleaned, screened.notice().map(|notice| &*notice.message))
                    }
                }
            }
            Err(refusal) => self.refusal(refusal.message()),
        })
    }
}

/// Whether the policy denies `request` to a new run. Nothing is counted or recorded.
async fn would_deny(engine: &Engine, policy: &Policy, caller: &Caller, request: CallRequest) -> bool {
    let preview = Preview { store: None, vault: engine.broker().vault() };
    let context = CallContext::new(caller.principal.clone(), Run::default());
    let previewed = preview.judge(policy, request, context, None, &Waivers::default()).await;
    !previewed.is_ok_and(|previewed| previewed.decision.verdict != Outcome::Deny)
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
    let earlier: [&[&str]; 5] = [
        &["tool_response", "originalFile"],
        &["tool_response", "originalFileContents"],
        &["tool_response", "returnDisplay", "originalContent"],
        &["tool_input", "old_string"],
        &["tool_input", "old_str"],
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

/// Images and documents come in base64, which a redaction could only corrupt. Gemini CLI's `returnDisplay` is for the user.
fn reading(client: Client, path: &str) -> Reading {
    let is_skipped = match client {
        Client::ClaudeCode => {
            path == "/file/base64" || (path.starts_with("/pages/") && path.ends_with("/base64"))
        }
        Client::Gemini => path.starts_with("/returnDisplay") || path.ends_with("/inlineData/data"),
        Client::Copilot => path.starts_with("/binaryResultsForLlm/") && path.ends_with("/data"),
        Client::Codex | Client::Cursor => false,
    };
    if is_skipped { Reading::Skipped } else { Reading::Text }
}
