//! The ready policies that `init --from` applies.

use std::fs;
use std::os::unix::fs::PermissionsExt;

use serde_json::{Value, json};

use super::assert_says;
use crate::support::{Finished, Project};

/// A client's entry for a URL, or for a command whose words are separated by spaces.
fn entry(line: &str) -> Value {
    let words: Vec<_> = line.split(' ').map(|word| word.replace('␣', " ")).collect();
    if line.starts_with("http") {
        json!({"url": line})
    } else {
        json!({"command": words[0], "args": words[1..]})
    }
}

async fn init(project: &Project, servers: &[(&str, &str)], options: &[&str]) -> Finished {
    let servers = Value::from_iter(servers.iter().map(|&(name, line)| (name, entry(line))));
    project.write("client.json", json!({"mcpServers": servers}).to_string());
    project.run(&[&["init", "--from", "client.json"], options].concat()).await.exits(0)
}

#[tokio::test]
async fn a_server_is_recognised_by_what_runs_and_not_by_its_name() {
    let commands = [
        (
            "github",
            "docker run -i --rm -e GITHUB_TOKEN --name mcp/git ghcr.io/github/github-mcp-server:v1 stdio",
        ),
        ("github", "/opt/my␣tools/github-mcp-server stdio"),
        ("github", "npx -y @modelcontextprotocol/server-github@2025.4.8"),
        ("github", "https://api.githubcopilot.com/mcp/x/issues"),
        ("github", "https://copilot-api.acme.ghe.com:443/mcp"),
        ("github", "go run github.com/github/github-mcp-server/cmd/github-mcp-server@latest stdio"),
        ("postgresql", "uvx --python 3.12 postgres-mcp==0.3.0 --access-mode=restricted"),
        ("postgresql", "uv --directory /srv run postgres-mcp"),
        (
            "postgresql",
            "podman container run -ie DATABASE_URI --network=host crystaldba/postgres-mcp@sha256:00",
        ),
        ("postgresql", "wardpost wrap -- pnpm dlx @modelcontextprotocol/server-postgres postgres://db/shop"),
        ("slack", "npx -y slack-mcp-server@latest --transport stdio"),
        ("slack", "npx -y mcp-remote@latest https://mcp.slack.com/mcp"),
        ("slack", "env A=1 node /lib/node_modules/@modelcontextprotocol/server-slack/dist/index.js"),
        ("playwright", "cmd /c npx.cmd @playwright/mcp@latest"),
        ("playwright", "npx -y -p @playwright/mcp playwright-mcp"),
        ("playwright", "docker run -i --rm --init --pull=always mcr.microsoft.com/playwright/mcp"),
        ("fetch", "uvx mcp-server-fetch@latest"),
        ("fetch", "/srv/venv/bin/python3.12 -u -m mcp_server_fetch"),
        ("fetch", "bash -lc cd␣/srv␣&&␣exec␣pipx␣run␣mcp-server-fetch"),
        ("filesystem", "npm exec --yes -- @modelcontextprotocol/server-filesystem /srv/mcp-server-git"),
        ("git", "uv tool run --from mcp-server-git==1.0 mcp-server-git"),
        ("", "npx -y other-server @playwright/mcp"),
        ("", "npx -y @playwright/mcp-extras"),
        ("", "npx -y postgres-mcp"),
        ("", "uvx github-mcp-server"),
        ("", "docker run --name mcp/fetch acme/notmcp/fetch"),
        ("", "docker run -e"),
        ("", "https://api.githubcopilot.com.example.com/mcp"),
        ("", "https://example.com/mcp.slack.com"),
    ];
    let names: Vec<_> = (0..commands.len()).map(|index| format!("github{index}")).collect();
    let servers: Vec<_> = names.iter().zip(commands).map(|(name, (_, line))| (name.as_str(), line)).collect();
    let said = init(&Project::new(), &servers, &[]).await.stderr;
    for (name, (policy, line)) in names.iter().zip(commands) {
        assert!(said.contains(&format!("imported `{name}`")), "{said}");
        let before = said.split_once(&format!("` to [upstreams.{name}]")).map_or("", |(before, _)| before);
        assert_eq!(before.rsplit('`').next().unwrap(), policy, "{line}");
    }
}

#[tokio::test]
async fn policies_apply_together_and_each_to_its_own_upstream() {
    let project = Project::new();
    // `check` only looks for the programs, and `/v1/evaluate` calls no tool.
    let program = |name: &str| {
        let path = project.write(&format!("bin/{name}"), "#!/bin/sh\n");
        fs::set_permissions(&path, fs::Permissions::from_mode(0o755)).unwrap();
        path.to_str().unwrap().to_owned()
    };
    let servers = [
        ("Work GitHub", "github-mcp-server"),
        ("postgres", "github-mcp-server"),
        ("db", "postgres-mcp"),
        ("chat", "slack-mcp-server"),
        ("browser", "playwright-mcp"),
        ("web", "mcp-server-fetch"),
        ("files", "mcp-server-filesystem"),
        ("repo", "mcp-server-git"),
        ("github", "orders"),
    ]
    .map(|(name, file)| (name, program(file)));
    init(&project, &servers.each_ref().map(|(name, path)| (*name, path.as_str())), &[]).await;
    let cases = fs::read_to_string(project.path("wardpost.cases.toml")).unwrap().matches("[[case]]").count();
    let said = project.run(&["check"]).await.exits(0).stderr;
    assert!(cases > 50 && said.contains(&format!("cases passed: {cases})")), "{said}");
    assert!(!said.contains("warning"), "{said}");

    let key = fs::read_to_string(project.path("keys/assistant.key")).unwrap();
    let gateway = project.serve().await;
    for (tool, arguments, verdict, rule) in [
        ("Work-GitHub__merge_pull_request", json!({}), "hold", Some("Work-GitHub.merge-or-publish")),
        ("postgres__merge_pull_request", json!({}), "hold", Some("postgres.merge-or-publish")),
        ("github__merge_pull_request", json!({}), "allow", None),
        ("db__execute_sql", json!({"sql": "DROP TABLE t"}), "hold", Some("db.changes-data")),
        ("files__write_file", json!({"path": "notes.md"}), "allow", None),
        ("files__write_file", json!({"path": ".github/ci.yml"}), "hold", Some("files.no-startup-files")),
        ("files__read_text_file", json!({"path": ".env"}), "deny", Some("files.no-secrets")),
        ("repo__git_commit", json!({"message": "Fix"}), "allow", None),
    ] {
        let question = json!({"tool": tool, "arguments": arguments}).to_string();
        let answer = gateway.answer(gateway.post("/v1/evaluate", question).bearer_auth(key.trim())).await;
        assert_eq!((answer["verdict"].as_str(), answer["rule"].as_str()), (Some(verdict), rule), "{tool}");
    }
}

#[tokio::test]
async fn no_policies_applies_none() {
    let project = Project::new();
    init(&project, &[("web", "uvx mcp-server-fetch")], &["--no-policies"]).await;
    let written: Value = toml::from_str(&fs::read_to_string(project.path("wardpost.toml")).unwrap()).unwrap();
    assert_eq!(written["upstreams"]["web"], json!({"command": ["uvx", "mcp-server-fetch"]}));
    assert_eq!(written["plugins"][0], json!({"name": "rules", "source": "builtin:rules"}));
    assert!(!project.path("wardpost.cases.toml").exists());
}

#[tokio::test]
async fn existing_cases_are_kept() {
    let project = Project::new();
    let cases = project.write("wardpost.cases.toml", "# Mine.\n");
    assert_says(&init(&project, &[("web", "uvx mcp-server-fetch")], &[]).await, &["cases are not written"]);
    assert_eq!(fs::read_to_string(cases).unwrap(), "# Mine.\n");
}
