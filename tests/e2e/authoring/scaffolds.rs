//! Each kind of new project works as it stands, and `--watch` keeps a gateway up with its edits.

use std::fs;

use serde_json::json;
use wardpost_model::sha256_hex;

use super::{BUILDING, assert_has, run, shell};
use crate::support::{Process, Project};

#[tokio::test]
async fn each_kind_passes_its_tests_and_builds_even_inside_another_workspace() {
    let (_turn, project) = (BUILDING.lock().await, Project::new());
    project.write("Cargo.toml", "[workspace]\n");
    for kind in ["policy", "delegation-rules", "threat-feed", "injection-guard", "allocator"] {
        project.run(&["plugin", "new", kind, "--kind", kind]).await.exits(0);
        let native = run(&project, &format!("cd {kind}; cargo test")).await.exits(0);
        assert_has(&native.stdout, "1 passed");
        assert!(!native.stderr.contains("warning:"), "{}", native.stderr);

        let file = format!("{kind}/{kind}.wasm");
        assert_has(&run(&project, &format!("wardpost plugin test {kind}")).await.exits(0).stdout, "ok  ");
        assert!(!project.path(&file).exists(), "a test must not deploy");

        run(&project, &format!("cd {kind}; wardpost plugin build")).await.exits(0);
        let bytes = fs::read(project.path(&file)).unwrap();
        let facts =
            project.run(&["plugin", "inspect", &file, "--json"]).await.exits(0).json_lines().remove(0);
        assert_eq!(facts["interfaces"], json!([kind]));
        assert_eq!([&facts["sha256"], &facts["size"]], [&json!(sha256_hex(&bytes)), &json!(bytes.len())]);
        assert_has(&facts["imports"].to_string(), "wardpost:plugin/log@0.1.0");
    }

    let locked = fs::read_to_string(project.path("policy/Cargo.lock")).unwrap();
    for checksum in locked.lines().filter(|line| line.starts_with("checksum")) {
        assert!(include_str!("../../../Cargo.lock").contains(checksum), "not our version: {checksum}");
    }

    let cases = fs::read_to_string(project.path("allocator/cases.toml")).unwrap();
    project.write("wrong.toml", cases.replace("[0, 0, 0, 2]", "[0, 0, 0, 3]"));
    let failed = project.run(&["plugin", "test", "allocator/allocator.wasm", "--cases", "wrong.toml"]).await;
    assert_has(&failed.exits(1).stdout, "got [[0,0,0,2],[0,1,0,8]]");
}

#[tokio::test]
async fn watching_outlives_broken_code_and_a_gateway_follows_it() {
    let _turn = BUILDING.lock().await;
    let project = Project::with("[[plugins]]\nname = 'mine'\nsource = 'out/mine.wasm'\n");
    run(&project, "wardpost plugin new 'My 1st'; wardpost plugin build 'My 1st' -o out/mine.wasm")
        .await
        .exits(0);
    let gateway = project.serve().await;
    let verdict =
        async |tool| gateway.evaluate(json!({"tool": tool, "arguments": {}})).await["verdict"].clone();
    let watch =
        Process::spawn(&mut shell(&project, "exec wardpost plugin build 'My 1st' -o out/mine.wasm --watch"));
    watch.says("watching").await;
    let (code, built) = ("My 1st/src/lib.rs", fs::read(project.path("out/mine.wasm")).unwrap());
    let working = fs::read_to_string(project.path(code)).unwrap();

    project.replace(code, working.replace("call.tool()", "call.toool()"));
    watch.says("no method named `toool`").await;
    watch.says("does not compile").await;
    project.replace(code, "");
    watch.says("wardpost_sdk::export!").await;
    assert!(fs::read(project.path("out/mine.wasm")).unwrap() == built);
    assert_eq!([verdict("fs__delete").await, verdict("fs__move").await], ["deny", "allow"]);

    project.replace(code, working.replace("\"delete\"", "\"move\""));
    gateway.reaches_generation(2).await;
    assert_eq!([verdict("fs__delete").await, verdict("fs__move").await], ["allow", "deny"]);
}
