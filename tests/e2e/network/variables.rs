//! `cwd`, and `${env:NAME}` in an upstream's settings.

use std::fs;

use serde_json::json;

use super::{assert_echoes, failure_of};
use crate::support::{AGENT_KEY, Era, Project, Transport, Upstream};

const SECRET: &str = "made-up-value-7d21";

#[tokio::test]
async fn variables_reach_the_server_and_nothing_else() {
    let remote = Upstream::start(Transport::Http, Era::Older).await;
    let child = Upstream::start(Transport::Stdio, Era::Older).await;
    let start = ["sh", "-c", "echo \"given $0\" >&2; exec \"$@\"", "${env:TOKEN}"].map(String::from);
    let tables = format!(
        "[upstreams.remote]\nurl = \"http://${{env:ADDRESS}}/${{env:UNSET:-mcp}}\"\n\
         headers = {{ Authorization = \"Bearer ${{env:TOKEN}}\" }}\n\
         [upstreams.child]\ncommand = {:?}\nenv = {{ KEY = \"${{env:TOKEN}}\", MODE = \"${{env:EMPTY:-fast}} $${{env:TEXT}}\" }}\n\
         [upstreams.missing]\ncommand = [\"${{env:TOKEN}}\"]\n\
         [upstreams.unset]\nurl = \"${{env:UNSET}}\"\n",
        [&start[..], &child.command()].concat()
    );
    let project = Project::with(&tables)
        .with_variable("ADDRESS", &remote.address().to_string())
        .with_variable("TOKEN", SECRET)
        .with_variable("EMPTY", "");
    let gateway = project.serve().await;

    for name in ["remote", "child"] {
        assert_echoes(&gateway, name, Era::Older).await;
    }
    assert_eq!(remote.calls()[0].header("authorization"), Some(&*format!("Bearer {SECRET}")));
    let environment = &child.environments()[0];
    assert!(environment.contains(&format!("KEY={SECRET}")) && environment.contains("MODE=fast ${env:TEXT}"));

    let line = Project::configuration(&tables).lines().count();
    gateway.process.says(&format!("wardpost.toml:{line}: upstream `unset` cannot be used")).await;
    gateway.process.says("given ${env:TOKEN}").await;
    assert!(failure_of(&gateway, "unset").await.contains("the variable `UNSET` is not set"));
    let shown = failure_of(&gateway, "missing").await
        + &gateway.status().await.to_string()
        + &gateway.process.stderr();
    assert!(!shown.contains(SECRET), "{shown}");
    for file in fs::read_dir(project.state()).unwrap().flatten().filter(|file| file.path().is_file()) {
        assert!(!String::from_utf8_lossy(&fs::read(file.path()).unwrap()).contains(SECRET), "{file:?}");
    }
}

#[tokio::test]
async fn check_warns_of_an_unset_variable_and_refuses_an_own_key() {
    let project = Project::new();
    for (setting, status, phrase) in [
        ("command = [\"${env:UNSET}\"]", 0, "the variable `UNSET` is not set"),
        ("url = \"${env:HOME}\"", 0, "with its variables, `url` is not a plain"),
        ("command = [\"true\", \"${env:AGENT_KEY}\"]", 2, "`AGENT_KEY` is one of Wardpost's own"),
        (
            "env = { A = \"${env:WARDPOST_MASTER_KEY:-x}\" }",
            2,
            "`WARDPOST_MASTER_KEY` is one of Wardpost's own",
        ),
        ("url = \"http://${env:HOST/mcp\"", 2, "no closing"),
        ("command = [\"true\"]\ncwd = \"nowhere\"", 2, "there is no folder"),
    ] {
        project.configure(&format!("[upstreams.up]\n{setting}\n"));
        let said = project.run(&["check"]).await.exits(status).stderr;
        assert!(said.contains(phrase) && said.contains("wardpost.toml:"), "{said}");
    }
}

#[tokio::test]
async fn a_server_runs_in_its_cwd_and_its_relative_paths_start_there() {
    let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
    let command = [&["sh".to_owned(), "start.sh".to_owned()][..], &upstream.command()].concat();
    let project =
        Project::with(&format!("[upstreams.up]\ncommand = {command:?}\ncwd = \"${{env:UNSET:-work}}\"\n"));
    project.write("work/start.sh", "touch started; exec \"$@\"");
    std::os::unix::fs::symlink("../wardpost.toml", project.path("work/link")).unwrap();
    project.run(&["check"]).await.exits(0);
    let gateway = project.serve().await;

    assert_echoes(&gateway, "up", Era::Older).await;

    assert!(project.path("work/started").exists());
    let client = gateway.client("/mcp/up", AGENT_KEY, Era::Older).await;
    for path in ["../wardpost.toml", "./link"] {
        assert_eq!(client.call("echo", json!({"path": path})).await.refusal()["reason"], "protected_path");
    }
}
