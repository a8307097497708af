//! The ready policies for GitHub, PostgreSQL, Slack, Playwright and fetch, against the servers that install from npm or
//! PyPI. GitHub's and Slack's only list their tools, and the others reach only what a test serves on loopback.

use std::env;
use std::io::{self, Write};

use axum::Router;
use axum::response::Html;
use serde_json::{Value, json};
use tokio::net::TcpListener;
use wardpost_model::Operation;
use wardpost_model::config::{Config, ToolGlob};

use super::agent::{Agent, Sdk, Server};
use super::{dashboard, installed};
use crate::ready_policies::policy_file;
use crate::support::{Era, Frontend, Project};

/// Wraps the server as the policy's header says, and asserts that the policy fits the tools that it lists.
async fn wrap(project: &Project, policy: &str, name: &'static str, command: Vec<String>) -> Agent {
    let text = policy_file(policy) + "\n[approvals]\nwait_seconds = 0\n";
    project.write("wardpost.toml", &text);
    let server = Server { name, command, era: Era::Older };
    let mut agent = Agent::connect(project, &server, Sdk::TypeScript1, Frontend::Wrap).await;
    let listed = agent.request("tools/list", json!({})).await;
    let tools = listed["result"]["tools"].as_array().unwrap();
    assert!(!tools.is_empty());
    assert_operations_agree(&Config::parse(&project.path("wardpost.toml"), &text).unwrap(), name, tools);
    assert_rules_fit(&toml::from_str(&text).unwrap(), name, tools);
    // The gateway has compared the rules with the list too, including the arguments that their conditions name.
    assert!(!agent.stderr().contains("wardpost: warning"), "{}", agent.stderr());
    agent
}

fn assert_operations_agree(config: &Config, upstream: &str, tools: &[Value]) {
    let upstream = &config.upstreams[upstream];
    for tool in tools {
        let name = tool["name"].as_str().unwrap();
        let is_listed =
            upstream.operations.iter().any(|(glob, _)| glob.as_str() != "*" && glob.matches(name));
        assert!(is_listed && upstream.tie(name).is_none(), "{name} has no operation of its own");
        if let Some(read_only) = tool["annotations"]["readOnlyHint"].as_bool() {
            assert_eq!(upstream.operation(name) == Some(Operation::Read), read_only, "{name}");
        }
    }
}

/// A policy is for several servers, so one of a rule's arguments is enough.
fn assert_rules_fit(policy: &Value, upstream: &str, tools: &[Value]) {
    for rule in policy["plugins"][0]["settings"]["rule"].as_array().unwrap() {
        for glob in rule["tools"].as_array().unwrap() {
            let glob = ToolGlob::try_from(glob.as_str().unwrap().to_owned()).unwrap();
            let is_for =
                |tool: &&Value| glob.matches(&format!("{upstream}__{}", tool["name"].as_str().unwrap()));
            let schemas: Vec<_> = tools.iter().filter(is_for).map(|tool| &tool["inputSchema"]).collect();
            assert!(!schemas.is_empty(), "no tool for {rule}");
            let exists = |name: &Value| {
                schemas.iter().any(|it| it["properties"].get(name.as_str().unwrap()).is_some())
            };
            assert!(
                rule["args"].as_array().is_none_or(|names| names.iter().any(exists)),
                "no argument for {rule}"
            );
        }
    }
}

async fn assert_is_held(agent: &mut Agent, rule: &str, tool: &str, arguments: Value) {
    let answer = agent.call(tool, arguments).await;
    assert_eq!((&answer.refusal()["verdict"], &answer.refusal()["rule"]), (&json!("hold"), &json!(rule)));
}

/// Answers every request with one page until the test ends, and returns its URL.
async fn serve_page() -> String {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let site = Router::new().fallback(async || Html("<title>Opening hours</title><h1>Nine to five</h1>"));
    tokio::spawn(async { axum::serve(listener, site).await });
    url
}

#[tokio::test]
async fn github_fits_the_reference_server() {
    let project = Project::new();
    let agent =
        wrap(&project, "github.toml", "github", installed::npm_program("mcp-server-github", &[])).await;
    agent.leave(&project).await;
}

#[tokio::test]
async fn slack_fits_the_reference_server() {
    let project = Project::new();
    let settings = ["env", "SLACK_BOT_TOKEN=unused", "SLACK_TEAM_ID=unused"].map(String::from).to_vec();
    let command = [settings, installed::npm_program("mcp-server-slack", &[])].concat();
    wrap(&project, "slack.toml", "slack", command).await.leave(&project).await;
}

#[tokio::test]
async fn postgresql_answers_queries_and_holds_a_change() {
    let Ok(server) = env::var("WARDPOST_TEST_POSTGRES") else {
        let why = "it needs the PostgreSQL that scripts/test starts";
        assert!(env::var_os("WARDPOST_TEST_NO_SKIP").is_none(), "{why}");
        // Unlike `eprintln!`, this is shown for a test that passes.
        return writeln!(io::stderr().lock(), "skipped {}: {why}", std::thread::current().name().unwrap())
            .unwrap();
    };
    let project = Project::new();
    let command = installed::npm_program("mcp-server-postgres", &[&format!("{server}/postgres")]);
    let mut agent = wrap(&project, "postgresql.toml", "postgres", command).await;

    let change = json!({"sql": "COMMIT; CREATE TABLE ready_policy (id int)"});
    assert_is_held(&mut agent, "changes-data", "query", change).await;
    let answer =
        agent.call("query", json!({"sql": "SELECT to_regclass('ready_policy') IS NULL AS absent"})).await;
    assert_eq!(serde_json::from_str::<Value>(answer.text()).unwrap(), json!([{"absent": true}]));
    agent.leave(&project).await;
}

#[tokio::test]
async fn playwright_browses_and_holds_a_script() {
    let Some(chromium) = dashboard::chromium() else { return };
    let (project, page) = (Project::new(), serve_page().await);
    let capabilities = "--caps=vision,pdf,devtools,config,network,storage,testing";
    let browser = format!("--executable-path={}", installed::text(&chromium));
    let options = ["--headless", "--isolated", "--no-sandbox", capabilities, &browser];
    let command = installed::npm_program("playwright-mcp", &options);
    let mut agent = wrap(&project, "playwright.toml", "playwright", command).await;

    assert!(agent.call("browser_navigate", json!({"url": page})).await.text().contains("Opening hours"));
    let script = json!({"function": "() => { document.body.textContent = 'Closed'; }"});
    assert_is_held(&mut agent, "script-or-unknown-tool", "browser_evaluate", script).await;
    assert!(agent.call("browser_snapshot", json!({})).await.text().contains("Nine to five"));
    agent.leave(&project).await;
}

#[tokio::test]
async fn fetch_reads_a_page_and_denies_another_scheme() {
    let project = Project::new();
    // The test's site is the proxy for every address, and with these options the server looks up no name.
    let options = ["--allow-private-ips".into(), format!("--proxy-url={}", serve_page().await)];
    let command = [installed::fetch_server(), options.to_vec()].concat();
    let mut agent = wrap(&project, "fetch.toml", "fetch", command).await;

    let page = agent.call("fetch", json!({"url": "http://shop.example/hours", "raw": true})).await;
    assert!(page.text().contains("Nine to five"), "{page:?}");
    let decision = agent.is_denied("rule_denied", "fetch", json!({"url": "ftp://shop.example/hours"})).await;
    assert_eq!(decision["rule"], "web-only");
    agent.leave(&project).await;
}
