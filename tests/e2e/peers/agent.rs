//! An official client, connected through the gateway to one real server.

use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader, Lines};
use tokio::process::{ChildStdout, Command};

use super::installed;
use crate::support::{
    AGENT, AGENT_KEY, Browser, Era, Frontend, Gateway, Message, Process, Project, with_timeout,
};

#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Sdk {
    Python,
    /// `@modelcontextprotocol/sdk`, which knows only the older era.
    TypeScript1,
    /// `@modelcontextprotocol/client`.
    TypeScript2,
}

impl Sdk {
    fn driver(self) -> Command {
        let major = match self {
            Self::Python => return installed::python("client"),
            Self::TypeScript1 => "1",
            Self::TypeScript2 => "2",
        };
        let mut command = installed::node("client.cjs");
        command.arg(major);
        command
    }
}

/// A real server, as the project's configuration knows it.
pub(super) struct Server {
    pub(super) name: &'static str,
    pub(super) command: Vec<String>,
    /// The newest that it speaks.
    pub(super) era: Era,
}

impl Server {
    /// The configuration's tables for it, trusting its annotations, and for one agent with `grants`.
    pub(super) fn tables(&self, grants: &[&str]) -> String {
        let Self { name, command, .. } = self;
        format!(
            "[agents.{AGENT}]\nkey_env = \"AGENT_KEY\"\nmay_call = {grants:?}\n\
             [upstreams.{name}]\ncommand = {command:?}\ntrust_annotations = true\n"
        )
    }
}

pub(super) struct Agent {
    driver: Process,
    answers: Lines<BufReader<ChildStdout>>,
    upstream: &'static str,
    /// What stands before the server's own tool names.
    prefix: String,
    /// Each tool call so far: its name in policy, and the decision if it was refused.
    calls: Vec<(String, Option<Value>)>,
    _gateway: Option<Gateway>,
    /// Its person's, if it signs in.
    browser: Option<Browser>,
}

impl Agent {
    /// Connects, and asserts that the gateway cost the two ends no protocol version.
    pub(super) async fn connect(project: &Project, server: &Server, sdk: Sdk, frontend: Frontend) -> Self {
        let mut driver = sdk.driver();
        let gateway = if frontend == Frontend::Wrap {
            let wrap = project.command(&["wrap", "--config", "wardpost.toml", "--name", server.name]);
            let wrap = wrap.as_std();
            driver.arg(wrap.get_program()).args(wrap.get_args()).arg("--").args(&server.command);
            driver.envs(wrap.get_envs().filter_map(|(name, value)| Some((name, value?))));
            None
        } else {
            let gateway = project.serve().await;
            let path = if frontend == Frontend::Merged { String::new() } else { format!("/{}", server.name) };
            driver.args([&format!("{}/mcp{path}", gateway.url), AGENT_KEY]);
            Some(gateway)
        };
        let mut driver = Process::spawn(driver.current_dir(project.folder()));
        let mut agent = Self {
            answers: BufReader::new(driver.child.stdout.take().unwrap()).lines(),
            driver,
            upstream: server.name,
            prefix: if frontend == Frontend::Merged { format!("{}__", server.name) } else { String::new() },
            calls: Vec::new(),
            _gateway: gateway,
            browser: None,
        };
        let greeting = agent.answer().await;
        if sdk != Sdk::TypeScript1 {
            let era = if frontend == Frontend::Merged { Era::Newer } else { server.era };
            assert_eq!(greeting["version"], era.version());
        }
        agent
    }

    /// Connects with nothing but `url`, and signs in as the owner of `browser`. Its tools are those of `upstream`.
    pub(super) async fn sign_in(sdk: Sdk, url: &str, upstream: &'static str, browser: Browser) -> Self {
        let mut driver = Process::spawn(sdk.driver().arg(url));
        let is_merged = url.trim_end_matches('/').ends_with("/mcp");
        let mut agent = Self {
            answers: BufReader::new(driver.child.stdout.take().unwrap()).lines(),
            driver,
            upstream,
            prefix: if is_merged { format!("{upstream}__") } else { String::new() },
            calls: Vec::new(),
            _gateway: None,
            browser: Some(browser),
        };
        agent.answer().await;
        agent
    }

    pub(super) async fn request(&mut self, method: &str, params: Value) -> Message {
        let line = format!("{}\n", json!({"method": method, "params": params}));
        eprint!("client sends: {line}");
        self.driver.child.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        self.answer().await
    }

    /// Calls a tool by the server's own name for it.
    pub(super) async fn call(&mut self, tool: &str, arguments: Value) -> Message {
        let params = json!({"name": format!("{}{tool}", self.prefix), "arguments": arguments});
        let answer = self.request("tools/call", params).await;
        let refusal =
            (answer["result"]["isError"] == true).then(|| answer["result"]["_meta"].get("wardpost/decision"));
        self.calls.push((format!("{}__{tool}", self.upstream), refusal.flatten().cloned()));
        answer
    }

    /// Makes a call that must be denied for `reason`, and returns the decision.
    pub(super) async fn is_denied(&mut self, reason: &str, tool: &str, arguments: Value) -> Value {
        let answer = self.call(tool, arguments.clone()).await;
        let decision = answer.refusal();
        assert_eq!(
            (&decision["verdict"], &decision["reason"]),
            (&json!("deny"), &json!(reason)),
            "{tool} {arguments}"
        );
        decision.clone()
    }

    /// The listed tools, by the server's own names for them.
    pub(super) async fn tools(&mut self) -> Vec<String> {
        let answer = self.request("tools/list", json!({})).await;
        let tools = answer["result"]["tools"].as_array().unwrap_or_else(|| panic!("no tools in {answer:?}"));
        tools
            .iter()
            .filter_map(|tool| tool["name"].as_str()?.strip_prefix(&self.prefix))
            .map(Into::into)
            .collect()
    }

    /// What the client, and a `wrap` that it started, have written to stderr so far.
    pub(super) fn stderr(&self) -> String {
        self.driver.stderr()
    }

    /// Disconnects, and asserts that the audit log holds every tool call, in order, with the decision that the client got.
    pub(super) async fn leave(mut self, project: &Project) {
        drop(self.driver.child.stdin.take());
        assert!(self.driver.exit().await.success());

        let mut records = project.audit("call").await;
        records.retain(|record| !record["tool"].as_str().unwrap().contains('/'));
        let logged: Vec<_> = records
            .iter()
            .map(|record| {
                (
                    record["tool"].as_str().unwrap(),
                    (record["verdict"] != "allow").then(|| (&record["id"], &record["reason"])),
                )
            })
            .collect();
        let made: Vec<_> = self
            .calls
            .iter()
            .map(|(tool, refusal)| {
                (tool.as_str(), refusal.as_ref().map(|decision| (&decision["id"], &decision["reason"])))
            })
            .collect();
        assert_eq!(logged, made);
        project.run(&["audit", "verify"]).await.exits(0);
    }

    /// The client's next answer. Its browser visits whatever it is asked to meanwhile.
    async fn answer(&mut self) -> Message {
        loop {
            let line = self.next_line().await;
            let Some(url) = line["open"].as_str() else { return line };
            let page = self.browser.as_mut().unwrap().visit(url).await;
            assert_eq!(page.status(), 200, "{:?}", page.text().await);
        }
    }

    async fn next_line(&mut self) -> Message {
        let Some(line) = with_timeout("the client's answer", self.answers.next_line()).await.unwrap() else {
            panic!("the client ended with {}:\n{}", self.driver.exit().await, self.driver.stderr());
        };
        let answer = Message::new(line.as_bytes(), None);
        eprintln!("client gets: {answer:?}");
        answer
    }
}
