//! Traps, loops, exhaustion, malformed answers and floods.

use serde_json::json;

use super::faulty_plugin::{PATIENT, assert_failure, project, question, still_judges, table};
use crate::support::{AGENT_KEY, Era, OTHER_KEY, Transport, Upstream};

macro_rules! costs_only_its_call {
    ($($behaviour:ident with $options:expr => $cause:literal,)+) => {
        mod costs_only_its_call {
            use super::*;
            $(
                #[tokio::test]
                async fn $behaviour() {
                    fails_alone(stringify!($behaviour).trim_start_matches("r#"), $options, $cause).await;
                }
            )+
        }
    };
}

costs_only_its_call! {
    panic with PATIENT => "it panicked",
    r#loop with "timeout_ms = 40" => "time limit of 40 ms (timeout_ms)",
    hoard with "timeout_ms = 60000\nmemory_mb = 32" => "memory limit of 32 MiB (memory_mb)",
    recurse with PATIENT => "its stack overflowed",
    recurse_widely with PATIENT => "overflowed its stack",
    long_message with PATIENT => "its message is longer than 2048 bytes",
    huge_answer with PATIENT => "larger than the host accepts",
    bad_reason with PATIENT => "a reason has only a-z",
    bad_label with PATIENT => "labels, each of 1 to 64",
    no_such_text with PATIENT => "names text 1 of 1",
    span_too_long with PATIENT => "0..1000 is empty or out of range in a text of 5 bytes",
    span_empty with PATIENT => "0..0 is empty",
    span_in_character with PATIENT => "inside a character",
    bad_replacement with PATIENT => "must start [REDACTED",
}

/// Twice, since the second time it is a replacement instance that fails.
async fn fails_alone(behaviour: &str, options: &str, cause: &str) {
    let project = project(&table(options));
    let gateway = project.serve().await;
    for _ in 0..2 {
        assert_failure(&gateway.evaluate(question(behaviour)).await, cause);
        still_judges(&gateway).await;
    }
    gateway.process.says(cause).await;
    let record = project.audit("call").await.remove(0);
    assert!(record["plugins"][0]["error"].as_str().unwrap().contains(cause), "{record}");
}

#[tokio::test]
async fn a_call_that_its_plugin_fails_on_never_reaches_the_tool() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let project = project(&(upstream.table("up") + &table("")));
    let gateway = project.serve().await;
    let client = gateway.client("/mcp/up", AGENT_KEY, Era::Older).await;

    assert_failure(client.call("panic", json!({})).await.refusal(), "it panicked");

    gateway.process.says("on purpose").await;
    assert!(upstream.calls().is_empty());
    assert_eq!(client.call("echo", json!({"text": "still here"})).await.text(), "still here");
}

#[tokio::test]
async fn a_result_that_its_guard_fails_on_is_withheld() {
    let project = project(&table(""));
    let question = json!({"tool": "up__span_in_character", "arguments": {}, "result": "élan"});

    let decision = project.serve().await.evaluate(question).await;

    assert_failure(&decision, "inside a character");
    assert!(!decision.to_string().contains("élan"), "{decision}");
}

#[tokio::test]
async fn one_agents_endless_calls_do_not_hold_up_anothers() {
    // More calls than the largest pool has instances, and a limit that this test never reaches.
    let project = project(&table("timeout_ms = 86400000"));
    let gateway = project.serve().await;
    let ask = |behaviour, key| gateway.post("/v1/evaluate", question(behaviour).to_string()).bearer_auth(key);
    let endless: Vec<_> = (0..40).map(|_| tokio::spawn(ask("loop", AGENT_KEY).send())).collect();
    // An agent's share of the smallest pool.
    for _ in 0..4 {
        gateway.process.says("looping").await;
    }

    for _ in 0..10 {
        assert_eq!(gateway.answer(ask("echo", OTHER_KEY)).await["verdict"], "allow");
    }

    assert!(endless.iter().all(|call| !call.is_finished()));
}

#[tokio::test]
async fn a_loop_in_configure_is_refused_while_the_old_generation_serves() {
    let project = project(&table(""));
    let gateway = project.serve().await;

    project.configure(&table("settings = { loop_in_configure = true }"));
    gateway.process.says("looping").await;
    still_judges(&gateway).await;

    gateway.refuses_reload().await;
    let status = gateway.status().await;
    let error = status["reload_error"].to_string();
    assert!(status["generation"] == 1 && error.contains("failed to start: it ran past its time"), "{status}");
    still_judges(&gateway).await;
}

#[tokio::test]
async fn a_flood_of_log_lines_is_cut_escaped_and_dropped() {
    let project = project(&table(PATIENT));
    let gateway = project.serve().await;

    assert_eq!(gateway.evaluate(question("flood")).await["verdict"], "allow");

    gateway.process.says("dropping the rest").await;
    // This line follows all of the flood's.
    gateway.evaluate(question("panic")).await;
    gateway.process.says("it panicked").await;
    let stderr = gateway.process.stderr();
    let flood: Vec<_> = stderr.lines().filter(|line| line.contains("flood")).collect();
    // The plugin wrote 10,000 lines of 4 KiB; 49 pass in each second that this takes.
    assert!((1..5000).contains(&flood.len()), "{} lines", flood.len());
    assert!(flood.iter().all(|line| line.len() < 1200 && line.contains(r"flood\n\u{1b}[2J")), "{}", flood[0]);
}
