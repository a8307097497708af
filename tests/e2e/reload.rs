//! Changed files take effect without a restart, and broken ones change nothing.

use rustix::process::{Pid, Resource, Rlimit, getrlimit, prlimit};
use serde_json::{Value, json};

use crate::support::{
    AGENT_KEY, Fixture, GUARD, Gateway, INJECTION, Project, QUARANTINED, Route, rule, text_result,
};

const FILE_PLUGIN: &str = "[[plugins]]\nname = \"guard\"\nsource = \"guard.wasm\"\n";

async fn sending_mail(gateway: &Gateway) -> Value {
    gateway.evaluate(json!({"tool": "mail__send", "arguments": {}})).await
}

async fn cleaned_injection(gateway: &Gateway) -> Value {
    gateway.evaluate(json!({"tool": "web__get", "arguments": {}, "result": INJECTION})).await["result"]
        .clone()
}

async fn export(project: &Project, plugin: &str) -> Vec<u8> {
    project.run(&["plugin", "export", plugin, "-o", "exported.wasm"]).await.exits(0);
    std::fs::read(project.path("exported.wasm")).unwrap()
}

on_routes!(a_changed_setting_applies_to_a_connected_client: older);
async fn a_changed_setting_applies_to_a_connected_client(route: Route) {
    let mut stage = Fixture::open(route, &rule("erasing", "up__erase", "allow")).await;
    assert_eq!(stage.call("erase", json!({"text": "erased"})).await.text(), "erased");
    let greetings = |stage: &Fixture| {
        stage.upstream.received().iter().filter(|message| message.method() == "initialize").count()
    };
    let before = greetings(&stage);

    stage.reconfigure(&rule("erasing", "up__erase", "deny"));
    stage.process().says("generation 2 is live").await;

    let answer = stage.call("erase", json!({})).await;
    assert_eq!((&answer.refusal()["rule"], &answer.refusal()["generation"]), (&json!("erasing"), &json!(2)));
    stage.still_serves().await;
    assert_eq!(greetings(&stage), before, "the upstream's connection was not kept");
}

on_routes!(an_open_call_keeps_its_generation: [wrap, direct_http, merged_stdio]);
async fn an_open_call_keeps_its_generation(route: Route) {
    let mut stage = Fixture::open(route, GUARD).await;
    let (id, call) = stage.begin_call().await;

    stage.reconfigure("");
    stage.process().says("generation 2 is live").await;

    call.reply(text_result(INJECTION));
    assert_eq!(stage.client.answer_to(id).await.text(), QUARANTINED);
    assert_eq!(stage.relay_result(text_result(INJECTION)).await.text(), INJECTION);
}

#[tokio::test]
async fn a_removed_agent_is_shut_out_of_its_session() {
    let stage = Fixture::open(Route::named("direct_http"), "").await;
    stage.reconfigure("[agents.neighbour]\nkey_env = \"OTHER_KEY\"\nmay_call = [\"*\"]\n");
    stage.gateway().reaches_generation(2).await;

    assert_eq!(stage.call("echo", json!({})).await.status, Some(401));
    assert_eq!(
        stage
            .gateway()
            .answer(stage.gateway().post("/v1/evaluate", "{}").bearer_auth(AGENT_KEY))
            .await
            .status,
        Some(401)
    );
}

#[tokio::test]
async fn a_broken_configuration_leaves_the_old_one_serving_until_it_is_mended() {
    let project = Project::with(&rule("mail", "mail__*", "deny"));
    let gateway = project.serve().await;

    for (broken, cause) in
        [("[gateway]\nlisen = \"x\"\n".to_owned(), "lisen"), (rule("mail", "mail__*", "dney"), "dney")]
    {
        project.configure(&broken);
        gateway.refuses_reload().await;
        let status = gateway.status().await;
        assert!(status["generation"] == 1 && status["reload_error"].to_string().contains(cause), "{status}");
        assert_eq!(sending_mail(&gateway).await["rule"], "mail");
    }

    project.configure("");
    gateway.reaches_generation(2).await;
    assert_eq!(
        gateway.status().await,
        json!({"generation": 2, "plugins": [], "feeds": [], "reload_error": null})
    );
    assert_eq!(sending_mail(&gateway).await["verdict"], "allow");
    let outcomes: Vec<_> =
        project.audit("reload").await.iter().map(|record| record["accepted"] == true).collect();
    assert!(outcomes.ends_with(&[false, false, true]), "{outcomes:?}");
}

#[tokio::test]
async fn a_replaced_plugin_file_changes_the_verdict_and_a_broken_one_does_not() {
    let project = Project::with(FILE_PLUGIN);
    let guard = export(&project, "builtin:injection-guard").await;
    project.write("guard.wasm", export(&project, "builtin:rules").await);
    let gateway = project.serve().await;
    let first = gateway.status().await["plugins"].clone();
    assert_eq!(cleaned_injection(&gateway).await, INJECTION);

    project.replace("guard.wasm", &guard);
    gateway.reaches_generation(2).await;
    let second = gateway.status().await["plugins"].clone();
    assert_eq!(cleaned_injection(&gateway).await, QUARANTINED);
    assert_ne!(first[0]["sha256"], second[0]["sha256"]);

    project.replace("guard.wasm", &guard[..guard.len() / 2]);
    gateway.refuses_reload().await;
    let status = gateway.status().await;
    assert!(status["plugins"] == second && status["reload_error"].to_string().contains("guard"), "{status}");
    assert_eq!(cleaned_injection(&gateway).await, QUARANTINED);
}

#[tokio::test]
async fn a_reload_that_lacked_descriptors_is_tried_again() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let process = Pid::from_raw(gateway.process.id().try_into().unwrap());
    let usual = getrlimit(Resource::Nofile);

    prlimit(process, Resource::Nofile, Rlimit { current: Some(3), ..usual }).unwrap();
    project.configure(&rule("mail", "mail__*", "deny"));
    gateway.process.says("Too many open files").await;
    prlimit(process, Resource::Nofile, usual).unwrap();

    gateway.reaches_generation(2).await;
    assert_eq!(sending_mail(&gateway).await["rule"], "mail");
    assert_eq!(gateway.status().await["reload_error"], Value::Null);
}

on_routes!(a_client_is_told_when_a_reload_changes_its_tools: older);
async fn a_client_is_told_when_a_reload_changes_its_tools(route: Route) {
    let stage = Fixture::open(route, "").await;
    stage.client.listen().await;
    assert!(stage.client.tool_names().await.len() > 1);

    stage.reconfigure(&Project::agents(&["up__echo"]));

    stage.client.receives("notifications/tools/list_changed").await;
    assert_eq!(stage.client.tool_names().await, [route.name("echo")]);
}
