//! A path rule holds through symbolic links, and against taking a folder above its path.

use std::os::unix::fs::symlink;

use serde_json::json;

use super::{rules, stopper};
use crate::support::{AGENT, Era, Fixture, Project, Route, Transport, Upstream, with_timeout};

/// `work` has an open folder and, two levels down, a private one; `away` lies outside it.
fn furnish(project: &Project) {
    for file in
        ["work/open/note", "work/team/private/key", "work/team/private/deep/key", "work/.env", "away/file"]
    {
        project.write(file, "");
    }
    for (link, target) in [
        ("work/to-key", "team/private/key"),
        ("work/to-private", "team/private"),
        ("work/to-deep", "team/private/deep"),
        ("work/to-team", "team"),
        ("work/caf\u{e9}", "team/private"),
        ("work/dangling", "team/private/new"),
        ("work/chained", "open/../to-key"),
        ("work/to-open", "open"),
        ("work/to-away", "../away"),
        ("work/dangling-away", "../away/new"),
        ("work/settings", ".env"),
        ("work/loop", "loop"),
        ("work/open/up", "../team"),
        ("away/to-note", "../work/open/note"),
        ("alias", "work"),
    ] {
        symlink(target, project.path(link)).unwrap();
    }
}

fn private_rule(project: &Project, base: &str) -> String {
    let keys = format!(
        "args = ['path', 'source', 'destination', 'repo_path', 'names']\nbase = {:?}\npath_under = ['team/private']",
        project.path(base)
    );
    rules(&[("private", "deny", &keys)])
}

#[tokio::test]
async fn no_link_leads_into_a_denied_folder() {
    let project = Project::new();
    furnish(&project);
    let work = project.path("work").display().to_string();
    // The rule's own folder is named through a link too.
    for base in ["work", "alias"] {
        project.configure(&private_rule(&project, base));
        let gateway = project.serve().await;
        for path in [
            "to-key",
            "to-private/key",
            "to-private/not/there/yet",
            "to-team/private/key",
            "cafe\u{301}/key",
            "dangling",
            "chained",
            "to-deep/../key",
            "to-deep/../to-key",
            "missing/../to-key",
            "loop",
            &format!("{work}/team/private/key"),
            &format!("{work}/../alias/team/private/key"),
            &format!("file://{work}/to%2dkey"),
        ] {
            assert_eq!(stopper(&gateway, "fs__write_file", json!({"path": path})).await, "private", "{path}");
        }
        for path in ["open/note", "to-open/new", "to-team", "to-away/file", "new/file", "/dev/stderr"] {
            assert_eq!(stopper(&gateway, "fs__write_file", json!({"path": path})).await, "", "{path}");
        }
    }
}

#[tokio::test]
async fn a_path_that_cannot_be_followed_counts_against_the_call() {
    let project = Project::new();
    furnish(&project);
    project.configure(&private_rule(&project, "work").replace("source =", "timeout_ms = 20000\nsource ="));
    let gateway = project.serve().await;
    let names = |count: usize| Vec::from_iter((0..count).map(|index| format!("new-{index}")));
    assert_eq!(stopper(&gateway, "fs__read", json!({"path": names(2000)})).await, "");
    // In a field that is named like a path, the host would deny these itself.
    assert_eq!(stopper(&gateway, "fs__read", json!({"names": names(17_000)})).await, "private");
    if cfg!(target_os = "linux") {
        assert_eq!(stopper(&gateway, "fs__read", json!({"names": "/proc/self/cwd/key"})).await, "private");
    }
}

#[tokio::test]
async fn no_link_leads_out_of_an_allowed_folder() {
    let project = Project::new();
    furnish(&project);
    let keys = |key: &str| format!("args = ['path']\nbase = {:?}\n{key} = ['.']", project.path("alias"));
    for tables in [
        rules(&[("outside", "deny", &keys("path_outside"))]),
        rules(&[("inside", "allow", &keys("path_under")), ("outside", "deny", "")]),
    ] {
        project.configure(&tables);
        let gateway = project.serve().await;
        for (path, expected) in [
            ("open/note", ""),
            ("to-open/new", ""),
            (project.path("work/open/note").to_str().unwrap(), ""),
            ("to-away/file", "outside"),
            ("to-away/not/there", "outside"),
            ("to-away/../elsewhere", "outside"),
            ("to-away/to-note", "outside"),
            ("dangling-away", "outside"),
        ] {
            assert_eq!(stopper(&gateway, "fs__write_file", json!({"path": path})).await, expected, "{path}");
        }
    }
}

#[tokio::test]
async fn a_folder_above_a_denied_one_can_be_listed_but_not_taken() {
    let project = Project::new();
    furnish(&project);
    project.configure(&private_rule(&project, "work"));
    let gateway = project.serve().await;
    for (tool, arguments, expected) in [
        ("fs__move_file", json!({"source": "team", "destination": "moved"}), "private"),
        ("fs__move_file", json!({"source": "to-team", "destination": "moved"}), "private"),
        ("fs__copyDirectory", json!({"source": "open", "destination": "team"}), "private"),
        ("fs__delete_directory", json!({"path": project.path("work")}), "private"),
        ("fs__move_file", json!({"source": "open", "destination": "team/open"}), ""),
        ("fs__list_directory", json!({"path": "team"}), ""),
        ("git__delete_branch", json!({"repo_path": "team"}), ""),
    ] {
        assert_eq!(stopper(&gateway, tool, arguments.clone()).await, expected, "{tool} {arguments}");
    }
}

on_routes!(links_are_followed_for_a_server_on_this_machine: [wrap, direct_stdio, merged_http]);
async fn links_are_followed_for_a_server_on_this_machine(route: Route) {
    let files = Project::new();
    furnish(&files);
    let stage = Fixture::open(route, &private_rule(&files, "work")).await;
    assert_eq!(stage.call("echo", json!({"path": "to-key"})).await.refusal()["rule"], "private");
    assert_eq!(stage.call("echo", json!({"path": "to-open/note", "text": "read"})).await.text(), "read");
}

/// Nothing is sent to the upstream: only a decision is asked for.
#[tokio::test]
async fn links_here_say_nothing_of_a_server_elsewhere() {
    let project = Project::new();
    furnish(&project);
    project.configure(&format!(
        "[upstreams.far]\nurl = 'https://far.invalid/mcp'\n{}",
        private_rule(&project, "work")
    ));
    let gateway = project.serve().await;
    assert_eq!(stopper(&gateway, "far__read", json!({"path": "to-key"})).await, "");
    assert_eq!(stopper(&gateway, "far__move", json!({"source": "team"})).await, "private");
}

#[tokio::test]
async fn a_pattern_sees_where_a_path_leads_from_the_servers_folder() {
    let (project, upstream) = (Project::new(), Upstream::start(Transport::Stdio, Era::Older).await);
    furnish(&project);
    project.configure(&rules(&[
        (
            "secrets",
            "deny",
            r"args = ['path']
matches = '(^|/)\.env$'",
        ),
        ("open", "allow", "args = ['path']\nmatches = '^open/'"),
        ("rest", "deny", ""),
    ]));
    let command = [upstream.command(), vec!["work".into()]].concat();
    let options = ["--config", "wardpost.toml", "--agent", AGENT, "--name", "up"];
    let (_wrap, client) = project.wrap(&options, &command, Era::Older).await;

    assert_eq!(client.call("echo", json!({"path": "open/note", "text": "read"})).await.text(), "read");
    for (path, rule) in [
        ("settings", "secrets"),
        (project.path("alias/settings").to_str().unwrap(), "secrets"),
        (".env/.", "secrets"),
        ("open/up/private/key", "rest"),
        ("open/../team", "rest"),
    ] {
        assert_eq!(client.call("echo", json!({"path": path})).await.refusal()["rule"], rule, "{path}");
    }
}

#[tokio::test]
async fn wardposts_own_files_are_found_behind_a_link_to_what_is_not_there_yet() {
    let project = Project::with("");
    let gateway = project.serve().await;
    symlink(project.state().join("new"), project.path("dangling")).unwrap();
    symlink(project.state(), project.path("linked")).unwrap();
    for path in ["dangling", "linked/not/there/yet"] {
        let decision = gateway.evaluate(json!({"tool": "fs__write_file", "arguments": {"path": path}})).await;
        assert_eq!(decision["reason"], "protected_path", "{path}");
    }
}

#[tokio::test]
async fn roots_that_come_with_a_call_count_across_a_reload_and_are_bounded() {
    let files = Project::new();
    furnish(&files);
    let secrets = |name| rules(&[(name, "deny", "args = ['path']\nmatches = '(^|/)\\.env$'")]);
    let stage = Fixture::open(Route::named("wrap"), &secrets("before")).await;
    let arguments = json!({"path": "settings", "text": "read"});
    let call_with = async |roots: Vec<String>| {
        let mut params = stage.params("echo", arguments.clone());
        let roots = Vec::from_iter(roots.iter().map(|root| json!({"uri": format!("file://{root}")})));
        params["inputResponses"] = json!({"folders": {"roots": roots}});
        stage.client.request("tools/call", params).await
    };
    let too_many = call_with(Vec::from_iter((0..257).map(|index| format!("/{index}")))).await;
    assert!(too_many["error"]["message"].as_str().unwrap().contains("at most 256 roots"), "{too_many:?}");
    assert_eq!(stage.call("echo", arguments.clone()).await.text(), "read");
    assert_eq!(call_with(vec![files.path("work").display().to_string()]).await.refusal()["rule"], "before");

    stage.reconfigure(&secrets("after"));
    with_timeout("the reload", async {
        while stage.call("echo", arguments.clone()).await.refusal()["rule"] != "after" {}
    })
    .await;
}
