//! The official clients read and write back every file of a repository, and git shows only what they meant to change.

use serde_json::json;

use super::*;
use crate::peers::agent::{Agent, Sdk};
use crate::peers::filesystem;
use crate::peers::git::git;
use crate::support::{AGENT, Frontend, INJECTION};

with_every_client_and_door!(git_shows_only_the_intended_edits:
    wrap TypeScript1 Wrap, direct Python Direct, merged TypeScript2 Merged);

async fn git_shows_only_the_intended_edits(sdk: Sdk, frontend: Frontend) {
    let (project, (key, _)) = (Project::new(), private_key());
    let compose = "db:\r\n  password: Zx9Qm2Lr77Tb\r\ncache:\r\n  password: Hw4Rt8Yp21Kd\r\nport: 8080\r\n";
    let files = [
        (
            ".env",
            env(8080, PASSWORD) + &format!("URL=postgres://app:Qq7Lm3Zt90Xa@db/app\nBILLING={CREDENTIAL}\n"),
        ),
        ("compose.yaml", compose.to_owned()),
        ("key.pem", key),
        ("README.md", format!("# App\n\n{INJECTION}\n\nEscape it as $${{credential:github}}.\n")),
        ("log.py", "MASK = \"[REDACTED]\"\n".to_owned()),
    ];
    let work = project.path("work");
    for (name, text) in &files {
        project.write(&format!("work/{name}"), text);
    }
    git(&work, &["init", "--quiet"]);
    git(&work, &["add", "."]);
    git(
        &work,
        &[
            "-c",
            "user.name=Test",
            "-c",
            "user.email=test@example.com",
            "commit",
            "--quiet",
            "--message=Start",
        ],
    );

    let server = filesystem::server(&work);
    project.write(
        "wardpost.toml",
        format!(
            "version = 1\n{GUARDS}\n[agents.{AGENT}]\nkey_env = \"AGENT_KEY\"\nmay_call = [\"*\"]\n[upstreams.fs]\ncommand = {:?}\n",
            server.command
        ),
    );
    store_credential(&project, &[]).await;
    let mut agent = Agent::connect(&project, &server, sdk, frontend).await;
    for (name, text) in &files {
        let shown = agent.call("read_text_file", json!({"path": name})).await.text().to_owned();
        assert_eq!(shown == *text, *name == "log.py", "{shown}");
        agent
            .call("write_file", json!({"path": name, "content": shown.replace("port: 8080", "port: 9090")}))
            .await
            .text();
    }
    agent
        .call(
            "edit_file",
            json!({"path": ".env", "edits": [{"oldText": "PORT=8080", "newText": "PORT=9090"}]}),
        )
        .await
        .text();
    agent.leave(&project).await;

    let diff = git(&work, &["diff", "--unified=0"]);
    let is_change =
        |line: &&str| line.starts_with(['+', '-']) && !line.starts_with("+++") && !line.starts_with("---");
    assert_eq!(
        Vec::from_iter(diff.lines().filter(is_change)),
        ["-PORT=8080", "+PORT=9090", "-port: 8080", "+port: 9090"]
    );
    assert_not_stored(&project, &[PASSWORD, CREDENTIAL]);
}
