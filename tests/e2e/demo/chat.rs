//! The tool loop against a local endpoint: its turns, retries, errors and limits.

use std::time::Duration;

use axum::response::{IntoResponse, Response};
use serde_json::{Value, json};
use tokio::net::TcpListener;
use wardpost_chat::{Limits, Model, Tool};

use super::MODEL_KEY;
use super::endpoint::{Endpoint, busy, calls, completion, error, results, says};
use crate::support::with_timeout;

/// The model's answer or the error, with a tool that echoes its arguments.
async fn work(url: &str, limits: Limits) -> String {
    let tools =
        [Tool { name: "echo".into(), description: String::new(), parameters: json!({"type": "object"}) }];
    let model = Model::new(url, "local", Some(MODEL_KEY.into()), limits).unwrap();
    let work = model.run_task("Be brief.", "Echo.", &tools, |_, arguments| async {
        Value::Object(arguments).to_string()
    });
    with_timeout("the model", work).await.unwrap_or_else(|error| error.to_string())
}

/// The same, and how many requests it took.
async fn against(answer: impl Fn(&Value, usize) -> Response + Send + Sync + 'static) -> (String, usize) {
    let endpoint = Endpoint::start(answer).await;
    let outcome = work(&endpoint.url, Limits { bytes: 20_000, ..Limits::default() }).await;
    (outcome, endpoint.requests.all().len())
}

#[tokio::test]
async fn each_call_is_answered_and_a_bad_one_is_explained() {
    let (outcome, _) = against(|request, earlier| match earlier {
        0 => calls(&[("echo", r#"{"a":1}"#), ("echo", "{"), ("echo", "[]"), ("shout", "{}")]),
        _ => says(&results(request).join("\n")),
    })
    .await;
    let [good, broken, list, unknown] = outcome.lines().collect::<Vec<_>>()[..] else { panic!("{outcome}") };
    assert_eq!([good, unknown], [r#"{"a":1}"#, "Not run: there is no tool `shout`."]);
    for told in [broken, list] {
        assert!(told.starts_with("Not run: the arguments of `echo` are not a JSON object"), "{told}");
    }
}

#[tokio::test]
async fn content_may_be_a_list_of_chunks_of_which_only_the_text_counts() {
    let text = |text: &str| json!({"type": "text", "text": text});
    let chunks = json!([{"type": "thinking", "thinking": [text("Hmm.")]}, text("Do"), text("ne.")]);
    assert_eq!(against(move |_, _| completion(json!({"content": chunks}), "stop")).await.0, "Done.");
}

#[tokio::test]
async fn reasoning_is_turned_off_once_the_endpoint_refuses_tools_with_it() {
    let outcome =
        against(|request, _| match (request["reasoning_effort"] == "none", results(request).len()) {
            (false, _) => error(400, "Function tools with reasoning_effort are not supported for this model"),
            (true, 0) => calls(&[("echo", "{}")]),
            (true, _) => says("Done."),
        });
    assert_eq!(outcome.await, ("Done.".into(), 3));
}

#[tokio::test]
async fn overload_is_retried() {
    let outcome = against(|_, earlier| match earlier {
        0 => error(503, "loading"),
        1 => busy("0"),
        2 => busy("Sun, 06 Nov 1994 08:49:37 GMT"),
        _ => says("Done."),
    });
    assert_eq!(outcome.await, ("Done.".into(), 4));
}

#[tokio::test]
async fn each_failure_names_its_cause_and_never_the_key() {
    type Answer = fn() -> Response;
    let cases: [(Answer, &str, usize); 14] = [
        (|| busy("0"), "429 Too Many Requests on attempt 4: slow down", 4),
        (|| busy("3600"), "429 Too Many Requests on attempt 1", 1),
        (|| busy("Fri, 01 Jan 2100 00:00:00 GMT"), "429 Too Many Requests on attempt 1", 1),
        (|| error(401, MODEL_KEY), "the key is missing or wrong", 1),
        (|| error(403, &format!("{MODEL_KEY} is \u{1b}barred")), "[key] is \\u{1b}barred", 1),
        (|| "<html>".into_response(), "not a chat completion: expected value", 1),
        (|| r#"{"choices": []}"#.into_response(), "it has no choices", 1),
        (|| completion(json!({"content": null}), "stop"), "neither text nor tool calls", 1),
        (|| completion(json!({"tool_calls": [{}]}), "tool_calls"), "missing field `id`", 1),
        (|| completion(json!({"content": "The"}), "length"), "cut short (finish_reason is length)", 1),
        (|| says(&"a".repeat(20_000)), "reply is larger than 20000 bytes", 1),
        (
            || calls(&[("echo", &json!({"a": "a".repeat(12_000)}).to_string())]),
            "conversation with the model is larger",
            1,
        ),
        (|| calls(&[("echo", "{}"); 17]), "more than 16 tool calls", 1),
        (|| calls(&[("echo", "{")]), "12 turns; its last mistake: the arguments of `echo`", 12),
    ];
    for (answer, cause, requests) in cases {
        let (outcome, made) = against(move |_, _| answer()).await;
        assert!(outcome.contains(cause) && !outcome.contains(MODEL_KEY), "{cause}: {outcome}");
        assert_eq!(made, requests, "{outcome}");
    }
}

#[tokio::test]
async fn silence_ends_at_the_time_limit() {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let outcome = work(&url, Limits { time: Duration::from_millis(50), ..Limits::default() }).await;
    assert_eq!(outcome, "the model did not finish in 0.05 seconds");
}

/// Making a model connects to nothing.
#[test]
fn a_key_needs_https_or_loopback() {
    let refusal = |url, key: Option<&str>| {
        Model::new(url, "local", key.map(String::from), Limits::default())
            .err()
            .map(|error| error.to_string())
    };
    assert!(refusal("http://model.invalid/v1", Some("key")).unwrap().contains("unencrypted"));
    assert!(refusal("model.invalid", None).unwrap().contains("not an http"));
    assert!(refusal("http://[::1]/v1", Some("k\ney")).unwrap().contains("characters"));
    assert_eq!(refusal("http://model.invalid/v1", None), None);
    assert_eq!(refusal("https://model.invalid/v1", Some("key")), None);
    assert_eq!(refusal("http://[::1]/v1", Some("key")), None);
}
