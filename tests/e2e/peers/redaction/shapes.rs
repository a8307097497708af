//! The secrets and the fixtures of everyday work, with no configuration.

use serde_json::{Value, json};

use super::server::Files;
use super::*;

const SECRETS: &str = include_str!("texts/missed-secrets.txt");
const COMMANDS: &str = include_str!("texts/commands-with-secrets.txt");
const COMMAND_PASSWORD: &str = "Hq83kLmZ02xVb7Tn";

/// How each secret of [`SECRETS`] starts.
const STARTS: [&str; 14] = [
    "bluegi", "rdsj", "660869", "67a64c", "jQ5TY4", "Pjc01T", "ZGV2Ol", "qZe2qp", "cG9zdG", "7EbsDe",
    "neLfjV", "4hTxoF", "CztUjA", "1zh87m",
];

async fn bash(project: &Project, moment: &str, command: &str, stdout: &str) -> Value {
    let event = json!({
        "cwd": project.folder(), "hook_event_name": moment, "tool_name": "Bash", "tool_input": {"command": command},
        "tool_response": {"stdout": stdout},
    });
    project.run_with_input(&["hook"], event.to_string()).await.exits(0).json_lines().remove(0)
}

#[tokio::test]
async fn every_shape_is_hidden_and_survives_being_written_back() {
    let (project, (key, key_line)) = (Project::new(), private_key());
    let jar = format!("corp.net\tTRUE\t/\tTRUE\t0\tsid\t{CREDENTIAL}\nCookie: a=b; session={CREDENTIAL}\n");
    let key_tail: String = key.split_inclusive('\n').skip(2).collect();
    let files = Files::open(&project, &[]).await;
    for (name, text, secrets) in [
        ("notes.txt", SECRETS, &STARTS[..]),
        ("deploy.sh", COMMANDS, &[COMMAND_PASSWORD]),
        ("cookies.txt", &jar, &[CREDENTIAL]),
        ("part.txt", &key_tail, &[&key_line]),
    ] {
        project.write(name, text);
        let shown = files.read(name).await;
        assert!(secrets.iter().all(|secret| text.contains(secret) && !shown.contains(secret)), "{shown}");
        files.write(name, &format!("# Reviewed\n{shown}")).await.text();
        assert_eq!(read(&project, name), format!("# Reviewed\n{text}"));
        assert_eq!(files.write("copy.txt", text).await.refusal()["reason"], "dlp");
        assert_not_stored(&project, secrets);
    }
}

#[tokio::test]
async fn part_of_a_private_key_is_hidden_however_it_is_shown() {
    let (project, (key, key_line)) = (Project::new(), private_key());
    project.write("server.key", &key);
    let files = Files::open(&project, &[]).await;
    for part in [json!({"path": "server.key", "tail": 4}), json!({"path": "server.key", "head": 3})] {
        let answer = files.client.call("read_text_file", part).await;
        assert!(
            answer.text().contains("[REDACTED — private-key]") && !answer.raw.contains(&key_line),
            "{answer:?}"
        );
    }
    let found: String =
        (1..).zip(key.lines()).map(|(number, line)| format!("./server.key:{number}:{line}\n")).collect();
    for (command, stdout) in [("grep -rn '' .", &found), ("sed -n 3p server.key", &key_line)] {
        let answer = bash(&project, "PostToolUse", command, stdout).await.to_string();
        assert!(answer.contains("[REDACTED — private-key]") && !answer.contains(&key_line), "{answer}");
    }
}

#[tokio::test]
async fn a_command_with_a_password_is_denied_and_masked_in_the_log() {
    let project = Project::new();
    for command in COMMANDS.lines() {
        let answer = bash(&project, "PreToolUse", command, "").await;
        assert_eq!(answer["hookSpecificOutput"]["permissionDecision"], "deny", "{command}");
        // A command that was allowed all the same is reported again with its result.
        bash(&project, "PostToolUse", command, &format!("DB_PASSWORD={PASSWORD}")).await;
    }
    let logged = project.audit("call").await;
    assert_eq!(logged[0]["arguments"]["command"], "mysql -u root -p[REDACTED — command-password] app");
    assert_not_stored(&project, &[COMMAND_PASSWORD]);
}

#[tokio::test]
async fn fixtures_and_development_defaults_pass() {
    let project = Project::new();
    for command in [
        "docker run -d -e POSTGRES_PASSWORD=devpass123 -p 5432:5432 postgres:16",
        "psql postgresql://app:app_dev@localhost:5432/app",
        r#"curl -X POST localhost:4242/pay -d '{"card":"4242424242424242"}'"#,
    ] {
        assert_eq!(bash(&project, "PreToolUse", command, "").await, json!({}), "{command}");
    }
    let files = Files::open(&project, &[]).await;
    let link = format!(
        "https://b.s3.amazonaws.com/a.pdf?X-Amz-Credential=AKIA{}%2F20260101&X-Amz-Signature={}",
        "QWZT7RLM".repeat(2),
        "3fa9c07e".repeat(8)
    );
    for (name, text) in [
        (
            "test_login.py",
            "def test_login(client):\n    make_user(email=\"a@example.com\", password=\"testpass123\")\n",
        ),
        ("login.spec.ts", "const password = 'Summer2024!';\n"),
        ("bill.txt", &format!("Pay DE89 3704 0044 0532 0130 00. The invoice is at {link}\n")),
    ] {
        files.write(name, text).await.text();
        assert_eq!(files.read(name).await, text);
    }
    assert_eq!(files.write("login.ts", "const password = 'Summer2024!';\n").await.refusal()["reason"], "dlp");
}
