//! What is kept of a file, and when none is written.

use std::fs::{self, Permissions};
use std::os::unix::fs::{PermissionsExt, symlink};

use tokio::io::AsyncWriteExt;

use super::{WARDPOST, assert_has, install, text, tree, uninstall, user};
use crate::support::Process;

#[tokio::test]
async fn json_keeps_its_comments_order_indentation_and_line_endings() {
    let project = user();
    let file = |command: &str, arguments: &str| {
        format!(
            "\u{feff}// Mine\r\n{{\r\n\t\"zoom\": 1.50,\r\n\t\"mcpServers\": {{\r\n\t\t\"git\": {{ /* daily */\r\n\
             \t\t\t\"args\": [{arguments}\"caf\\u00e9\"], // why\r\n\t\t\t\"command\": \"{command}\",\r\n\t\t}},\r\n\t}},\r\n\
             \t\"id\": 90071992547409931234\r\n}}"
        )
    };
    project.write("home/.cursor/mcp.json", file("uvx", ""));
    install(&project, "cursor").await.exits(0);
    let words =
        format!(r#""wrap", "--name", "git", "--config", {:?}, "--", "uvx", "#, project.path("policy.toml"));
    assert_eq!(text(&project, "home/.cursor/mcp.json"), file(WARDPOST, &words));

    project.write("home/.cursor/mcp.json", file(WARDPOST, &words).replace("Mine", "Edited"));
    uninstall(&project, "cursor").await.exits(0);
    assert_eq!(text(&project, "home/.cursor/mcp.json"), file("uvx", "").replace("Mine", "Edited"));
}

#[tokio::test]
async fn toml_keeps_them_too() {
    let (project, name) = (user(), "home/.codex/config.toml");
    let original = "# Mine\r\nmodel = 'x'\n\r\n[mcp_servers.git] # daily\r\n  command = \"uvx\"  # why\r\n  args = [\r\n\
                    \x20   'server', # which\r\n  ]\r\n  env_vars = [\"GIT_TOKEN\"]\r\n\r\n[mcp_servers.bare]\r\n\
                    command = \"bare\"\r\n\r\n[features]\r\nhooks = false";
    project.write(name, original);
    assert_has(
        &install(&project, "codex").await.exits(0).stderr,
        &["while `features.hooks` in", "/hooks and trust"],
    );
    let installed = text(&project, name);
    let command = format!("# daily\r\n  command = \"{WARDPOST}\"  # why\r\n  args = [\r\n    \"wrap\",\r\n");
    let variables = "    \"GIT_TOKEN\",\r\n    \"--\",\r\n    \"uvx\",\r\n    'server', # which\r\n  ]\r\n  \
                     env_vars = [\"GIT_TOKEN\", \"XDG_DATA_HOME\", \"XDG_CACHE_HOME\"";
    assert_has(&installed, &["# Mine\r\nmodel = 'x'\n\r\n", &command, variables]);

    project.write(name, installed.replace("Mine", "Edited"));
    uninstall(&project, "codex").await.exits(0);
    assert_eq!(text(&project, name), original.replace("Mine", "Edited"));
}

#[tokio::test]
async fn links_and_permissions_are_kept_and_the_receipts_are_private() {
    let project = user();
    let real = project.write("dotfiles/claude.json", r#"{"mcpServers": {"git": {"command": "uvx"}}}"#);
    fs::set_permissions(&real, Permissions::from_mode(0o640)).unwrap();
    symlink("../dotfiles/claude.json", project.path("home/.claude.json")).unwrap();
    let mode = |path: &std::path::Path| fs::metadata(path).unwrap().permissions().mode() & 0o777;

    install(&project, "claude-code").await.exits(0);
    assert_has(&text(&project, "dotfiles/claude.json"), &[WARDPOST]);
    assert!(project.path("home/.claude.json").is_symlink());
    assert_eq!(mode(&real), 0o640);
    let receipts = tree(&project.state().join("installs"));
    assert_eq!(receipts.keys().map(|path| mode(path)).collect::<Vec<_>>(), [0o600; 2]);

    let receipt = receipts.keys().next().unwrap();
    fs::write(receipt, fs::read_to_string(receipt).unwrap().replacen("\"version\": 1", "\"version\": 2", 1))
        .unwrap();
    assert_has(&uninstall(&project, "claude-code").await.exits(2).stderr, &["a newer Wardpost wrote it"]);
}

#[tokio::test]
async fn a_file_that_cannot_be_used_is_named_and_no_file_is_written() {
    for (client, name, contents, phrase) in [
        (
            "cursor",
            ".cursor/hooks.json",
            &b"{\n\"a\": 1\n\"b\": 2}"[..],
            "hooks.json: line 2 is not valid JSON",
        ),
        ("cursor", ".cursor/hooks.json", b"{\"hooks\": []}", "its `hooks` is not an object"),
        ("cursor", ".cursor/hooks.json", b"\xff\xfe{\0}\0", "it is not UTF-8"),
        ("cursor", ".cursor/mcp.json", b"{\"mcpServers\": []}", "`mcpServers` does not hold servers by name"),
        ("codex", ".codex/config.toml", b"a = 1\n\n[b\n", "config.toml: line 3 is not valid TOML"),
    ] {
        let project = user();
        project.write("home/.cursor/mcp.json", r#"{"mcpServers": {"git": {"command": "uvx"}}}"#);
        project.write(&format!("home/{name}"), contents);
        let before = tree(&project.folder());
        assert_has(&install(&project, client).await.exits(2).stderr, &[phrase]);
        assert_eq!(tree(&project.folder()), before);
    }
}

#[tokio::test]
async fn nothing_is_written_if_one_file_changes_or_cannot_be_written_after_the_question() {
    for (name, phrase) in
        [("home/.claude/settings.json", "has changed since it was read"), ("home/.claude", "cannot write")]
    {
        let project = user();
        project.write("home/.claude.json", r#"{"mcpServers": {"git": {"command": "uvx"}}}"#);
        let mut asking =
            Process::spawn(&mut project.command(&["install", "claude-code", "--config", "policy.toml"]));
        asking.says("Make this change?").await;
        project.write(name, "{}");
        let before = tree(&project.folder());

        asking.child.stdin.take().unwrap().write_all(b"y\n").await.unwrap();
        asking.says(phrase).await;
        assert_eq!(asking.exit().await.code(), Some(1));
        assert_eq!(tree(&project.folder()), before);
        assert!(!project.state().exists());
    }
}
