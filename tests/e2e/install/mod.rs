//! `install` and `uninstall`, on the settings of a user who has only a temporary home folder.

mod files;
mod servers;
mod undoing;

use std::collections::BTreeMap;
use std::fs;
use std::path::{Path, PathBuf};

use serde_json::{Value, json};

use crate::support::{Finished, Project};

const WARDPOST: &str = env!("CARGO_BIN_EXE_wardpost");

/// With no plugins, so that nothing has to be compiled.
const POLICY: &str = "plugins = []\n[agents.me]\nmay_call = [\"*\"]\n";

/// `project`, with `home/` in its folder as the home of every client.
pub(crate) fn at_home(project: Project) -> Project {
    let home = project.path("home");
    fs::create_dir(&home).unwrap();
    let moved = ["CLAUDE_CONFIG_DIR", "CODEX_HOME", "COPILOT_HOME", "GEMINI_CLI_HOME", "XDG_CONFIG_HOME"];
    moved
        .into_iter()
        .fold(project.with_variable("HOME", home.to_str().unwrap()), |it, name| it.with_variable(name, ""))
}

fn user() -> Project {
    let project = at_home(Project::new());
    project.replace("policy.toml", POLICY);
    project
}

async fn install(project: &Project, client: &str) -> Finished {
    project.run(&["install", client, "--yes", "--config", "policy.toml"]).await
}

async fn uninstall(project: &Project, client: &str) -> Finished {
    project.run(&["uninstall", client, "--yes"]).await
}

fn text(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

fn settings(project: &Project, name: &str) -> Value {
    let text = text(project, name);
    let text = text.trim_start_matches('\u{feff}');
    match name.ends_with(".toml") {
        true => toml::from_str(text).unwrap(),
        false => jsonc_parser::parse_to_serde_value(text, &Default::default()).unwrap(),
    }
}

/// Changes a JSON file as its client would, which writes the whole of it again.
fn edit(project: &Project, name: &str, change: impl FnOnce(&mut Value)) {
    let mut value = settings(project, name);
    change(&mut value);
    project.write(name, format!("{value:#}"));
}

/// Every folder and file under `folder`, with each file's bytes.
fn tree(folder: &Path) -> BTreeMap<PathBuf, Option<Vec<u8>>> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths.flat_map(|path| tree(&path).into_iter().chain([(path.clone(), fs::read(path).ok())])).collect()
}

#[track_caller]
pub(crate) fn assert_has(text: &str, phrases: &[&str]) {
    for phrase in phrases {
        assert!(text.contains(phrase), "no {phrase:?} in:\n{text}");
    }
}

#[tokio::test]
async fn each_client_is_installed_once_and_restored_byte_for_byte() {
    let (grouped, flat) = ("/hooks/PreToolUse/0/hooks/0/command", "/hooks/preToolUse/0/bash");
    for (client, format, servers, list, hooks, hook) in [
        ("claude", "claude-code", ".claude.json", "mcpServers", ".claude/settings.json", grouped),
        ("codex", "codex", ".codex/config.toml", "mcp_servers", ".codex/hooks.json", grouped),
        (
            "Cursor",
            "cursor",
            ".cursor/mcp.json",
            "mcpServers",
            ".cursor/hooks.json",
            "/hooks/preToolUse/0/command",
        ),
        (
            "gemini-cli",
            "gemini",
            ".gemini/settings.json",
            "mcpServers",
            ".gemini/settings.json",
            "/hooks/BeforeTool/0/hooks/0/command",
        ),
        (
            "copilot",
            "copilot",
            ".copilot/mcp-config.json",
            "mcpServers",
            ".copilot/hooks/wardpost.json",
            flat,
        ),
        ("vscode", "copilot", ".config/Code/User/mcp.json", "servers", ".copilot/hooks/wardpost.json", flat),
    ] {
        let (project, servers) = (user(), format!("home/{servers}"));
        let entry =
            json!({list: {"git": {"command": "uvx", "args": ["server"], "env": {"GIT_TOKEN": "made-up"}}}});
        project.write(
            &servers,
            if client == "codex" { toml::to_string(&entry).unwrap() } else { entry.to_string() },
        );
        let before = tree(&project.folder());

        install(&project, client).await.exits(0);
        let policy = project.path("policy.toml").display().to_string();
        let git = &settings(&project, &servers)[list]["git"];
        assert_eq!(git["command"], WARDPOST, "{client}");
        let words =
            ["wrap", "--name", "git", "--config", &policy, "--pass-env", "GIT_TOKEN", "--", "uvx", "server"];
        assert_eq!((&git["args"], &git["env"]), (&json!(words), &json!({"GIT_TOKEN": "made-up"})));
        let command = format!("{WARDPOST} hook --client {format} --config {policy}");
        assert_eq!(settings(&project, &format!("home/{hooks}")).pointer(hook), Some(&command.into()));

        let installed = tree(&project.folder());
        assert_eq!(install(&project, client).await.exits(0).stdout, "");
        assert_eq!(tree(&project.folder()), installed);
        uninstall(&project, client).await.exits(0);
        assert_eq!(tree(&project.folder()), before, "{client}");
        assert_eq!(tree(&project.state().join("installs")), BTreeMap::new());
    }
}

#[tokio::test]
async fn a_client_is_found_by_its_own_variable_and_a_project_by_the_flag() {
    for (client, variable, moved, in_project) in [
        ("claude-code", "CLAUDE_CONFIG_DIR", "settings.json", ".claude/settings.local.json"),
        ("codex", "CODEX_HOME", "hooks.json", ".codex/hooks.json"),
        ("gemini", "GEMINI_CLI_HOME", ".gemini/settings.json", ".gemini/settings.json"),
        ("copilot", "COPILOT_HOME", "hooks/wardpost.json", ".github/hooks/wardpost.json"),
    ] {
        let project = user();
        let elsewhere = project.path("elsewhere");
        let project = project.with_variable(variable, elsewhere.to_str().unwrap());
        install(&project, client).await.exits(0);
        project.run(&["install", client, "--project", "--yes", "--config", "policy.toml"]).await.exits(0);
        assert_has(&text(&project, in_project), &[" hook --client "]);

        project.run(&["uninstall", client, "--project", "--yes"]).await.exits(0);
        assert!(!project.path(in_project).exists());
        assert_has(&text(&project, &format!("elsewhere/{moved}")), &[" hook --client "]);
        assert_eq!(tree(&project.path("home")), BTreeMap::new());
    }
}

#[tokio::test]
async fn the_change_is_shown_without_secrets_and_made_only_after_a_yes() {
    let project = user();
    let server = json!({
        "command": "server",
        "args": ["--token", "first-made-up", "postgres://app:second-made-up@db/shop"],
        "env": {"ANY_NAME": "third \"made-up\""},
    });
    let remote = json!({"url": "http://127.0.0.1:1/mcp", "headers": {"X-Team": "fourth-made-up"}});
    // On one line, so that the diff shows all of it.
    let file = json!({"primaryApiKey": "fifth-made-up", "mcpServers": {"db": server, "crm": remote}});
    project.write("home/.claude.json", file.to_string());
    let before = tree(&project.folder());

    let command = ["install", "claude-code", "--config", "policy.toml"];
    for (flags, answer, status) in [(&["--dry-run", "--yes"][..], "y\n", 0), (&[], "", 1), (&[], "no\n", 1)] {
        let shown = project.run_with_input(&[&command, flags].concat(), answer).await.exits(status);
        assert_has(
            &shown.stdout,
            &["--- /dev/null", "/home/.claude.json\n@@ ", "\"--pass-env\", \"ANY_NAME\""],
        );
        assert!(!format!("{shown:?}").contains("made-up"), "{shown:?}");
        assert_eq!(tree(&project.folder()), before);
        assert!(!project.state().exists());
    }
    project.run_with_input(&command, "Yes\r\n").await.exits(0);
    let installed = tree(&project.folder());
    assert_ne!(installed, before);
    let shown = project.run(&["uninstall", "claude-code"]).await.exits(1);
    assert!(shown.stdout.contains("+++ /dev/null") && !shown.stdout.contains("made-up"), "{shown:?}");
    assert_eq!(tree(&project.folder()), installed);
}

#[tokio::test]
async fn a_configuration_must_load_and_grant_what_is_installed() {
    let project = user();
    project.write(
        "home/.cursor/mcp.json",
        r#"{"mcpServers": {"git": {"command": "x"}, "db": {"command": "y"}}}"#,
    );
    for (policy, phrase) in [
        ("plugins = []\n[agnets.me]", "policy.toml:2: unknown key `agnets`"),
        ("plugins = []\n[agents.me]\n[agents.you]", "give --agent one of: me, you"),
        (
            "plugins = []\n[agents.me]\nmay_call = ['git__log']",
            r#"add "builtin__*", "db__*" to `may_call` in [agents.me]"#,
        ),
    ] {
        project.replace("policy.toml", policy);
        let before = tree(&project.folder());
        assert_has(&install(&project, "cursor").await.exits(2).stderr, &[phrase]);
        assert_eq!(tree(&project.folder()), before);
    }
    let forced =
        ["install", "cursor", "--yes", "--config", "policy.toml", "--agent", "me", "--allow-ungranted"];
    assert_has(&project.run(&forced).await.exits(0).stderr, &["warning: ", "would deny every call"]);
    assert_has(&text(&project, "home/.cursor/hooks.json"), &["--agent me"]);
    assert_has(&text(&project, "home/.cursor/mcp.json"), &[r#""--agent", "me""#]);
}

#[tokio::test]
async fn the_installed_hook_runs_in_a_shell_and_applies_the_policy() {
    let (project, policy) = (user(), "my $policy's \"own\".toml");
    project.replace(policy, "plugins = []\n[agents.me]\nmay_call = [\"builtin__Read\"]\n");
    project.run(&["install", "claude-code", "--yes", "--config", policy]).await.exits(0);
    let hooks = &settings(&project, "home/.claude/settings.json")["hooks"];
    let event =
        json!({"hook_event_name": "PreToolUse", "tool_name": "Bash", "tool_input": {"command": "ls"}});

    let mut shell = tokio::process::Command::new("sh");
    let variables = project.command(&[]);
    shell.envs(variables.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
    shell.arg("-c").arg(hooks["PreToolUse"][0]["hooks"][0]["command"].as_str().unwrap());
    shell.stdin(fs::File::open(project.write("event.json", event.to_string())).unwrap());
    let answer: Value = serde_json::from_slice(&shell.output().await.unwrap().stdout).unwrap();
    assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny");
    assert_eq!(project.audit("call").await[0]["tool"], "builtin__Bash");
}
