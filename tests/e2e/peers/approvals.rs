//! The official clients, unmodified, with a write to `server-filesystem` that a person must approve.

use std::fs;

use serde_json::json;

use super::agent::{Agent, Sdk};
use super::filesystem;
use crate::approvals::{approve, held, holding};
use crate::support::{Frontend, Project};

with_every_client_and_door!(an_approved_write_happens_once:
    python_wrap Python Wrap, typescript1_direct TypeScript1 Direct, typescript2_merged TypeScript2 Merged);

async fn an_approved_write_happens_once(sdk: Sdk, frontend: Frontend) {
    let project = Project::new();
    let note = project.write("served/note.txt", "Old.");
    let server = filesystem::server(&project.path("served"));
    project.configure(&(server.tables(&["fs__*"]) + &holding("fs__write_file", 1)));
    let mut agent = Agent::connect(&project, &server, sdk, frontend).await;
    let write = json!({"path": note, "content": "New."});

    let request = held(agent.call("write_file", write.clone()).await.refusal());
    assert_eq!(fs::read_to_string(&note).unwrap(), "Old.");
    approve(&project, &request).await;
    agent.call("write_file", write.clone()).await.text();
    assert_eq!(fs::read_to_string(&note).unwrap(), "New.");

    fs::write(&note, "Newer.").unwrap();
    assert_ne!(held(agent.call("write_file", write).await.refusal()), request);
    assert_eq!(fs::read_to_string(&note).unwrap(), "Newer.");
    agent.leave(&project).await;
}
