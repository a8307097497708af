//! What a client sends beside a call's arguments is judged too.

use serde_json::{Value, json};

use crate::support::{Fixture, Route, rule};

const DLP: &str = "[[plugins]]\nname = \"dlp\"\nsource = \"builtin:dlp\"\n";
const TOKEN: &str = concat!("ghp_", "R7mK2xQ9vL4tB8nC1zW6yH3jD5fG0sA2eU9p");

fn with(mut params: Value, extra: Value) -> Value {
    params.as_object_mut().unwrap().extend(extra.as_object().unwrap().clone());
    params
}

on_routes!(a_secret_beside_the_arguments_is_denied: [wrap, direct_http_newer, merged_http]);
async fn a_secret_beside_the_arguments_is_denied(route: Route) {
    let stage = Fixture::open(route, DLP).await;
    for extra in [
        json!({"_meta": {"note": TOKEN}}),
        json!({"_meta": {"progressToken": TOKEN}}),
        json!({"_meta": {TOKEN: 1}}),
        json!({"extra": [TOKEN]}),
        json!({"requestState": TOKEN}),
        json!({"inputResponses": {"q": {"content": {"answer": TOKEN}}}}),
    ] {
        for params in [stage.params("echo", json!({"text": "hi"})), json!({"name": route.name("echo")})] {
            let answer = stage.client.request("tools/call", with(params, extra.clone())).await;
            assert_eq!(answer.refusal()["rule"], "github-token", "{extra}");
        }
    }
    assert!(stage.upstream.calls().is_empty());
    assert!(!json!(stage.project.audit("call").await).to_string().contains(TOKEN));
}

#[tokio::test]
async fn a_redaction_reaches_meta_and_a_read_of_a_resource_is_judged_alike() {
    let stage = Fixture::open(Route::named("wrap"), &format!("{DLP}settings.arguments = \"redact\"\n")).await;
    stage.client.request("tools/call", json!({"name": "echo", "_meta": {"note": TOKEN}})).await;
    stage.client.begin("resources/read", json!({"uri": "note://1", "_meta": {"note": TOKEN}})).await;
    for sent in [stage.upstream.calls().remove(0), stage.upstream.receives("resources/read").await] {
        assert_eq!(sent["params"]["_meta"]["note"], "[REDACTED — github-token]");
    }
}

#[tokio::test]
async fn rules_see_meta_but_not_the_clients_bookkeeping() {
    let stage =
        Fixture::open(Route::named("wrap"), &(rule("no-x", "*", "deny") + "matches = 'Xq'\n" + DLP)).await;
    let call = async |meta| {
        stage
            .client
            .request("tools/call", with(stage.params("echo", json!({"text": "hi"})), json!({"_meta": meta})))
            .await
    };
    assert_eq!(call(json!({"tenant": "Xq"})).await.refusal()["rule"], "no-x");
    assert_eq!(
        call(json!({"progressToken": "Xq7Lm3Zt90Xa4Rk2", "claudecode/toolUseId": "toolu_01Xq7Lm3Zt9"}))
            .await
            .text(),
        "hi"
    );
}

#[tokio::test]
async fn a_servers_own_state_goes_back_to_it_even_if_it_is_a_token() {
    let stage = Fixture::open(Route::named("direct_http_newer"), DLP).await;
    stage.relay_result(json!({"resultType": "input_required", "requestState": TOKEN})).await;
    let retry = |tool| with(stage.params(tool, json!({})), json!({"requestState": TOKEN}));
    assert_eq!(stage.client.request("tools/call", retry("echo")).await.refusal()["reason"], "dlp");
    stage.client.begin("tools/call", retry("puppet")).await;
    assert_eq!(stage.upstream.puppet_call().await["params"]["requestState"], TOKEN);
}

on_routes!(a_secret_is_masked_in_a_message_that_is_no_call: [wrap, direct_http]);
async fn a_secret_is_masked_in_a_message_that_is_no_call(route: Route) {
    let (stage, masked) = (Fixture::open(route, DLP).await, "[REDACTED — github-token]");
    let params =
        json!({"ref": {"type": "ref/prompt", "name": "p"}, "argument": {"name": "a", "value": TOKEN}});
    stage.client.begin("completion/complete", params).await;
    assert_eq!(stage.upstream.receives("completion/complete").await["params"]["argument"]["value"], masked);

    let (_, call) = stage.begin_call().await;
    call.ask("q", "sampling/createMessage", json!({"messages": []}));
    let asked = stage.client.receives("sampling/createMessage").await;
    let result = json!({"role": "assistant", "content": {"type": "text", "text": TOKEN}});
    stage.client.send(json!({"jsonrpc": "2.0", "id": asked["id"], "result": result}).to_string()).await;
    let answer = stage.upstream.next("the answer", |message| message["id"] == "q").await;
    assert_eq!(answer["result"]["content"]["text"], masked);
}
