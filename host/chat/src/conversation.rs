//! The loop in which a model calls tools until it has an answer.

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
    message: Value,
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
                    let text = reply.content.as_ref().and_then(Value::as_str).map(String::from);
                    return (text.or(reply.refusal))
                        .ok_or_else(|| Error::Malformed("it has neither text nor tool calls".into()));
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
        let body = self.post(&request).await?;

        let malformed = |error: serde_json::Error| Error::Malformed(self.sanitize(&error.to_string()));
        let Completion { choices } = serde_json::from_slice(&body).map_err(malformed)?;
        let Choice { message, finish_reason } =
            choices.into_iter().next().ok_or_else(|| Error::Malformed("it has no choices".into()))?;
        if let Some(reason) = finish_reason.filter(|reason| reason == "length" || reason == "content_filter")
        {
            return Err(Error::Truncated(reason));
        }
        let reply = AssistantMessage::deserialize(&message).map_err(malformed)?;
        Ok((message, reply))
    }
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
