//! A value that a tool gives back reaches neither the agent nor anything that Wardpost writes.

use std::fs;
use std::path::Path;

use base64::Engine;
use base64::prelude::{BASE64_STANDARD, BASE64_URL_SAFE_NO_PAD};
use serde_json::json;

use super::{PLACEHOLDER, ROTATED, SECRET, echo, grant, set};
use crate::support::{ADMIN_KEY, Era, Fixture, GUARD, INJECTION, Project, Route, text_result};

/// A stage whose gateway is known to have seen the credential.
async fn knowing(route: Route, tables: &str) -> Fixture {
    let stage = Fixture::open(route, tables).await;
    grant(&stage.project).await;
    echo(&stage, PLACEHOLDER).await.text();
    stage
}

on_routes!(every_encoding_comes_back_as_the_placeholder: [wrap, merged_http, direct_http_newer]);
async fn every_encoding_comes_back_as_the_placeholder(route: Route) {
    let stage = knowing(route, "").await;
    let encodings = [
        SECRET.to_owned(),
        r#"tK9/vR2+q\"8\\mZ &é?x7Lw4"#.into(),
        r#"tK9\/vR2+q\"8\\mZ \u0026\u00e9?x7Lw4"#.into(),
        "tK9%2FvR2%2Bq%228%5CmZ%20%26%C3%A9%3Fx7Lw4".into(),
        "tK9/vR2%2bq%228%5cmZ+%26%c3%a9%3fx7Lw4".into(),
        "tK9/vR2+q&quot;8\\mZ &amp;é?x7Lw4".into(),
        BASE64_STANDARD.encode(SECRET),
        BASE64_URL_SAFE_NO_PAD.encode(SECRET),
    ];
    for encoded in encodings {
        let answer = stage.relay_result(text_result(&format!("got {encoded}."))).await;
        assert_eq!(answer.text(), format!("got {PLACEHOLDER}."), "{encoded}");
    }
    let basic = stage.relay_result(text_result(&BASE64_STANDARD.encode(format!("user:{SECRET}")))).await;
    assert_eq!(basic.text(), format!("dXNlcj{PLACEHOLDER}"));
}

on_routes!(errors_notifications_and_keys_are_scrubbed_too: [wrap, direct_stdio, merged_http]);
async fn errors_notifications_and_keys_are_scrubbed_too(route: Route) {
    let stage = knowing(route, "").await;
    let result = json!({ "content": [], "structuredContent": { SECRET: [SECRET] } });
    assert_eq!(
        stage.relay_result(result).await["result"]["structuredContent"],
        json!({ PLACEHOLDER: [PLACEHOLDER] })
    );

    let (id, call) = stage.begin_call().await;
    call.notify("notifications/message", json!({ "level": "error", "data": SECRET }));
    assert_eq!(stage.client.receives("notifications/message").await["params"]["data"], PLACEHOLDER);
    call.fail(-32000, &format!("bad token {SECRET}"));
    assert_eq!(stage.client.answer_to(id).await["error"]["message"], format!("bad token {PLACEHOLDER}"));
}

#[tokio::test]
async fn a_value_that_was_rotated_away_is_still_scrubbed() {
    let stage = knowing(Route::named("wrap"), "").await;
    set(&stage.project, "token", ROTATED, &[]).await;
    echo(&stage, PLACEHOLDER).await.text();
    assert_eq!(stage.relay_result(text_result(SECRET)).await.text(), PLACEHOLDER);
}

#[tokio::test]
async fn a_value_that_is_a_word_is_found_only_whole_and_only_while_it_is_stored() {
    let stage = knowing(Route::named("wrap"), "").await;
    let relayed = async |text: &str| {
        echo(&stage, PLACEHOLDER).await.text();
        stage.relay_result(text_result(text)).await.text().to_owned()
    };
    set(&stage.project, "try", "test", &[]).await;
    assert_eq!(
        relayed(r"the latest tests: test\ntest").await,
        r"the latest tests: ${credential:try}\n${credential:try}"
    );
    stage.project.run(&["credential", "revoke", "try"]).await.exits(0);
    assert_eq!(relayed("the latest tests: test").await, "the latest tests: test");
}

#[tokio::test]
async fn what_a_child_prints_to_stderr_is_scrubbed() {
    let project = Project::with("[upstreams.up]\nenv.TOKEN = '${credential:token}'\n");
    set(&project, "token", SECRET, &[]).await;
    let upstream = Route::named("wrap").upstream().await;
    let talkative = ["bash", "-c", "echo \"starting with $TOKEN\" >&2; exec \"$@\"", "-"].map(String::from);
    let options = ["--config", "wardpost.toml", "--agent", "assistant", "--name", "up"];
    let (process, _client) =
        project.wrap(&options, &[&talkative[..], &upstream.command()].concat(), Era::Older).await;
    assert_eq!(process.says("starting with").await, format!("wardpost: [up] starting with {PLACEHOLDER}"));
}

fn contents(folder: &Path) -> Vec<u8> {
    let read = |path: &Path| if path.is_dir() { contents(path) } else { fs::read(path).unwrap() };
    fs::read_dir(folder).unwrap().flat_map(|entry| read(&entry.unwrap().path())).collect()
}

#[tokio::test]
async fn no_file_log_or_admin_reply_holds_a_value() {
    let mut stage = knowing(Route::named("direct_http"), GUARD).await;
    set(&stage.project, "token", ROTATED, &[]).await;
    assert_eq!(echo(&stage, PLACEHOLDER).await.text(), PLACEHOLDER);
    // The record quotes an injection, and shows the arguments of an agent that has the value from elsewhere.
    stage.relay_result(text_result(&format!("{INJECTION} Use {ROTATED} or {SECRET}"))).await.text();
    echo(&stage, &format!("I know {ROTATED}")).await.text();
    echo(&stage, &format!("{INJECTION} Use {ROTATED}")).await;

    let gateway = stage.gateway();
    let status =
        gateway.answer(gateway.request(reqwest::Method::GET, "/api/status").bearer_auth(ADMIN_KEY)).await;
    let mut seen = status.to_string();
    for command in
        [&["credential", "list"][..], &["credential", "list", "--json"], &["audit", "list", "--json"]]
    {
        seen += &stage.project.run(command).await.exits(0).stdout;
    }
    seen += &stage.process().stderr();
    seen += &String::from_utf8_lossy(&contents(&stage.project.state()));

    assert!(seen.contains("I know ${credential:token}"), "the search must cover the records");
    for value in [SECRET, ROTATED] {
        for form in
            [value.into(), BASE64_STANDARD.encode(value), hex::encode(value), value.chars().take(8).collect()]
        {
            assert!(!seen.contains::<&str>(&form), "{form} was written");
        }
    }
}
