//! The credential broker: what is filled in, what is refused, and what never comes back.

mod arguments;
mod commands;
mod echoes;
mod upstreams;

use serde_json::json;

use crate::support::{AGENT, Fixture, Message, Project};

/// It has a character for each kind of escaping.
const SECRET: &str = "tK9/vR2+q\"8\\mZ &é?x7Lw4";
const ROTATED: &str = "second-value-7f3a91c0";
const PLACEHOLDER: &str = "${credential:token}";

async fn set(project: &Project, id: &str, value: &str, flags: &[&str]) {
    let arguments = [&["credential", "set", id], flags].concat();
    project.run_with_input(&arguments, format!("{value}\n")).await.exits(0);
}

/// Sets `token` to [`SECRET`], for [`AGENT`] in the `text` of `echo`.
async fn grant(project: &Project) {
    set(project, "token", SECRET, &["--agent", AGENT, "--tool", "up__echo", "--arg", "text"]).await;
}

async fn echo(stage: &Fixture, text: &str) -> Message {
    stage.call("echo", json!({ "text": text })).await
}

/// The `text` of the upstream's latest call.
fn sent(stage: &Fixture) -> String {
    stage.upstream.calls().last().unwrap()["params"]["arguments"]["text"].as_str().unwrap().to_owned()
}

#[track_caller]
fn assert_unresolvable(answer: &Message) {
    assert_eq!(answer.refusal()["reason"], "credential_unresolvable", "{answer:?}");
}
