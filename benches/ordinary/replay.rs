//! A server on standard input and output that answers the calls of one task.

use std::fs;
use std::io;
use std::process::ExitCode;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

/// The argument that makes the benchmark's own program this server. The next is a JSON file of [`Step`]s.
pub(crate) const ON_STDIO: &str = "replay";

#[derive(Deserialize, Serialize)]
pub(super) struct Step {
    pub(super) tool: String,
    pub(super) arguments: Value,
    pub(super) result: Value,
}

pub(crate) fn serve_stdio(steps: &str) -> ExitCode {
    let steps: Vec<Step> = serde_json::from_slice(&fs::read(steps).unwrap()).unwrap();
    for line in io::stdin().lines() {
        let request: Value = serde_json::from_str(&line.unwrap()).unwrap();
        let (Some(id), params) = (request.get("id"), &request["params"]) else { continue };
        let result = match request["method"].as_str().unwrap() {
            "initialize" => json!({
                "protocolVersion": params["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "replay", "version": "1"},
            }),
            "tools/list" => {
                let tool = |step: &Step| json!({"name": step.tool, "inputSchema": {"type": "object"}});
                json!({"tools": steps.iter().map(tool).collect::<Vec<_>>()})
            }
            _ => {
                match steps.iter().find(|it| params["name"] == it.tool && params["arguments"] == it.arguments)
                {
                    Some(step) => step.result.clone(),
                    None => {
                        json!({"content": [{"type": "text", "text": "The call was altered."}], "isError": true})
                    }
                }
            }
        };
        println!("{}", json!({"jsonrpc": "2.0", "id": id, "result": result}));
    }
    ExitCode::SUCCESS
}
