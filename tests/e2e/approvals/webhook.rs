//! The webhook that announces new requests.

use axum::extract::State;
use axum::http::StatusCode;
use axum::routing::post;
use axum::{Json, Router};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use tokio::task::JoinSet;

use super::{approve, held, mail};
use crate::support::{AGENT, AGENT_KEY, Era, EventLog, Gateway, Issuer, Project, Transport, Upstream, rule};

/// A chat service whose path `/silent-secret` never answers, `/broken-secret` fails, and `/flaky` fails once.
struct Chat {
    url: String,
    posts: EventLog<Value>,
    _server: JoinSet<()>,
}

impl Chat {
    async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let (url, posts) = (format!("http://{}", listener.local_addr().unwrap()), EventLog::new());
        let silent = async |State(posts): State<EventLog<Value>>, Json(body): Json<Value>| {
            posts.push(body);
            std::future::pending::<()>().await;
        };
        let flaky = async |State(posts): State<EventLog<Value>>, Json(body): Json<Value>| {
            posts.push(body);
            if posts.all().len() == 1 { StatusCode::SERVICE_UNAVAILABLE } else { StatusCode::OK }
        };
        let routes = Router::new()
            .route("/flaky", post(flaky))
            .route("/silent-secret", post(silent))
            .route("/broken-secret", post(StatusCode::INTERNAL_SERVER_ERROR))
            .with_state(posts.clone());
        let mut server = JoinSet::new();
        server.spawn(async move { axum::serve(listener, routes).await.unwrap() });
        Self { url, posts, _server: server }
    }
}

fn announcing(setting: &str) -> String {
    format!("[approvals]\n{setting}\n{}", rule("ask", "mail__*", "hold"))
}

#[tokio::test]
async fn each_request_is_announced_once_as_plain_text_and_no_call_waits_for_that() {
    let (chat, upstream) = (Chat::start().await, Upstream::start(Transport::Stdio, Era::Older).await);
    let project = Project::with(&(upstream.table("up") + &announcing("webhook_url_env = \"CHAT_HOOK\"")));
    let mut serve = project.command(&["serve", "--listen", "127.0.0.1:0"]);
    let gateway = Gateway::start(serve.env("CHAT_HOOK", format!("{}/silent-secret", chat.url))).await;

    let request = held(&mail(&gateway, "a private address").await);
    assert!(!gateway.process.stderr().contains("announced"), "the call waited for the webhook to time out");
    let post = chat.posts.take("an announcement", |_| true).await;
    assert_eq!([&post["id"], &post["agent"], &post["tool"]], [&request, AGENT, "mail__send"]);
    assert!(post["text"].as_str().unwrap().contains(&request) && !post.to_string().contains("private"));

    held(&mail(&gateway, "a private address").await);
    held(&gateway.evaluate(json!({"tool": "mail__`<!channel> @all [a](b)"})).await);
    let post = chat.posts.take("another announcement", |_| true).await;
    assert!(post["text"].as_str().unwrap().contains("`mail__???channel???all??a??b?`"), "{post}");
    assert_eq!(chat.posts.all().len(), 2);

    gateway.client("/mcp/up", AGENT_KEY, Era::Older).await;
    assert!(!upstream.environments()[0].contains("silent-secret"));
}

#[tokio::test]
async fn a_webhook_that_fails_or_is_missing_costs_only_a_warning() {
    let chat = Chat::start().await;
    for (setting, warning) in [
        (
            format!("webhook_url = \"{}/broken-secret\"", chat.url),
            "the webhook answered with HTTP status 500",
        ),
        ("webhook_url_env = \"UNSET_HOOK\"".to_owned(), "holds are not announced"),
    ] {
        let project = Project::with(&announcing(&setting));
        let gateway = project.serve().await;
        held(&mail(&gateway, "ops").await);
        gateway.process.says(warning).await;
        assert!(!gateway.process.stderr().contains("secret"));
    }
}

#[tokio::test]
async fn a_failed_post_is_repeated_while_its_request_waits() {
    let chat = Chat::start().await;
    let project = Project::with(&announcing(&format!("webhook_url = \"{}/flaky\"", chat.url)));
    let gateway = project.serve().await;
    let request = held(&mail(&gateway, "ops").await);
    for _ in 0..2 {
        chat.posts.take("an announcement", |post| post["id"] == request).await;
    }

    let project = Project::with(&announcing(&format!("webhook_url = \"{}/broken-secret\"", chat.url)));
    let gateway = project.serve().await;
    approve(&project, &held(&mail(&gateway, "ops").await)).await;
    gateway.process.says("no longer waits, so it is not announced again").await;
}

#[tokio::test]
async fn a_person_is_named_and_their_name_is_no_markup() {
    let (chat, issuer) = tokio::join!(Chat::start(), Issuer::start(json!({})));
    let webhook = announcing(&format!("webhook_url = \"{}/silent-secret\"", chat.url));
    let project = Project::with(&format!("{}[groups.staff]\nmay_call = [\"*\"]\n{webhook}", issuer.table()));
    let gateway = project.serve().await;
    let token = issuer.token(json!({"sub": "u-1", "name": "Test <!here>", "groups": ["staff"]})).await;

    gateway
        .answer(gateway.post("/v1/evaluate", json!({"tool": "mail__send"}).to_string()).bearer_auth(token))
        .await;

    let post = chat.posts.take("the announcement", |_| true).await;
    assert_eq!(post["person"], json!({"sub": "u-1", "name": "Test <!here>"}));
    assert!(post["text"].as_str().unwrap().contains("by `Test ??here?` (person `u-1`)"), "{post}");
}
