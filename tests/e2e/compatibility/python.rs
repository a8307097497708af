//! The Python example, built by its README's command, decides in the real gateway.

use std::fs;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::time::Duration;

use serde_json::json;
use wardpost_model::sha256_hex;

use crate::support::Project;

fn example(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../examples/python-policy").join(name)
}

/// Kept by a hash of its inputs, so that neither componentize-py nor the gateway compiles it again.
fn component() -> Vec<u8> {
    let readme = fs::read_to_string(example("README.md")).unwrap();
    let arguments = readme.lines().find_map(|line| line.strip_prefix("componentize-py ")).unwrap();
    let mut inputs: Vec<_> =
        fs::read_dir(example("../../wit")).unwrap().map(|file| file.unwrap().path()).collect();
    inputs.sort();
    inputs.extend([example("recipients.py"), example("requirements.txt")]);
    let sources: String = inputs.iter().map(|path| fs::read_to_string(path).unwrap()).collect();
    let folder = Path::new(env!("CARGO_TARGET_TMPDIR"));
    let kept = folder.join(format!("python-{}.wasm", sha256_hex(sources + arguments)));
    if !kept.exists() {
        let draft = tempfile::TempDir::new_in(folder).unwrap();
        let built = draft.path().join("policy.wasm");
        let output = Command::new(example("../../scripts/componentize-py"))
            .current_dir(example(""))
            .args(arguments.strip_suffix(" policy.wasm").unwrap().split(' '))
            .arg(&built)
            .output()
            .unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        fs::rename(built, &kept).unwrap();
    }
    fs::read(kept).unwrap()
}

#[tokio::test]
async fn the_example_judges_recipients_and_checks_its_settings() {
    let project = Project::new();
    let configuration = fs::read_to_string(example("wardpost.toml")).unwrap();
    project.write("wardpost.toml", &configuration);
    project.write("policy.wasm", component());
    // A debug build may compile an interpreter for longer than the harness waits for a gateway to listen.
    let compiled = tokio::time::timeout(Duration::from_secs(900), project.command(&["check"]).output()).await;
    let compiled = compiled.unwrap().unwrap();
    assert!(compiled.status.success(), "{}", String::from_utf8_lossy(&compiled.stderr));
    let gateway = project.serve().await;

    for (arguments, rule) in [
        (json!({"to": "ops@Example.com", "cc": ["sales@example.com"]}), None),
        (json!({"to": "ops@example.com", "bcc": ["ops@example.org"]}), Some("known-domains")),
        (json!({"to": "ops@example.org, ops@example.com"}), Some("known-domains")),
        (json!({"to": {"address": "ops@example.org"}}), Some("known-domains")),
    ] {
        let decision = gateway.evaluate(json!({"tool": "mail__send", "arguments": arguments})).await;
        let verdict = if rule.is_some() { "deny" } else { "allow" };
        assert!(decision["verdict"] == verdict && decision["rule"].as_str() == rule, "{decision}");
    }
    let decision = gateway.evaluate(json!({"tool": "mail__send", "arguments": {}, "result": "Sent."})).await;
    assert_eq!(decision["result"], "Sent.");

    project.write("bad.toml", configuration.replace(r#"["example.com"]"#, "3"));
    let stderr = project.run(&["check", "--config", "bad.toml"]).await.exits(2).stderr;
    assert!(stderr.contains("`domains` must be a list"), "{stderr}");
}
