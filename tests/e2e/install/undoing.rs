//! Installing again and uninstalling, after the user has changed the files.

use serde_json::{Value, json};

use super::{POLICY, WARDPOST, assert_has, edit, install, settings, text, uninstall, user};

const FILE: &str = "home/.gemini/settings.json";

#[tokio::test]
async fn uninstall_keeps_later_edits_and_what_the_user_wrapped() {
    let project = user();
    let theirs = |name: &str| json!({"command": WARDPOST, "args": ["wrap", "--name", name, "--", "x"]});
    let hook = |command: &str| json!({"type": "command", "command": command});
    let original = json!({
        "mcpServers": {"git": {"command": "uvx", "args": ["git"]}, "db": {"command": "psql"}, "mine": theirs("mine")},
        "hooks": {"BeforeTool": [{"matcher": "write_file", "hooks": [hook("lint")]}]},
    });
    project.write(FILE, original.to_string());
    install(&project, "gemini").await.exits(0);
    let installed = settings(&project, FILE);
    assert_eq!(installed["mcpServers"]["mine"], theirs("mine"));
    assert_eq!(installed["hooks"]["BeforeTool"][0], original["hooks"]["BeforeTool"][0]);

    let change = |file: &mut Value| {
        file["theme"] = "dark".into();
        file["mcpServers"]["git"]["args"].as_array_mut().unwrap().push("--verbose".into());
        file["mcpServers"]["later"] = theirs("later");
        file["mcpServers"]["renamed"] =
            file["mcpServers"].as_object_mut().unwrap().shift_remove("db").unwrap();
        file["hooks"]["BeforeTool"].as_array_mut().unwrap().push(json!({"hooks": [hook("notify")]}));
    };
    edit(&project, FILE, change);
    assert_has(&uninstall(&project, "gemini").await.exits(0).stderr, &["`mine` in ", "`later` in "]);
    let mut expected = original;
    change(&mut expected);
    assert_eq!(settings(&project, FILE), expected);
}

#[tokio::test]
async fn a_second_install_wraps_only_what_is_new_under_the_same_policy() {
    let project = user();
    project.write(FILE, r#"{"mcpServers": {"git": {"command": "uvx"}}}"#);
    install(&project, "gemini").await.exits(0);
    edit(&project, FILE, |file| file["mcpServers"]["db"] = json!({"command": "psql"}));
    let mut expected = settings(&project, FILE);
    project.run(&["install", "gemini", "--yes"]).await.exits(0);
    let words = json!(["wrap", "--name", "db", "--config", project.path("policy.toml"), "--", "psql"]);
    expected["mcpServers"]["db"] = json!({"command": WARDPOST, "args": words});
    assert_eq!(settings(&project, FILE), expected);

    project.replace("other.toml", POLICY);
    edit(&project, FILE, |file| file["mcpServers"]["db"]["env"] = json!({"PGHOST": "db"}));
    project.run(&["install", "gemini", "--yes", "--config", "other.toml"]).await.exits(0);
    let file = text(&project, FILE);
    assert_eq!((file.matches("other.toml").count(), file.matches("policy.toml").count()), (4, 0));
    assert_eq!(file.matches("\"PGHOST\"").count(), 2);

    uninstall(&project, "gemini").await.exits(0);
    let servers = json!({"git": {"command": "uvx"}, "db": {"command": "psql", "env": {"PGHOST": "db"}}});
    assert_eq!(settings(&project, FILE), json!({"mcpServers": servers}));
}

#[tokio::test]
async fn a_created_file_stays_only_if_the_user_has_put_something_in_it() {
    let (project, name) = (user(), "home/.cursor/hooks.json");
    install(&project, "cursor").await.exits(0);
    edit(&project, name, |_| ());
    uninstall(&project, "cursor").await.exits(0);
    assert!(!project.path("home/.cursor").exists());

    install(&project, "cursor").await.exits(0);
    edit(&project, name, |file| file["hooks"]["stop"] = json!([{"command": "notify"}]));
    uninstall(&project, "cursor").await.exits(0);
    assert_eq!(settings(&project, name), json!({"version": 1, "hooks": {"stop": [{"command": "notify"}]}}));
}

#[tokio::test]
async fn a_hook_that_the_user_set_up_is_neither_doubled_nor_removed() {
    let (project, name) = (user(), "home/.claude/settings.json");
    let theirs = json!([{"hooks": [{"type": "command", "command": "wardpost hook --config /mine.toml"}]}]);
    project.write(name, json!({"hooks": {"PreToolUse": theirs}}).to_string());
    install(&project, "claude-code").await.exits(0);
    assert_eq!(settings(&project, name)["hooks"]["PreToolUse"], theirs);
    assert_eq!(text(&project, name).matches(WARDPOST).count(), 2);

    edit(&project, name, |_| ());
    uninstall(&project, "claude-code").await.exits(0);
    assert_eq!(settings(&project, name), json!({"hooks": {"PreToolUse": theirs}}));
}
