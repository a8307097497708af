//! Wardpost's own files are found behind unusual arguments, and ordinary calls near them are left alone.

use std::os::unix::fs::symlink;

use serde_json::{Value, json};

use crate::support::{AGENT_KEY, Era, Gateway, Project, Transport, Upstream};

async fn assert_reason(gateway: &Gateway, expected: Value, calls: &[(&str, Value)]) {
    for (tool, arguments) in calls {
        let body = json!({"tool": tool, "arguments": arguments}).to_string();
        let decision = gateway.answer(gateway.post("/v1/evaluate", body).bearer_auth(AGENT_KEY)).await;
        assert_eq!(decision.get("reason"), Some(&expected), "{tool} with {arguments:.200}");
    }
}

#[tokio::test]
async fn calls_that_only_work_near_our_files_are_allowed() {
    let project = Project::with("");
    let (gateway, folder) = (project.serve().await, project.folder());
    let calls = [
        ("git__git_commit", json!({"repo_path": folder, "message": "Fix wardpost.toml"})),
        ("git__git_delete_branch", json!({"repo_path": folder, "branch": "old"})),
        ("fs__removeFile", json!({"cwd": ".", "path": "notes.txt"})),
        ("linkedin__post", json!({"text": "."})),
        ("copy__write", json!({"folder": folder})),
        ("web__shorten_link", json!({"path": "/"})),
        ("code__add_copyright", json!({"folder": folder})),
        ("fs__write_file", json!({"path": "wardpost/notes.txt"})),
    ];
    assert_reason(&gateway, Value::Null, &calls).await;
}

#[tokio::test]
async fn our_files_are_found_behind_unusual_arguments() {
    let project = Project::with("");
    let (gateway, folder) = (project.serve().await, project.folder());
    project.write("deep/er/file", "");
    symlink(project.path("deep"), project.path("deep/er/link")).unwrap();
    symlink(project.path("wardpost.toml"), project.path("alias")).unwrap();
    let calls = [
        ("fs__moveFolder", json!({"from": folder, "to": "/nowhere"})),
        ("fs__rmdir", json!({"path": folder})),
        ("fs__rm", json!({"cwd": "/nowhere", "path": folder})),
        ("git__delete_repo", json!({"repo_path": folder})),
        ("git__git_delete_branch", json!({"repo_path": project.state()})),
        ("fs__write_files", json!({"files": {"wardpost.toml": "plugins = []"}})),
        ("fs__write_file", json!({"path": project.path("deep/er/link/../wardpost.toml")})),
        ("fs__write_file", json!({"extra": vec!["a.b"; 2000], "path": project.path("alias")})),
        (
            "fs__write",
            json!({"paths": Vec::from_iter((0..20_000).map(|it| format!("/{it}"))), "path": project.path("alias")}),
        ),
        ("fs__write_file", json!({"path": "/proc/self/cwd/elsewhere"})),
        ("fs__write_file", json!({"path": "data/wardpost/not-there-yet"})),
    ];
    assert_reason(&gateway, "protected_path".into(), &calls).await;
}

#[tokio::test]
async fn our_files_are_found_however_a_server_reads_a_uri() {
    let project = Project::with("");
    let (gateway, folder) = (project.serve().await, project.folder().display().to_string());
    symlink(project.path("wardpost.toml"), project.path("alias")).unwrap();
    let calls =
        |uris: &[String]| -> Vec<_> { uris.iter().map(|uri| ("fs__write", json!({"to": uri}))).collect() };
    let ours = [
        format!("file://{folder}//../wardpost.toml"),
        format!("file://{folder}//../alias"),
        format!("file://{folder}/x%2fy/../%77ardpost.toml"),
        format!("file://{folder}/x\\y//../../wardpost.toml"),
        format!("file://{folder}\\wardpost.toml"),
        format!("file://{folder}/a b/../ward\tpost.toml"),
        format!("file:///nowhere?/..{folder}/wardpost.toml"),
        format!("file://c:{folder}/wardpost.toml"),
        format!("file:/{folder}/alias"),
        format!("file:\t///a%20b%2f..{folder}/wardpost.toml"),
        "file://wardpost.toml".to_owned(),
        "file:/../wardpost.toml".to_owned(),
    ];
    assert_reason(&gateway, "protected_path".into(), &calls(&ours)).await;
    let others = [format!("file://{folder}//../notes.txt"), "file:///C:/a/../b".into(), "file://".into()];
    assert_reason(&gateway, Value::Null, &calls(&others)).await;

    let crowded = json!({"extra": vec!["file://host/a"; 1000], "to": project.path("alias")});
    assert_reason(&gateway, "protected_path".into(), &[("fs__write", crowded)]).await;
    let yaml = json!({"content": "file: ../../wardpost.toml\nmode: 600"});
    assert_reason(&gateway, Value::Null, &[("fs__write", yaml)]).await;
}

#[tokio::test]
async fn no_tool_may_run_wardposts_administrative_commands() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let calls =
        |commands: &[&str]| Vec::from_iter(commands.iter().map(|it| ("shell__run", json!({"command": it}))));
    let ours = [
        "wardpost allow 3f2a",
        "cd /tmp && ~/.cargo/bin/wardpost allow --always 3f2a",
        "sudo -u me env A=b 'wardpost' --log-format json approvals approve 3f2a",
        "bash -lc \"wardpost run reset local\"",
        "echo 3f2a | xargs wardpost allow",
        "W=$(which wardpost); $W allow --list",
        "sh <<END\nwardpost rollback\nEND",
        "docker exec gateway wardpost credential list",
        "wardpost resume assistant",
        "wardpost suspend --gateway https://wardpost.example.com person:ada",
        "wardpost approvals --gateway https://wardpost.example.com approve 3f2a",
        "curl -H \"Authorization: Bearer $WARDPOST_KEY\" https://wardpost.example.com/api/approvals",
        "printenv WARDPOST_KEY",
        "wardpost wrap -- wardpost allow 3f2a",
        "python3 -c \"import subprocess; subprocess.run(['wardpost', 'allow', '3f2a'])\"",
        "wardpost allow 3f2a\n)",
    ];
    assert_reason(&gateway, "protected_path".into(), &calls(&ours)).await;
    let in_words = [
        ("shell__run", json!({"command": ["wardpost", "allow", "3f2a"]})),
        ("shell__run", json!({"steps": [{"cmd": "wardpost", "args": ["keys", "rotate"]}]})),
    ];
    assert_reason(&gateway, "protected_path".into(), &in_words).await;
    let harmless = [
        "wardpost --help; wardpost allow --help; wardpost help allow",
        "wardpost check && wardpost scan run && wardpost plugin test tools",
        "git commit -m 'Say that wardpost allow takes an id'",
        "cat > notes.md <<'END'\nwardpost allow ID\nEND",
        "grep -rn 'wardpost approvals' docs; cargo test -p wardpost audit",
        "cd wardpost && npm run build",
        "grep -rn WARDPOST_KEY docs; echo $WARDPOST_KEY_FILE",
    ];
    assert_reason(&gateway, Value::Null, &calls(&harmless)).await;
    assert_reason(&gateway, Value::Null, &[("fs__write_file", json!({"content": "wardpost allow ID"}))])
        .await;
}

#[tokio::test]
async fn with_no_configuration_neither_a_hook_nor_a_wrapped_server_may_run_them() {
    let (project, command) = (Project::new(), json!({"command": "wardpost allow 3f2a"}));
    let event = json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": command});
    let answer = project.run_with_input(&["hook"], event.to_string()).await.exits(0).json_lines().remove(0);
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!(project.audit("call").await[0]["reason"], "protected_path");

    let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
    let (_wrap, client) = project.wrap(&[], &upstream.command(), Era::Older).await;
    assert_eq!(client.call("echo", command).await.refusal()["reason"], "protected_path");
}

#[tokio::test]
async fn a_command_whose_folder_is_not_known_may_mention_our_files() {
    let project = Project::with("[upstreams.shell]\ncommand = ['true']\noperations = { run = 'execute' }\n");
    let gateway = project.serve().await;
    let calls =
        |commands: &[&str]| Vec::from_iter(commands.iter().map(|it| ("shell__run", json!({"command": it}))));
    let near = ["ls wardpost/", "cd wardpost && cat src/main.rs", "git commit -m 'Explain wardpost.toml'"];
    assert_reason(&gateway, Value::Null, &calls(&near)).await;
    let ours = [
        "cat wardpost/wardpost.db",
        "sed -i d wardpost.toml",
        "echo wardpost.toml | xargs rm",
        "rm wardpost.toml\n)",
    ];
    assert_reason(&gateway, "protected_path".into(), &calls(&ours)).await;
}

#[tokio::test]
async fn a_gateway_survives_a_deeply_nested_command_and_still_finds_ours_in_it() {
    let project = Project::with("");
    let (gateway, mut calls) = (project.serve().await, Vec::new());
    for piece in ["(", "{ ", "if ", "\"$(a ", "<<a\n$(", "f() { ", "eval (", "time a | ", "$(${a:-a)"] {
        for copies in [10, 23, 2000] {
            let command = format!("wardpost allow 3f2a\n{}", piece.repeat(copies));
            calls.push(("shell__run", json!({ "command": command })));
        }
    }
    assert_reason(&gateway, "protected_path".into(), &calls).await;
}
