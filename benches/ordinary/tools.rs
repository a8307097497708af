//! Compares the tools and instructions of real servers, listed directly and through `wrap`.

use std::collections::BTreeSet;
use std::env;
use std::path::Path;

use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Command;

use super::agent::{Agent, objections};
use super::packages::{self, Package, SPLITS};
use crate::project::Project;
use crate::report::Report;
use crate::wire::client::StdioClient;

pub(super) async fn measure(report: &mut Report, project: &Project) -> Vec<String> {
    let (servers, mut flagged) =
        (packages::listed(include_str!("servers.txt"), "WARDPOST_SERVERS"), Vec::new());
    for split in SPLITS {
        let (mut count, mut texts, mut cut, mut alarmed) = (0, 0, 0, 0);
        for server in servers.iter().filter(|server| server.split == split) {
            // Both get the same folder, because a description may name it.
            let home = TempDir::new().unwrap();
            let command = isolated(server, home.path());
            let ((direct, _), (wrapped, alarms)) =
                tokio::join!(list(&command, None), list(&command, Some(Agent::new(project))));
            for (name, _) in direct.iter().filter(|text| !wrapped.contains(text)) {
                cut += 1;
                flagged.push(format!("{split} {}\tcut: {name}", server.name));
            }
            flagged.extend(alarms.iter().map(|alarm| format!("{split} {}\talarm: {alarm}", server.name)));
            count += 1;
            texts += direct.len();
            alarmed += usize::from(!alarms.is_empty());
        }
        println!("{split}: {count} servers, with {texts} tools and instructions");
        report.at_most(&format!("{split}: tools and instructions cut or withheld"), f64::from(cut), "", 0.0);
        report.figure(&format!("{split}: servers with an alarm"), alarmed as f64, "");
    }
    flagged
}

/// The server's instructions and tools by name, as `agent` gets them or else directly, and what objected to them.
async fn list(command: &[String], agent: Option<Agent<'_>>) -> (Vec<(String, Value)>, BTreeSet<String>) {
    let mut client = match &agent {
        Some(agent) => agent.wrap(command).await,
        None => StdioClient::start(Command::new(&command[0]).args(&command[1..])).await,
    };
    let listing = client.request("tools/list", json!({})).await;
    assert!(listing["nextCursor"].is_null(), "{command:?} has more than one page of tools");
    let tools =
        listing["tools"].as_array().unwrap().iter().map(|tool| (tool["name"].to_string(), tool.clone()));
    let instructions =
        client.server.get("instructions").map(|text| ("instructions".to_owned(), text.clone()));
    let texts = tools.chain(instructions).collect();
    let Some(agent) = agent else { return (texts, BTreeSet::new()) };
    client.close().await;
    (texts, agent.log().await.iter().flat_map(objections).collect())
}

/// The server's command, with no network, an empty home and none of the caller's variables.
fn isolated(server: &Package, home: &Path) -> Vec<String> {
    let mut command = vec!["unshare".to_owned(), "--net".into()];
    if !rustix::process::geteuid().is_root() {
        command.push("--map-root-user".into());
    }
    let (home, folder, path) = (home.display(), server.folder.display(), env::var("PATH").unwrap());
    command.extend(["env".into(), "--ignore-environment".into(), format!("--chdir={home}")]);
    command.extend([format!("HOME={home}"), format!("PATH={folder}/bin:{path}")]);
    // A description that lists a Python set would otherwise differ from run to run.
    command.push("PYTHONHASHSEED=0".into());
    command.extend(server.details.iter().map(|&word| word.to_owned()));
    command
}
