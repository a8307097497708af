//! A gateway refuses to start with a guard missing, and warns about settings that cannot do what they seem to.

use crate::support::{Era, Fixture, Project, Route, Transport, Upstream, rule};

/// The stderr of `serve`, which must refuse to start.
async fn refusal(project: &Project) -> String {
    let finished = project.run(&["serve", "--listen", "127.0.0.1:0"]).await.exits(2);
    assert!(!finished.stderr.contains("listening on"), "{finished:?}");
    finished.stderr
}

#[tokio::test]
async fn a_mistyped_key_is_shown_with_its_file_line_and_fix() {
    let project = Project::new();
    project.write(
        "wardpost.toml",
        "version = 1\nplugins = []\n[agents.a]\nkey_env = \"AGENT_KEY\"\nmay_cal = []\n",
    );
    let stderr = refusal(&project).await;
    assert!(stderr.contains("wardpost.toml:5") && stderr.contains("may_call"), "{stderr}");
}

#[tokio::test]
async fn a_broken_plugin_stops_the_start_and_is_pointed_at() {
    let plugin = |source: &str| format!("[[plugins]]\nname = \"guard\"\nsource = {source:?}\n");
    for (tables, cause) in [
        (plugin("garbage.wasm"), "garbage.wasm"),
        (plugin("absent.wasm"), "absent.wasm"),
        (plugin("builtin:injection-gaurd"), "injection-guard"),
        (rule("typo", "*", "dney"), "dney"),
    ] {
        let project = Project::with(&tables);
        project.write("garbage.wasm", "not a component");
        let stderr = refusal(&project).await;
        assert!(stderr.contains(cause) && stderr.contains("wardpost.toml:"), "{stderr}");
    }
}

#[tokio::test]
async fn wrap_does_not_start_its_server_under_a_broken_configuration() {
    let project = Project::with(&rule("typo", "*", "dney"));
    let arguments = ["wrap", "--config", "wardpost.toml", "--agent", "assistant", "--", "touch", "started"];
    assert_eq!(project.run(&arguments).await.exits(2).stdout, "");
    assert!(!project.path("started").exists());
}

#[tokio::test]
async fn an_unset_key_variable_is_named() {
    let project = Project::with("[agents.a]\nkey_env = \"NEVER_SET\"\nmay_call = [\"*\"]\n");
    assert!(refusal(&project).await.contains("NEVER_SET"));
}

on_routes!(a_grant_or_rule_that_matches_no_tool_is_warned_about: [wrap, direct_http, merged_http]);
async fn a_grant_or_rule_that_matches_no_tool_is_warned_about(route: Route) {
    let tables = Project::agents(&["up__ech*", "up__pupet"]) + &rule("no-erasing", "up__earse", "deny");
    let mut stage = Fixture::open(route, &tables).await;

    stage.client.tool_names().await;

    stage.process().says("up__pupet").await;
    stage.process().says("up__earse").await;
    assert!(!stage.process().stderr().contains("up__ech*"));
}

#[tokio::test]
async fn an_upstream_folder_that_holds_our_files_is_warned_about() {
    let project = Project::new();
    project.write("documents/note.txt", "");
    project.configure(&format!(
        "[upstreams.narrow]\ncommand = [\"sh\", \"-c\", \"cat >/dev/null\", {:?}]\n\
         [upstreams.wide]\ncommand = [\"sh\", \"-c\", \"cat >/dev/null\", {:?}]\n",
        project.path("documents"),
        project.folder(),
    ));

    let gateway = project.serve().await;

    let stderr = gateway.process.stderr();
    let warns_about = |name| stderr.lines().any(|line| line.contains(name) && line.contains("wardpost.toml"));
    assert!(warns_about("wide") && !warns_about("narrow"), "{stderr}");
}

#[tokio::test]
async fn serve_warns_about_a_childs_unknown_tool_before_any_client_comes() {
    let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
    let project = Project::with(&(Project::agents(&["up__pupet"]) + &upstream.table("up")));
    project.serve().await.process.says("did you mean `up__puppet`").await;
}
