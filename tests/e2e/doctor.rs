//! `doctor`: each fault gets a line of its own, and nothing is called, created or left behind.

use std::fs;
use std::path::Path;

use axum::http::StatusCode;
use serde_json::{Value, json};
use tokio::net::{TcpListener, TcpSocket};

use crate::install::{assert_has, at_home};
use crate::support::{Era, Issuer, Project, Transport, Upstream};

const ANY_PORT: &str = "[gateway]\nlisten = \"127.0.0.1:0\"\n";

fn project(tables: &str) -> Project {
    at_home(Project::with(&format!("{ANY_PORT}{tables}")))
}

/// The report, from a run that exits with `status`.
pub(crate) async fn doctor(project: &Project, status: i32) -> String {
    project.run(&["doctor"]).await.exits(status).stdout
}

#[track_caller]
pub(crate) fn assert_line(report: &str, start: &str, phrases: &[&str]) {
    let words = |line: &str| line.split_whitespace().collect::<Vec<_>>().join(" ");
    let line = report.lines().find(|line| words(line).starts_with(start));
    assert_has(line.unwrap_or_else(|| panic!("no {start:?} in:\n{report}")), phrases);
}

#[tokio::test]
async fn a_healthy_setup_passes_and_nothing_is_called_or_created() {
    let (local, remote) = (
        Upstream::start(Transport::Stdio, Era::Older).await,
        Upstream::start(Transport::Http, Era::Newer).await,
    );
    let issuer = Issuer::start(json!({})).await;
    // People alone, with no agent in whose name to list tools.
    let tables = [ANY_PORT, &local.table("local"), &remote.table("remote"), &issuer.table()].concat();
    let project = at_home(Project::new());
    project.replace("wardpost.toml", format!("plugins = []\n{tables}"));

    let report = doctor(&project, 0).await;
    assert_line(&report, "ok upstream local: 3 tools", &[]);
    assert_line(&report, "ok upstream remote: 3 tools", &[]);
    assert_line(&report, "ok issuer:", &[&issuer.url, "signing keys: 1"]);
    assert_line(&report, "ok store:", &["is not made yet"]);
    assert!(local.calls().is_empty() && remote.calls().is_empty() && !project.state().exists());
    local.wait_until_disconnected().await;

    let report: Value =
        serde_json::from_str(&project.run(&["doctor", "--json"]).await.exits(0).stdout).unwrap();
    let local = json!({"name": "upstream local", "status": "ok", "message": "3 tools"});
    assert!(report["ok"] == true && report["checks"].as_array().unwrap().contains(&local), "{report}");
}

#[tokio::test]
async fn every_fault_is_named_with_its_fix_and_none_hides_another() {
    let (healthy, untrusted) = (
        Upstream::start(Transport::Stdio, Era::Older).await,
        Upstream::start(Transport::Https, Era::Older).await,
    );
    let closed = TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let (closed, guarded) = (closed.local_addr().unwrap(), listener.local_addr().unwrap());
    tokio::spawn(axum::serve(listener, axum::Router::new().fallback(StatusCode::UNAUTHORIZED)).into_future());
    let project = at_home(Project::with(&format!(
        r#"[gateway]
        listen = "{guarded}"
        [agents.me]
        key_env = "UNSET_AGENT_KEY"
        [auth]
        issuer = "http://{closed}"
        audience = "wardpost"
        [upstreams.missing]
        command = ["no-such-program-here"]
        [upstreams.crashes]
        command = ["sh", "-c", "echo \"Error in $SETTING or $PASSED\" >&2; seq 20 >&2; exit 3"]
        env = {{ SETTING = "first-made-up" }}
        pass_env = ["PASSED"]
        [upstreams.silent]
        command = ["sh", "-c", "echo $$ > silent.pid; exec sleep 600"]
        timeout_seconds = 1
        [upstreams.refused]
        url = "http://{closed}/mcp?key=second-made-up"
        [upstreams.guarded]
        url = "http://{guarded}/mcp"
        [upstreams.no-roots]
        url = "https://{closed}/mcp"
        ca_file = "gone.pem"
        {}{}"#,
        healthy.table("healthy"),
        untrusted.table("untrusted")
    )));
    let project = project.with_variable("PASSED", "third-made-up");

    let finished = project.run(&["doctor"]).await.exits(1);
    assert!(!format!("{finished:?}").contains("made-up"), "{finished:?}");
    for (start, phrases) in [
        ("FAILED configuration:", &["wardpost.toml:", "gone.pem"][..]),
        ("FAILED variable UNSET_AGENT_KEY:", &["not set"]),
        ("FAILED upstream missing:", &["no program `no-such-program-here`", "install it"]),
        (
            "FAILED upstream crashes:",
            &["exit status: 3", "it printed: Error in *** or *** | 14 | 15", "pass_env"],
        ),
        ("FAILED upstream silent:", &["timed out", "speaks MCP over stdio"]),
        ("FAILED upstream refused:", &["refused", "host and port"]),
        ("FAILED upstream guarded:", &["wardpost login guarded"]),
        ("FAILED upstream untrusted:", &["certificate", "ca_file"]),
        ("FAILED upstream no-roots:", &["gone.pem"]),
        ("ok upstream healthy:", &["3 tools"]),
        ("FAILED issuer:", &["refused"]),
        ("FAILED listen:", &["in use by another program"]),
    ] {
        assert_line(&finished.stdout, start, phrases);
    }
    let status = Path::new("/proc")
        .join(fs::read_to_string(project.path("silent.pid")).unwrap().trim())
        .join("status");
    crate::support::with_timeout("the silent server to end", async {
        while fs::read_to_string(&status).is_ok_and(|status| !status.contains("zombie")) {
            tokio::task::yield_now().await;
        }
    })
    .await;
}

#[tokio::test]
async fn an_issuer_that_calls_itself_something_else_is_named() {
    let issuer = Issuer::start(json!({})).await;
    let report = doctor(&project(&issuer.table().replace("127.0.0.1", "localhost")), 1).await;
    assert_line(&report, "FAILED issuer:", &[&format!("calls itself `{}`", issuer.url), "auth.issuer"]);
}

#[tokio::test]
async fn the_store_gives_its_credentials_and_is_never_changed() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let project = project(&(upstream.table("crm") + "headers = { X-Key = \"${credential:crm}\" }\n"));
    assert_line(&doctor(&project, 1).await, "FAILED upstream crm:", &["wardpost credential set"]);
    project.run_with_input(&["credential", "set", "crm"], "made-up-credential").await.exits(0);
    assert_line(&doctor(&project, 0).await, "ok master key:", &[]);
    assert_eq!(upstream.receives("tools/list").await.header("x-key"), Some("made-up-credential"));

    let database = rusqlite::Connection::open(project.state().join("wardpost.db")).unwrap();
    let format =
        || database.query_row("SELECT MAX(number) FROM migrations", [], |row| row.get::<_, i64>(0)).unwrap();
    database.execute_batch("DELETE FROM migrations WHERE number > 3; DROP TABLE secrets").unwrap();
    assert_line(&doctor(&project, 0).await, "warning store:", &["has format 3"]);
    assert_eq!(format(), 3);

    let key = project.state().join("master.key");
    fs::write(&key, "0".repeat(64)).unwrap();
    assert_line(&doctor(&project, 1).await, "FAILED master key:", &["not the one that encrypted"]);
    fs::remove_file(&key).unwrap();
    assert_line(&doctor(&project, 1).await, "FAILED master key:", &["master.key is gone"]);
    assert!(!key.exists());
    database.execute_batch("INSERT INTO migrations VALUES (999)").unwrap();
    assert_line(&doctor(&project, 1).await, "FAILED store:", &["format 999", "upgrade Wardpost"]);
}

#[tokio::test]
async fn a_state_folder_that_cannot_be_made_is_a_fault() {
    let report = doctor(&project("state_dir = \"wardpost.toml/state\"\n"), 1).await;
    assert_line(&report, "FAILED store:", &["cannot write to ", "wardpost.toml"]);
}

#[tokio::test]
async fn a_running_gateway_is_no_fault() {
    let project = project("");
    let gateway = project.serve().await;
    project.configure(&format!("[gateway]\nlisten = {:?}\n", gateway.url.trim_start_matches("http://")));
    let report = doctor(&project, 0).await;
    assert_line(&report, "ok listen:", &["a gateway is running"]);
    assert_line(&report, "ok store:", &["is writable"]);
}

#[tokio::test]
async fn a_client_whose_files_are_gone_is_named_even_if_the_configuration_is_broken() {
    let project = project("");
    project.replace("it's.toml", "plugins = []\n[agents.me]\nmay_call = ['*']");
    project.run(&["install", "cursor", "--yes", "--config", "it's.toml"]).await.exits(0);
    assert_line(&doctor(&project, 0).await, "ok client cursor:", &["hooks.json", "the hook"]);

    fs::remove_file(project.path("it's.toml")).unwrap();
    let entry = json!({"command": project.path("old/wardpost"), "args": ["wrap", "--", "x"]});
    project.write("home/.claude.json", json!({"mcpServers": {"git": entry}}).to_string());
    project.replace("wardpost.toml", "plugins = [");
    let report = doctor(&project, 1).await;
    assert_line(&report, "FAILED configuration:", &["wardpost.toml:1"]);
    assert_line(&report, "FAILED client cursor:", &["there is no configuration ", "/it's.toml"]);
    assert_line(&report, "FAILED client claude-code:", &["there is no program ", "/old/wardpost"]);
}
