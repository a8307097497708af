//! A running `serve` and its HTTP routes.

use reqwest::{Method, RequestBuilder};
use serde_json::Value;
use tokio::process::Command;

use super::{ADMIN_KEY, AGENT_KEY, Client, Era, Message, Process, with_timeout};

pub(crate) struct Gateway {
    pub(crate) process: Process,
    /// `http://127.0.0.1:PORT`.
    pub(crate) url: String,
    http: reqwest::Client,
}

impl Gateway {
    /// Runs a `serve` command and waits until it listens.
    pub(crate) async fn start(command: &mut Command) -> Self {
        let process = Process::spawn(command);
        let line = process.says("listening on http://").await;
        let url = line.split_whitespace().find(|word| word.starts_with("http://")).unwrap();
        let url = url.trim_end_matches(|character: char| !character.is_ascii_digit()).to_owned();
        Self::at(process, url)
    }

    /// Wraps a process that is already answering at `url`.
    pub(crate) fn at(process: Process, url: String) -> Self {
        Self { process, url, http: reqwest::Client::builder().no_proxy().build().unwrap() }
    }

    /// A request with no key.
    pub(crate) fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.http.request(method, format!("{}{path}", self.url))
    }

    /// A POST of JSON with no key, as an MCP client would make it.
    pub(crate) fn post(&self, path: &str, body: impl Into<reqwest::Body>) -> RequestBuilder {
        self.request(Method::POST, path)
            .header("content-type", "application/json")
            .header("accept", "application/json, text/event-stream")
            .body(body)
    }

    /// Sends a request and reads the whole answer.
    pub(crate) async fn answer(&self, request: RequestBuilder) -> Message {
        let response = with_timeout("an HTTP response", request.send()).await.unwrap();
        let status = response.status().as_u16();
        Message::new(&with_timeout("its body", response.bytes()).await.unwrap(), Some(status))
    }

    /// An MCP client that is connected to `path`.
    pub(crate) async fn client(&self, path: &str, key: &str, era: Era) -> Client {
        Client::over_http(&format!("{}{path}", self.url), key, era).await
    }

    /// The decision of `/v1/evaluate` for the default agent.
    pub(crate) async fn evaluate(&self, question: Value) -> Value {
        self.succeed(self.post("/v1/evaluate", question.to_string()).bearer_auth(AGENT_KEY)).await
    }

    pub(crate) async fn status(&self) -> Value {
        self.succeed(self.request(Method::GET, "/api/status").bearer_auth(ADMIN_KEY)).await
    }

    pub(crate) async fn reaches_generation(&self, generation: u64) {
        self.process.says(&format!("generation {generation} is live")).await;
    }

    pub(crate) async fn refuses_reload(&self) {
        self.process.says("reload refused").await;
    }

    async fn succeed(&self, request: RequestBuilder) -> Value {
        let answer = self.answer(request).await;
        assert_eq!(answer.status, Some(200), "{answer:?}");
        (*answer).clone()
    }
}
