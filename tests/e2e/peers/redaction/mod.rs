//! Redacted files are written back: on default settings, through the official filesystem server and the hook.

mod hook;
mod output_schema;
mod repository;
mod server;
mod shapes;

use std::fs;
use std::path::Path;

use crate::support::Project;

const PASSWORD: &str = "k8Vq2mZx71Lp";
const MARKER: &str = "[REDACTED — assigned-secret]";
const CREDENTIAL: &str = "tQ7w9ZpL3xNc5RbK2mVd";

/// The bundled guards, as `wrap` turns them on when it has no configuration.
const GUARDS: &str = r#"
plugins = [
    { name = "threat-feed", source = "builtin:threat-feed" },
    { name = "injection-guard", source = "builtin:injection-guard" },
    { name = "dlp", source = "builtin:dlp" },
]
"#;

fn env(port: u16, password: &str) -> String {
    format!("PORT={port}\nDB_PASSWORD={password}\n")
}

/// A private key, and a line that guards would not know for a part of one.
fn private_key() -> (String, String) {
    let pem = rcgen::KeyPair::generate().unwrap().serialize_pem().replace("\r\n", "\n");
    let line = pem.lines().nth(2).unwrap().to_owned();
    (pem, line)
}

fn read(project: &Project, name: &str) -> String {
    fs::read_to_string(project.path(name)).unwrap()
}

async fn store_credential(project: &Project, flags: &[&str]) {
    project.run_with_input(&[&["credential", "set", "billing"], flags].concat(), CREDENTIAL).await.exits(0);
}

/// Asserts that nothing in the state folder, which has the store and the log, holds one of `secrets`.
fn assert_not_stored(project: &Project, secrets: &[&str]) {
    fn contents(path: &Path) -> Vec<u8> {
        match fs::read_dir(path) {
            Ok(entries) => entries.flat_map(|entry| contents(&entry.unwrap().path())).collect(),
            Err(_) => fs::read(path).unwrap_or_default(),
        }
    }
    let stored = String::from_utf8_lossy(&contents(&project.state())).into_owned();
    assert!(stored.contains("[REDACTED"), "the search must cover the records");
    for secret in secrets {
        assert!(!stored.contains(secret), "{secret} is stored");
    }
}
