//! `rollback`: back to the previous generation, until the files change again.

use serde_json::json;

use crate::support::{Gateway, INJECTION, Project, QUARANTINED, rule};

/// The rule that stops mail, which tells the generations apart.
async fn serving(gateway: &Gateway) -> String {
    let decision = gateway.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;
    decision["rule"].as_str().unwrap_or_default().to_owned()
}

async fn change(project: &Project, gateway: &Gateway, name: &str, generation: u64) {
    project.configure(&rule(name, "mail__*", "deny"));
    gateway.reaches_generation(generation).await;
}

#[tokio::test]
async fn plugin_bytes_come_back_on_every_gateway_and_after_a_restart() {
    let project = Project::with("[[plugins]]\nname = \"detector\"\nsource = \"detector.wasm\"\n");
    let export = async |name| project.run(&["plugin", "export", name, "-o", "detector.wasm"]).await.exits(0);
    let cleans = async |gateway: &Gateway| {
        gateway.evaluate(json!({"tool": "web__get", "result": INJECTION})).await["result"] == QUARANTINED
    };
    export("builtin:injection-guard").await;
    let gateways = [project.serve().await, project.serve().await];
    export("builtin:rules").await;
    for gateway in &gateways {
        gateway.reaches_generation(2).await;
        assert!(!cleans(gateway).await);
    }

    let on_disk = std::fs::read(project.path("detector.wasm")).unwrap();
    project.run(&["rollback"]).await.exits(0);
    for gateway in &gateways {
        gateway.reaches_generation(3).await;
        assert!(cleans(gateway).await);
    }
    assert!(cleans(&project.serve().await).await, "a gateway that starts later obeys it too");
    assert!(std::fs::read(project.path("detector.wasm")).unwrap() == on_disk);
    assert_eq!(project.audit("admin").await[0]["action"], "rollback");
    assert_eq!(project.audit("reload").await.iter().filter(|record| record["rollback"] == true).count(), 2);
}

#[tokio::test]
async fn it_steps_back_one_generation_at_a_time_and_holds_until_the_files_change() {
    let project = Project::with(&rule("first", "mail__*", "deny"));
    let gateway = project.serve().await;
    assert!(project.run(&["rollback"]).await.exits(1).stderr.contains("no gateway has served an earlier"));
    change(&project, &gateway, "second", 2).await;
    change(&project, &gateway, "third", 3).await;

    for (generation, name) in [(4, "second"), (5, "first")] {
        project.run(&["rollback"]).await.exits(0);
        gateway.reaches_generation(generation).await;
        assert_eq!(serving(&gateway).await, name);
    }
    project.run(&["rollback"]).await.exits(1);

    // Saving the same text is no change, and SIGHUP shows when the gateway has looked.
    project.configure(&rule("third", "mail__*", "deny"));
    gateway.process.signal(rustix::process::Signal::HUP);
    gateway.reaches_generation(5).await;
    assert_eq!(serving(&gateway).await, "first");

    project.configure("[[plugins]]\nbroken");
    gateway.refuses_reload().await;
    assert_eq!(serving(&gateway).await, "first");
    change(&project, &gateway, "third", 6).await;
    assert_eq!(serving(&gateway).await, "third");

    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(7).await;
    assert_eq!(
        serving(&gateway).await,
        "first",
        "the previous generation is the one that served, not the one on disk"
    );
}
