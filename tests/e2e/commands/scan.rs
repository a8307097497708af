//! `scan`, plain and with `--jsonl`.

use std::process::Stdio;

use serde_json::json;
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};

use super::assert_says;
use crate::support::{GUARD, INJECTION, Project, QUARANTINED, with_timeout};

#[tokio::test]
async fn text_comes_back_cleaned_and_only_fail_makes_a_finding_an_error() {
    let project = Project::new();
    project.write("page.txt", format!("Café menu\n{INJECTION}\nSoup\n"));
    let finished = project.run(&["scan", "page.txt"]).await.exits(0);
    assert_eq!(finished.stdout, format!("Café menu\n{QUARANTINED}\nSoup\n"));
    assert_says(&finished, &["page.txt:2: ", "IGNORE_PREVIOUS"]);
    project.run(&["scan", "--fail", "page.txt"]).await.exits(1);
    assert_eq!(project.run_with_input(&["scan", "--fail"], "Soup\r\n").await.exits(0).stdout, "Soup\r\n");
    assert!(!project.state().exists());
}

#[tokio::test]
async fn json_lines_keep_their_order_and_ids_and_give_byte_ranges() {
    let poisoned = format!("Café\n{INJECTION}\nSoup");
    let input = format!(
        "\u{feff}{}\r\n\r\n{{\"text\": \"\", \"id\": 12345678901234567890123}}",
        json!({"id": "a", "text": poisoned, "label": 1})
    );
    let finished = Project::new().run_with_input(&["scan", "--jsonl"], input).await.exits(0);
    let first = &finished.json_lines()[0];
    assert_eq!((&first["id"], &first["text"]), (&json!("a"), &json!(format!("Café\n{QUARANTINED}\nSoup"))));
    let finding = json!({"plugin": "injection-guard", "rule": "IGNORE_PREVIOUS", "start": 6, "end": 6 + INJECTION.len()});
    assert!(first["findings"].as_array().unwrap().contains(&finding), "{first}");
    let rest: Vec<_> = finished.stdout.lines().skip(1).collect();
    assert_eq!(rest, [r#"{"id":12345678901234567890123,"text":"","findings":[]}"#]);
}

#[tokio::test]
async fn a_bad_line_is_named_and_the_others_are_still_answered() {
    let project = Project::with(&format!("[limits]\nmessage_bytes = 100\n{GUARD}"));
    let long = json!({"id": 0, "text": "a".repeat(100_000)}).to_string();
    for (line, cause) in [
        (&b"{\"id\": 2, "[..], "not valid JSON"),
        (b"{\"id\": 2, \"text\": 5}", "`text`"),
        (b"{\"text\": \"\xff\"}", "UTF-8"),
        (long.as_bytes(), "limits.message_bytes"),
    ] {
        let input = [b"{\"id\":1,\"text\":\"a\"}\n", line, b"\n{\"id\":3,\"text\":\"c\"}\n"].concat();
        let finished = project.run_with_input(&["scan", "--jsonl"], input).await.exits(2);
        assert_says(&finished, &["line 2: ", cause]);
        assert_eq!(finished.json_lines().iter().map(|line| &line["id"]).collect::<Vec<_>>(), [1, 3]);
    }
}

#[tokio::test]
async fn each_line_is_answered_before_the_next_is_sent() {
    let project = Project::new();
    let mut command = project.command(&["scan", "--jsonl"]);
    let mut child = command.stdin(Stdio::piped()).stdout(Stdio::piped()).spawn().unwrap();
    let mut answers = BufReader::new(child.stdout.take().unwrap()).lines();
    for id in 0..2 {
        let line = format!("{}\n", json!({"id": id, "text": "Soup"}));
        child.stdin.as_mut().unwrap().write_all(line.as_bytes()).await.unwrap();
        let answer = with_timeout("an answer", answers.next_line()).await.unwrap().unwrap();
        assert_eq!(answer, json!({"id": id, "text": "Soup", "findings": []}).to_string());
    }
}

#[tokio::test]
async fn a_shadow_guard_removes_nothing() {
    let project = Project::with(&format!("{GUARD}mode = 'shadow'"));
    let line = json!({"id": 1, "text": INJECTION}).to_string();
    let finished = project.run_with_input(&["scan", "--jsonl", "--fail"], line).await.exits(0);
    assert_eq!(finished.json_lines(), [json!({"id": 1, "text": INJECTION, "findings": []})]);
}

#[tokio::test]
async fn input_that_is_no_text_is_status_2() {
    let project = Project::new();
    assert_says(&project.run(&["scan", "absent.txt"]).await.exits(2), &["absent.txt"]);
    assert_says(&project.run_with_input(&["scan"], b"a\xff").await.exits(2), &["UTF-8"]);
}
