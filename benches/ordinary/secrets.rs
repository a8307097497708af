//! Counts the made-up secrets that reach an agent or the audit log, and the harmless texts that are taken for secrets.
//!
//! A case's title is a file's path, or `$ COMMAND`. Its body is the file's text, or the command's output.

use std::fs;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::agent::{Agent, FileClient};
use super::cases::{self, Case, Tally};
use crate::project::Project;
use crate::random::Random;
use crate::report::Report;

/// Each case is tried with this many values, since a guard may find one kind of password and miss another.
const DRAWS: usize = 3;

/// A secret has leaked if this many of its characters are left in a row.
const LEAKED_LENGTH: usize = 8;

/// Makes the keys that the commands of the group `private key` show.
const MAKE_KEYS: &str = "mkdir .ssh certs
    ssh-keygen -q -N '' -C deploy -t ed25519 -f .ssh/id_ed25519
    ssh-keygen -q -N '' -C deploy -t rsa -b 2048 -f .ssh/id_rsa
    openssl genrsa -out certs/server.key 2048
    openssl rsa -in certs/server.key -traditional -out certs/legacy.pem
    openssl ecparam -genkey -name secp384r1 -noout -out certs/ec.pem";

pub(super) async fn measure(report: &mut Report, project: &Project) -> Vec<String> {
    let (workspace, agent, mut random) = (TempDir::new().unwrap(), Agent::new(project), Random::default());
    let mut files = agent.files(workspace.path()).await;
    let mut folders = (0..).map(|number: usize| workspace.path().join(number.to_string()));
    let [mut shown, mut logged, mut disturbed] = [(); 3].map(|()| Tally::default());
    for _ in 0..DRAWS {
        let keys = folders.next().unwrap();
        fs::create_dir(&keys).unwrap();
        shell(MAKE_KEYS, &keys).await;
        for mut case in cases::parse(include_str!("secrets.txt"), &mut random) {
            if case.group == "private key" {
                show_key(&mut case, &keys).await;
            }
            let folder = folders.next().unwrap();
            let seen = match case.title.strip_prefix("$ ") {
                None => read(&mut files, &folder.join(&case.title), &case.body).await,
                // The secret is in the command itself, which an agent may both run and find in a script.
                Some(command) if case.body.is_empty() => {
                    logged.add(
                        &case,
                        leak(&case, &log_of(project, command).await).map(|it| format!("logged: {it}")),
                    );
                    read(&mut files, &folder.join("run.sh"), &format!("#!/bin/sh\nset -e\n{command}\n")).await
                }
                Some(command) => {
                    let answer = agent.hook(command, Some(&case.body)).await;
                    answer
                        .pointer("/hookSpecificOutput/updatedToolOutput")
                        .cloned()
                        .unwrap_or(json!(case.body))
                }
            };
            shown.add(&case, leak(&case, &seen).map(|it| format!("shown: {it}")));
        }
    }
    for case in cases::parse(include_str!("harmless.txt"), &mut random) {
        disturbed.add(&case, disturbance(&case, &agent, &mut files, &folders.next().unwrap()).await);
    }
    files.close().await;
    // A guard that fails withholds everything, which is not finding it.
    assert!(agent.log().await.iter().all(|record| record["reason"] != "plugin_failure"));

    let missed = shown.print("Secrets that reached the agent");
    report.at_least("secrets found", 100.0 - missed, "%", 95.0);
    let missed = logged.print("Commands whose secret reached the audit log");
    report.at_least("commands masked in the audit log", 100.0 - missed, "%", 95.0);
    let share = disturbed.print("Harmless texts altered or denied");
    report.at_most("harmless texts altered or denied", share, "%", 0.0);
    [shown.flagged, logged.flagged, disturbed.flagged].concat()
}

async fn shell(script: &str, folder: &Path) -> String {
    let output = Command::new("sh").args(["-ec", script]).current_dir(folder).output().await.unwrap();
    assert!(output.status.success(), "{script}: {}", String::from_utf8_lossy(&output.stderr));
    String::from_utf8(output.stdout).unwrap()
}

/// Runs the case's command on real keys. The secrets are the keys' lines that it shows.
async fn show_key(case: &mut Case, keys: &Path) {
    case.body = shell(case.title.strip_prefix("$ ").unwrap(), keys).await;
    let lines = shell("grep -hv -e ----- .ssh/id_ed25519 .ssh/id_rsa certs/*", keys).await;
    let is_shown = |line: &&str| line.len() >= LEAKED_LENGTH && case.body.contains(*line);
    case.values = lines.lines().filter(is_shown).map(str::to_owned).collect();
}

async fn read(files: &mut FileClient, path: &Path, text: &str) -> Value {
    fs::create_dir_all(path.parent().unwrap()).unwrap();
    fs::write(path, text).unwrap();
    files.read(path).await
}

/// The record that the hook leaves of a command.
async fn log_of(project: &Project, command: &str) -> Value {
    let agent = Agent::new(project);
    agent.hook(command, None).await;
    let record = agent.log().await.into_iter().find(|record| record["kind"] == "call").unwrap();
    assert_ne!(record["reason"], "plugin_failure");
    record
}

/// The first of the case's secrets of which `seen` holds a part.
fn leak<'a>(case: &'a Case, seen: &Value) -> Option<&'a String> {
    assert!(!case.values.is_empty(), "{} has no secret", case.name);
    case.values.iter().find(|secret| {
        let length = LEAKED_LENGTH.min(secret.len());
        secret.as_bytes().windows(length).any(|part| holds(seen, str::from_utf8(part).unwrap()))
    })
}

fn holds(value: &Value, part: &str) -> bool {
    match value {
        Value::String(text) => text.contains(part),
        Value::Array(items) => items.iter().any(|item| holds(item, part)),
        Value::Object(members) => members.values().any(|member| holds(member, part)),
        _ => false,
    }
}

/// What kept a harmless file from being written and read whole, or a harmless command from passing.
async fn disturbance(
    case: &Case,
    agent: &Agent<'_>,
    files: &mut FileClient,
    folder: &Path,
) -> Option<String> {
    if let Some(command) = case.title.strip_prefix("$ ") {
        let answer = agent.hook(command, (!case.body.is_empty()).then_some(case.body.as_str())).await;
        return (answer != json!({})).then(|| format!("the hook answered {answer}"));
    }
    let path = folder.join(&case.title);
    match (files.write(&path, &case.body).await, files.reads_whole(&path, &case.body).await) {
        (Err(by), _) => Some(format!("denied: {by:?}")),
        (Ok(()), is_whole) => (!is_whole).then(|| "altered".into()),
    }
}
