//! The loop in which a model calls tools until it has an answer.

use std::sync::atomic::Ordering;

use http::StatusCode;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use tokio::time::timeout;

use crate::{Error, Model};

/// A function that the model may call. It reads from an MCP tool definition.
#[derive(Clone, Debug, Serialize, Deserialize)]
pub struct Tool {
    /// What the model calls it.
    pub name: String,
    /// What it does.
    #[serde(default)]
    pub description: String,
    /// A JSON Schema of its arguments.
    #[serde(alias = "inputSchema")]
    pub parameters: Value,
}

#[derive(Deserialize)]
struct Completion {
    choices: Vec<Choice>,
}

#[derive(Deserialize)]
struct Choice {
    message: Option<Value>,
    finish_reason: Option<String>,
}

#[derive(Deserialize)]
struct AssistantMessage {
    content: Option<Value>,
    refusal: Option<String>,
    tool_calls: Option<Vec<ToolCall>>,
}

#[derive(Deserialize)]
struct ToolCall {
    id: String,
    function: Function,
}

#[derive(Deserialize)]
struct Function {
    name: String,
    arguments: String,
}

impl Model {
    /// Lets the model work on `task`, and returns its final text.
    /// `run` gets a tool's name and arguments, and gives what the model is told.
    /// A call that cannot be run is explained to the model, which may try again.
    pub async fn run_task<Running: Future<Output = String>>(
        &self,
        instructions: &str,
        task: &str,
        tools: &[Tool],
        run: impl Fn(String, Map<String, Value>) -> Running,
    ) -> Result<String, Error> {
        let mut messages = vec![
            json!({"role": "system", "content": instructions}),
            json!({"role": "user", "content": task}),
        ];
        let turns = async {
            let mut mistake = None;
            for _ in 0..self.limits.turns {
                let (message, reply) = self.complete(&messages, tools).await?;
                let Some(calls) = reply.tool_calls.filter(|calls| !calls.is_empty()) else {
                    let text = reply.content.as_ref().and_then(text_of).or(reply.refusal);
                    return text.ok_or(Error::Empty("it has neither text nor tool calls"));
                };
                if calls.len() > self.limits.calls_per_turn {
                    return Err(Error::TooManyCalls(self.limits.calls_per_turn));
                }
                // It goes back whole, because some endpoints sign fields of their own and demand them again.
                messages.push(message);
                for ToolCall { id, function } in calls {
                    let content = match function.checked_arguments(tools) {
                        Ok(arguments) => run(function.name, arguments).await,
                        Err(fault) => format!("Not run: {}.", mistake.insert(self.sanitize(&fault))),
                    };
                    messages.push(json!({"role": "tool", "tool_call_id": id, "content": content}));
                }
            }
            Err(Error::TooManyTurns { turns: self.limits.turns, mistake })
        };
        timeout(self.limits.time, turns).await.map_err(|_| Error::TimedOut(self.limits.time))?
    }

    /// Requests the model's next message, and returns it both as JSON and parsed.
    async fn complete(&self, messages: &[Value], tools: &[Tool]) -> Result<(Value, AssistantMessage), Error> {
        let mut request = json!({"model": self.name, "messages": messages});
        // An empty list is an error to some endpoints.
        if !tools.is_empty() {
            request["tools"] =
                tools.iter().map(|tool| json!({"type": "function", "function": tool})).collect();
        }
        let body = self.post_with_reasoning_setting(request).await?;

        let malformed = |error: serde_json::Error| Error::Malformed(self.sanitize(&error.to_string()));
        let Completion { choices } = serde_json::from_slice(&body).map_err(malformed)?;
        let Choice { message, finish_reason } =
            choices.into_iter().next().ok_or(Error::Empty("it has no choices"))?;
        // Mistral also has `model_length`, and Gemini adds its own reason after `content_filter`.
        let is_cut = |reason: &String| reason.ends_with("length") || reason.starts_with("content_filter");
        if let Some(reason) = finish_reason.filter(is_cut) {
            return Err(Error::Truncated(self.sanitize(&reason)));
        }
        let message = message.ok_or(Error::Empty("it has no message"))?;
        let reply = AssistantMessage::deserialize(&message).map_err(malformed)?;
        Ok((message, reply))
    }

    /// Posts `request`. Some models refuse tools unless `reasoning_effort` is `none`, and others refuse that
    /// parameter, so it is sent only once the endpoint has asked for it.
    async fn post_with_reasoning_setting(&self, mut request: Value) -> Result<Vec<u8>, Error> {
        let has_tools = request.get("tools").is_some();
        if !(has_tools && self.needs_reasoning_off.load(Ordering::Relaxed)) {
            match self.post(&request).await {
                Err(Error::Status { status: StatusCode::BAD_REQUEST, message, .. })
                    if has_tools && message.contains("reasoning_effort") =>
                {
                    self.needs_reasoning_off.store(true, Ordering::Relaxed);
                }
                outcome => return outcome,
            }
        }
        request["reasoning_effort"] = "none".into();
        self.post(&request).await
    }
}

/// A message's text. Mistral sends a list of chunks, some of which hold the model's thinking and not its answer.
fn text_of(content: &Value) -> Option<String> {
    let Some(chunks) = content.as_array() else { return content.as_str().map(String::from) };
    let texts =
        chunks.iter().filter(|chunk| chunk["type"] == "text").filter_map(|chunk| chunk["text"].as_str());
    Some(texts.collect::<String>()).filter(|text| !text.is_empty())
}

impl Function {
    fn checked_arguments(&self, tools: &[Tool]) -> Result<Map<String, Value>, String> {
        let Self { name, arguments } = self;
        if !tools.iter().any(|tool| tool.name == *name) {
            return Err(format!("there is no tool `{name}`"));
        }
        serde_json::from_str(arguments)
            .map_err(|error| format!("the arguments of `{name}` are not a JSON object ({error})"))
    }
}
