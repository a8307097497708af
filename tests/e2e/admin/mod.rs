//! The admin API.

mod access;
mod comments;
mod contract;
mod credentials;
mod edits;
mod heartbeats;
mod records;
mod remote;
mod removed_agents;
mod roles;
mod sign_in;
mod suspension;

use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use wardpost_model::sha256_hex;

use crate::support::{ADMIN_KEY, Gateway, Message, Project};

const THREATS: &str =
    "[[plugins]]\nname = \"threats\"\nsource = \"builtin:threat-feed\"\nfiles = [\"blocked.txt\"]\n";

/// A request with no key, for a `line` such as `GET /api/agents`. A null body is none.
fn request(gateway: &Gateway, line: &str, body: &Value) -> RequestBuilder {
    let (method, path) = line.split_once(' ').unwrap();
    let request = gateway.request(Method::from_bytes(method.as_bytes()).unwrap(), path);
    if body.is_null() { request } else { request.json(body) }
}

async fn ask(gateway: &Gateway, line: &str, body: Value) -> Message {
    gateway.answer(request(gateway, line, &body).bearer_auth(ADMIN_KEY)).await
}

/// The table of a named key, whose key is [`key_of`] its name.
pub(crate) fn named_key(name: &str, role: &str) -> String {
    format!("[admins.{name}]\nrole = {role:?}\nkey_sha256 = {:?}\n", sha256_hex(key_of(name)))
}

pub(crate) fn key_of(name: &str) -> String {
    format!("made-up-key-of-{name}")
}

/// The answer to a request without a body, made with the named key of `name`.
pub(crate) async fn ask_as(gateway: &Gateway, name: &str, line: &str) -> Message {
    gateway.answer(request(gateway, line, &Value::Null).bearer_auth(key_of(name))).await
}

/// What the audit log says that operators did, each with who did it.
async fn deeds(project: &Project) -> Vec<String> {
    let deed = |record: &Value| {
        format!("{}: {}", record["by"].as_str().unwrap(), record["action"].as_str().unwrap())
    };
    project.audit("admin").await.iter().map(deed).collect()
}

/// The answer to a request that must succeed.
async fn act(gateway: &Gateway, line: &str, body: Value) -> Value {
    let answer = ask(gateway, line, body).await;
    assert_eq!(answer.status, Some(200), "{line}: {answer:?}");
    (*answer).clone()
}

async fn get(gateway: &Gateway, path: &str) -> Value {
    act(gateway, &format!("GET /api/{path}"), Value::Null).await
}

/// One field of each item of a list.
fn column(list: &Value, field: &str) -> Vec<Value> {
    list.as_array().unwrap().iter().map(|item| item[field].clone()).collect()
}

/// What the audit log says that operators did.
async fn actions(project: &Project) -> Vec<Value> {
    column(&project.audit("admin").await.into(), "action")
}

/// The method and the path's template of every operation in an OpenAPI description.
fn operations(description: &Value) -> Vec<(String, String)> {
    let paths = description["paths"].as_object().unwrap().iter();
    paths
        .flat_map(|(path, item)| {
            item.as_object().unwrap().keys().map(|method| (method.to_uppercase(), path.clone()))
        })
        .collect()
}
