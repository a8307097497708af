//! Through `hook` with no configuration. The tests do what Claude Code's tools would.

use serde_json::{Value, json};

use super::*;

async fn hook(project: &Project, moment: &str, tool: &str, input: &Value, response: Value) -> Value {
    let event = json!({
        "cwd": project.folder(), "hook_event_name": moment, "tool_name": tool, "tool_input": input, "tool_response": response,
    });
    let mut answer =
        project.run_with_input(&["hook"], event.to_string()).await.exits(0).json_lines().remove(0);
    answer["hookSpecificOutput"].take()
}

async fn shown(project: &Project, name: &str) -> String {
    let response = json!({"type": "text", "file": {"content": read(project, name)}});
    let answer =
        hook(project, "PostToolUse", "Read", &json!({"file_path": project.path(name)}), response).await;
    answer["updatedToolOutput"]["file"]["content"].as_str().unwrap().to_owned()
}

/// Uses a tool that changes the file `name`. Returns what the model is told, or why it was denied.
async fn change(project: &Project, tool: &str, name: &str, mut input: Value) -> Result<String, String> {
    input["file_path"] = json!(project.path(name));
    let answer = hook(project, "PreToolUse", tool, &input, Value::Null).await;
    if answer["permissionDecision"] == "deny" {
        return Err(answer["permissionDecisionReason"].to_string());
    }
    let input = answer.get("updatedInput").unwrap_or(&input);
    let (text, old) = (
        |key: &str| input[key].as_str().unwrap(),
        fs::read_to_string(project.path(name)).unwrap_or_default(),
    );
    let new = if tool == "Write" {
        text("content").to_owned()
    } else {
        assert_eq!(old.matches(text("old_string")).count(), 1);
        old.replace(text("old_string"), text("new_string"))
    };
    project.write(name, &new);
    let patch: Vec<_> = old
        .lines()
        .map(|line| format!("-{line}"))
        .chain(new.lines().map(|line| format!("+{line}")))
        .collect();
    let response = json!({"originalFile": old, "structuredPatch": [{"lines": patch}]});
    let answer = hook(project, "PostToolUse", tool, input, response.clone()).await;
    Ok(answer.get("updatedToolOutput").unwrap_or(&response).to_string())
}

#[tokio::test]
async fn a_write_keeps_secrets_and_credentials_or_is_refused() {
    let (project, (key, key_line)) = (Project::new(), private_key());
    store_credential(&project, &[]).await;
    let text = format!("{}billing={CREDENTIAL}\n{key}", env(8080, PASSWORD));
    project.write("conf.ini", &text);
    let shown = shown(&project, "conf.ini").await;
    let secrets = [PASSWORD, CREDENTIAL, &key_line];

    let told =
        change(&project, "Write", "conf.ini", json!({"content": shown.replace("8080", "1")})).await.unwrap();
    assert!(told.contains("+PORT=1") && secrets.iter().all(|secret| !told.contains(secret)), "{told}");
    for lossy in [shown.replace(MARKER, "********"), shown.replace("billing=${credential:billing}\n", "")] {
        let denial = change(&project, "Write", "conf.ini", json!({"content": lossy})).await.unwrap_err();
        assert!(denial.contains("Read the whole file again"), "{denial}");
    }
    assert_eq!(read(&project, "conf.ini"), text.replacen("8080", "1", 1));

    change(&project, "Write", "copy.ini", json!({"content": shown})).await.unwrap();
    assert_eq!(read(&project, "copy.ini"), shown);
    assert_not_stored(&project, &secrets);
}

#[tokio::test]
async fn an_edit_changes_the_line_that_it_names_and_shows_no_secret() {
    let project = Project::new();
    let edit = async |old: &str, new: &str| {
        change(&project, "Edit", "app.env", json!({"old_string": old, "new_string": new})).await
    };
    for named in [MARKER, PASSWORD] {
        project.write("app.env", env(8080, PASSWORD));
        edit("8080", "1").await.unwrap();
        assert!(edit("DB_PASSWORD", "NOTE").await.unwrap_err().contains("no longer recognise"));
        assert_eq!(read(&project, "app.env"), env(1, PASSWORD));
        assert!(!edit(&format!("DB_PASSWORD={named}\n"), "").await.unwrap().contains(PASSWORD));
        assert_eq!(read(&project, "app.env"), "PORT=1\n");
    }
    assert_not_stored(&project, &[PASSWORD]);
}

#[tokio::test]
async fn a_shell_is_denied_a_real_marker_in_any_run() {
    let project = Project::new();
    store_credential(&project, &[]).await;
    project.write("app.env", format!("{}billing={CREDENTIAL}\n", env(1, PASSWORD)));
    shown(&project, "app.env").await;
    project.run(&["run", "reset", "local"]).await.exits(0);
    for (text, decision) in [
        (MARKER, json!("deny")),
        ("${credential:billing}", json!("deny")),
        ("[REDACTED] ${credential:x}", Value::Null),
    ] {
        let input = json!({"command": format!("echo '{text}' > app.env")});
        assert_eq!(
            hook(&project, "PreToolUse", "Bash", &input, Value::Null).await["permissionDecision"],
            decision
        );
    }
}
