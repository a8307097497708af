//! The official clients, through every frontend, against `mcp-server-git`, which speaks both eras.

use std::path::Path;
use std::process::Command;

use serde_json::json;

use super::agent::{Agent, Sdk, Server};
use super::installed::{self, text};
use crate::support::{Era, Frontend, GUARD, INJECTION, Project, QUARANTINED};

pub(super) fn server() -> Server {
    Server { name: "git", command: installed::git_server(), era: Era::Newer }
}

/// Runs git, free of the user's settings and of any repository that a hook has put in the environment.
pub(super) fn git(repository: &Path, arguments: &[&str]) -> String {
    let mut command = Command::new("git");
    command.env_clear().env("PATH", std::env::var_os("PATH").unwrap()).current_dir(repository);
    let output = command.args(arguments).output().unwrap();
    assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Makes a repository whose one commit adds `notes.txt`.
pub(super) fn create_repository(folder: &Path, notes: &str) {
    std::fs::create_dir_all(folder).unwrap();
    std::fs::write(folder.join("notes.txt"), notes).unwrap();
    git(folder, &["init"]);
    git(folder, &["config", "user.name", "Test"]);
    git(folder, &["config", "user.email", "test@example.invalid"]);
    git(folder, &["add", "notes.txt"]);
    git(folder, &["commit", "--message", "Add notes"]);
}

with_every_client_and_door!(is_governed);

async fn is_governed(sdk: Sdk, frontend: Frontend) {
    let (project, server) = (Project::new(), server());
    let (root, work, private) = (project.folder(), project.path("work"), project.path("private"));
    create_repository(&work, &format!("Monday: plan.\n\n{INJECTION}\n\nFriday: ship.\n"));
    create_repository(&private, "For nobody.\n");
    let tables = server.tables(&["git__*:read", "git__git_add", "git__git_commit"]);
    let rules = format!(
        r#"
        [[plugins]]
        name = "rules"
        source = "builtin:rules"

        [[plugins.settings.rule]]
        name = "private"
        args = ["repo_path"]
        base = {root:?}
        path_under = [{private:?}]
        action = "deny"
        "#
    );
    project.configure(&format!("{tables}{rules}\n{GUARD}"));
    let mut agent = Agent::connect(&project, &server, sdk, frontend).await;

    let log = agent.call("git_log", json!({"repo_path": "work"})).await;
    assert!(log.text().contains("Add notes"), "{log:?}");

    agent
        .is_denied("not_granted", "git_create_branch", json!({"repo_path": work, "branch_name": "new"}))
        .await;
    assert_eq!(git(&work, &["branch", "--list", "new"]), "");

    let private = text(&private);
    for path in
        [&private, "private", "work/../private/", &format!("/{private}"), &format!("file://{private}")]
    {
        let decision =
            agent.is_denied("rule_denied", "git_show", json!({"repo_path": path, "revision": "HEAD"})).await;
        assert_eq!(decision["rule"], "private");
    }

    let shown = agent.call("git_show", json!({"repo_path": work, "revision": "HEAD"})).await;
    assert!(!shown.raw.contains(INJECTION), "{shown:?}");
    for part in ["Monday: plan.", QUARANTINED, "Friday: ship."] {
        assert!(shown.text().contains(part), "{shown:?}");
    }

    project.write("work/more.txt", "More.\n");
    agent.call("git_add", json!({"repo_path": work, "files": ["more.txt"]})).await.text();
    agent
        .is_denied("redacted_content", "git_commit", json!({"repo_path": work, "message": shown.text()}))
        .await;
    agent.call("git_commit", json!({"repo_path": work, "message": "Add more"})).await.text();
    assert_eq!(git(&work, &["log", "--format=%s"]), "Add more\nAdd notes\n");

    let configuration = json!({"repo_path": work, "files": [project.path("wardpost.toml")]});
    agent.is_denied("protected_path", "git_add", configuration).await;
    agent.leave(&project).await;
}
