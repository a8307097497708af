//! `check`, and the faults that stop every command which loads plugins.

use super::assert_says;
use crate::support::{GUARD, Project};

const RULES: &str = "[[plugins]]\nname = 'rules'\nsource = 'builtin:rules'\n";

/// `check`, `scan`, `serve` and `wrap` must all refuse `text` in these words, and `wrap` must start nothing.
async fn assert_refused(project: &Project, text: &str, phrases: &[&str]) {
    project.write("wardpost.toml", format!("{text}\n[agents.a]\nkey_env = 'AGENT_KEY'"));
    for arguments in [
        &["check"][..],
        &["scan"],
        &["serve", "--listen", "127.0.0.1:0"],
        &["wrap", "--config", "wardpost.toml", "--", "touch", "started"],
    ] {
        let finished = project.run(arguments).await.exits(2);
        assert_says(&finished, phrases);
        assert_eq!(finished.stdout, "");
    }
    assert!(!project.path("started").exists());
}

#[tokio::test]
async fn a_mistyped_key_is_refused_with_its_line_and_fix() {
    let phrase = "wardpost.toml:4: unknown key `on_eror`; did you mean `on_error`?";
    assert_refused(&Project::new(), &format!("{RULES}on_eror = 'deny'"), &[phrase]).await;
}

#[tokio::test]
async fn a_mistyped_plugin_setting_is_refused_with_its_line_and_fix() {
    let rule = format!("{RULES}[[plugins.settings.rule]]\nname = 'r'\n");
    let key = ["wardpost.toml:7: ", "unknown key `tool`; did you mean `tools`?"];
    assert_refused(&Project::new(), &format!("{rule}action = 'deny'\ntool = ['x']"), &key).await;
    let value = ["wardpost.toml:6: ", "unknown value `denny`; did you mean `deny`?"];
    assert_refused(&Project::new(), &format!("{rule}action = 'denny'"), &value).await;
}

#[tokio::test]
async fn a_broken_or_missing_plugin_is_refused_with_its_line() {
    let project = Project::new();
    project.write("broken.wasm", b"\0asm and then nonsense");
    for (source, phrase) in
        [("broken.wasm", "component"), ("absent.wasm", "absent.wasm"), ("builtin:rule", "builtin:rules")]
    {
        let text = format!("[[plugins]]\nname = 'p'\nsource = '{source}'");
        assert_refused(&project, &text, &["wardpost.toml:3: ", phrase]).await;
    }
}

#[tokio::test]
async fn a_configuration_that_cannot_be_read_is_named() {
    let project = Project::new();
    assert_says(&project.run(&["check"]).await.exits(2), &["wardpost.toml", "wardpost init"]);
    project.write("wide.toml", b"\xff\xfev\0");
    assert_says(&project.run(&["check", "--config", "wide.toml"]).await.exits(2), &["wide.toml", "UTF-8"]);
}

#[tokio::test]
async fn check_only_warns_of_an_unset_key_and_starts_nothing() {
    let tables = "[agents.a]\nkey_env = 'NOBODY_SET_THIS'\n[upstreams.u]\ncommand = ['touch', 'started']\n";
    let project = Project::with(&format!("{tables}{GUARD}"));
    assert_says(&project.run(&["check"]).await.exits(0), &["warning", "NOBODY_SET_THIS"]);
    assert!(!project.path("started").exists() && !project.state().exists());
}

#[tokio::test]
async fn control_characters_in_a_file_never_reach_stderr() {
    let project = Project::new();
    project.write("wardpost.toml", "\"\\u001b[2J\" = 1");
    let finished = project.run(&["check"]).await.exits(2);
    assert_says(&finished, &["unknown key `\\u{1b}[2J`"]);
    assert!(!finished.stderr.contains('\u{1b}'));
}
