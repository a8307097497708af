//! A `command` that cannot work is refused by `check`, and never takes the place of one that does.

use std::os::unix::fs::PermissionsExt;

use serde_json::json;

use crate::support::{AGENT_KEY, Era, Fixture, Project, Route};

#[tokio::test]
async fn check_refuses_a_command_that_names_nothing() {
    for (command, phrase) in [
        (r#"["bashh"]"#, "no program `bashh` on PATH; did you mean `bash"),
        (r#"["bash -c true"]"#, "write each argument as a string of its own"),
        (r#"["bin/srever"]"#, "there is no program `bin/srever`"),
        (r#"["./notes.txt"]"#, "`./notes.txt` is not executable"),
        (r#"["own-server"]"#, "did you mean `./own-server`?"),
        (r#"["sh", "srever.sh"]"#, "there is no script `srever.sh`"),
        ("[\"bash\"]\nenv.PATH = \"empty\"", "no program `bash` on PATH"),
    ] {
        let project = with_programs(&format!("[upstreams.up]\ncommand = {command}\n"));
        let said = project.run(&["check"]).await.exits(2).stderr;
        assert!(said.contains(phrase) && said.contains("wardpost.toml:"), "{said}");
    }
}

#[tokio::test]
async fn check_looks_where_the_gateway_would() {
    let project = with_programs(
        "[upstreams.path]\ncommand = [\"./own-server\"]\n[upstreams.script]\ncommand = [\"sh\", \"server.sh\"]\n\
         [upstreams.searched]\ncommand = [\"own-server\"]\nenv.PATH = \".\"\n",
    );
    let mut check = project.command(&["check", "--config"]);
    let output = check.arg(project.path("wardpost.toml")).current_dir("/").output().await.unwrap();
    assert!(output.status.success(), "{output:?}");
}

fn with_programs(tables: &str) -> Project {
    let project = Project::with(tables);
    project.write("notes.txt", "");
    project.write("server.sh", "");
    let program = project.write("own-server", "#!/bin/sh\ncat >/dev/null\n");
    std::fs::set_permissions(program, PermissionsExt::from_mode(0o755)).unwrap();
    project
}

#[tokio::test]
async fn a_reload_with_a_misspelt_command_is_refused_and_the_server_goes_on() {
    let stage = Fixture::open(Route::named("merged_stdio"), "").await;
    stage.still_serves().await;
    let working = stage.upstream.table("up");

    for (tables, phrase) in [
        (working.replace("\"bash\"", "\"bashh\""), "no program `bashh`"),
        (working.replace("\"-c\"", "\"--no-such-flag\""), "exited before it answered"),
        (working.clone() + "[upstreams.new]\ncommand = [\"./absent\"]\n", "no program `./absent`"),
    ] {
        stage.project.configure(&tables);
        let refusal = stage.gateway().process.says("reload refused").await;
        assert!(refusal.contains(phrase), "{refusal}");
        stage.still_serves().await;
    }
    assert_eq!(stage.upstream.environments().len(), 1);

    stage.project.configure(&working.replace("\"-c\"", "\"--norc\", \"-c\""));
    stage.gateway().reaches_generation(2).await;
    stage.still_serves().await;
    assert_eq!(stage.upstream.environments().len(), 2);
}

#[tokio::test]
async fn a_program_that_was_already_missing_holds_up_no_other_change() {
    let missing = "[upstreams.up]\ncommand = [\"./absent\"]\n";
    let project = Project::with(missing);
    let gateway = project.serve().await;
    gateway.process.says("no program `./absent`").await;

    project.configure(&(Project::agents(&[]) + missing));

    gateway.reaches_generation(2).await;
    let client = gateway.client("/mcp", AGENT_KEY, Era::Older).await;
    assert_eq!(client.call("up__echo", json!({})).await.refusal()["reason"], "not_granted");
}
