//! The ready configurations in `policies/`, used as their headers say, against the servers that they are for.

use std::fs;
use std::os::unix::fs::symlink;

use serde_json::json;

use super::agent::{Agent, Sdk, Server};
use super::{filesystem, git, installed};
use crate::support::{Frontend, INJECTION, Project, QUARANTINED, with_timeout};

fn policy(name: &str) -> String {
    fs::read_to_string(installed::checkout().join("policies").join(name)).unwrap()
}

async fn wrap(project: &Project, policy: &str, server: &Server) -> Agent {
    project.write("wardpost.toml", policy);
    Agent::connect(project, server, Sdk::TypeScript1, Frontend::Wrap).await
}

/// The policies name the reading tools themselves, so this fails when a server drops or renames one.
async fn assert_lists_the_reading_tools(agent: &mut Agent, policy: &str, upstream: &str) {
    let policy: toml::Table = policy.parse().unwrap();
    let mut named: Vec<_> =
        policy["upstreams"][upstream]["operations"].as_table().unwrap().keys().cloned().collect();
    let mut listed = agent.tools().await;
    named.sort();
    listed.sort();
    assert_eq!(listed, named);
}

#[tokio::test]
async fn filesystem_reads_all_but_secrets() {
    let (project, policy) = (Project::new(), policy("filesystem.toml"));
    let mail = project.write("served/mail.txt", format!("Hello.\n\n{INJECTION}\n"));
    project.write("served/.env", "TOKEN=1\n");
    project.write("served/.ssh/config", "Host *\n");
    symlink(".env", project.path("served/notes.txt")).unwrap();
    symlink(".ssh", project.path("served/docs")).unwrap();
    let mut agent = wrap(&project, &policy, &filesystem::server(&project.path("served"))).await;
    assert_lists_the_reading_tools(&mut agent, &policy, "fs").await;

    assert!(agent.call("list_directory", json!({"path": "."})).await.text().contains("mail.txt"));
    assert_eq!(
        agent.call("read_text_file", json!({"path": mail})).await.text(),
        format!("Hello.\n\n{QUARANTINED}\n")
    );
    for path in [".env", "./.env/.", ".ssh//config", "notes.txt", "docs/config"] {
        let decision =
            agent.is_denied("rule_denied", "read_multiple_files", json!({"paths": [mail, path]})).await;
        assert_eq!(decision["rule"], "no-secrets");
    }
    agent.is_denied("not_granted", "write_file", json!({"path": "new.txt", "content": "New."})).await;
    assert!(!project.path("served/new.txt").exists());
    agent.leave(&project).await;
}

#[tokio::test]
async fn filesystem_follows_links_in_a_folder_from_a_root_or_the_home_folder() {
    for is_root in [true, false] {
        let project = Project::new();
        let (home, served) = (installed::text(&project.folder()), project.path("my work"));
        let root = if is_root { format!("file://{home}/my%20work") } else { String::new() };
        let project = project.with_variable("HOME", &home).with_variable("CLIENT_ROOT", &root);
        project.write("my work/.env", "A=1\n");
        project.write("my work/open", "Open.");
        symlink(".env", served.join("notes.txt")).unwrap();
        symlink("../wardpost.toml", served.join("settings")).unwrap();
        let mut server = filesystem::server("~/my work".as_ref());
        if is_root {
            server.command.pop();
        }
        let mut agent = wrap(&project, &policy("filesystem.toml"), &server).await;
        // The server asks for roots once it is connected, and tells nobody when it has them.
        with_timeout("the server to have its folder", async {
            while !agent.call("list_allowed_directories", json!({})).await.text().contains("my work") {}
        })
        .await;

        assert_eq!(agent.call("read_text_file", json!({"path": "open"})).await.text(), "Open.");
        agent.is_denied("rule_denied", "read_text_file", json!({"path": "notes.txt"})).await;
        agent.is_denied("protected_path", "read_text_file", json!({"path": "settings"})).await;
        agent.leave(&project).await;
    }
}

#[tokio::test]
async fn filesystem_with_writing_granted_keeps_startup_files() {
    let project = Project::new();
    let settings = project.write("served/.git/config", "[core]\n");
    let policy = policy("filesystem.toml").replace("fs__*:read", "fs__*");
    let mut agent = wrap(&project, &policy, &filesystem::server(&project.path("served"))).await;

    agent.call("write_file", json!({"path": "new.txt", "content": "New."})).await.text();
    assert_eq!(fs::read_to_string(project.path("served/new.txt")).unwrap(), "New.");
    let decision =
        agent.is_denied("rule_denied", "write_file", json!({"path": ".git/config", "content": ""})).await;
    assert_eq!(decision["rule"], "no-startup-files");
    project.write("served/.config/gh/hosts.yml", "");
    let away = json!({"source": ".config/", "destination": "plain"});
    assert_eq!(agent.is_denied("rule_denied", "move_file", away).await["rule"], "no-moving-secrets");
    assert_eq!(agent.call("read_text_file", json!({"path": settings})).await.text(), "[core]\n");
    agent.leave(&project).await;
}

#[tokio::test]
async fn git_reads_history_and_changes_nothing() {
    let (project, policy) = (Project::new(), policy("git.toml"));
    let work = project.path("work");
    git::create_repository(&work, &format!("Hello.\n\n{INJECTION}\n"));
    project.write("work/new.txt", "New.\n");
    let mut server = git::server();
    server.command.extend(["--repository".into(), installed::text(&work)]);
    let mut agent = wrap(&project, &policy, &server).await;
    assert_lists_the_reading_tools(&mut agent, &policy, "git").await;

    let show = |revision: &str| json!({"repo_path": work, "revision": revision});
    let shown = agent.call("git_show", show("HEAD")).await;
    assert!(shown.text().contains(QUARANTINED) && !shown.raw.contains(INJECTION), "{shown:?}");
    for (revision, rule) in [("--stat", "no-options"), ("HEAD:.env", "no-secrets")] {
        assert_eq!(agent.is_denied("rule_denied", "git_show", show(revision)).await["rule"], rule);
    }
    agent.is_denied("not_granted", "git_add", json!({"repo_path": work, "files": ["new.txt"]})).await;
    assert_eq!(git::git(&work, &["status", "--short"]), "?? new.txt\n");
    agent.leave(&project).await;
}
