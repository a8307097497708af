//! Through `wrap` with no configuration, in front of the filesystem server.

use base64::Engine;
use base64::prelude::BASE64_STANDARD;
use serde_json::{Value, json};

use super::*;
use crate::peers::installed::filesystem_server;
use crate::support::{
    Client, Era, Fixture, INJECTION, Message, Process, QUARANTINED, Route, text_result, tool,
};

pub(super) struct Files {
    pub(super) client: Client,
    _wrap: Process,
}

impl Files {
    pub(super) async fn open(project: &Project, options: &[&str]) -> Self {
        let (_wrap, client) = project.wrap(options, &filesystem_server(&project.folder()), Era::Older).await;
        Self { client, _wrap }
    }

    pub(super) async fn read(&self, path: &str) -> String {
        self.client.call("read_text_file", json!({"path": path})).await.text().to_owned()
    }

    pub(super) async fn write(&self, path: &str, content: &str) -> Message {
        self.client.call("write_file", json!({"path": path, "content": content})).await
    }

    async fn edit(&self, path: &str, old: &str, new: &str) -> Message {
        self.client
            .call("edit_file", json!({"path": path, "edits": [{"oldText": old, "newText": new}]}))
            .await
    }
}

#[track_caller]
fn refused(answer: &Message) -> &str {
    assert_eq!(answer.refusal()["reason"], "redacted_content", "{answer:?}");
    assert!(!answer.raw.contains(PASSWORD), "{answer:?}");
    answer.failure()
}

#[tokio::test]
async fn a_write_keeps_the_password_across_runs_and_processes_or_is_refused() {
    let project = Project::new();
    project.write("app.env", env(8080, PASSWORD));
    let first = Files::open(&project, &[]).await;
    assert_eq!(first.read("app.env").await, env(8080, MARKER));
    first.write("app.env", &env(1, MARKER)).await.text();
    assert_eq!(read(&project, "app.env"), env(1, PASSWORD));

    project.run(&["run", "reset", "local"]).await.exits(0);
    let second = Files::open(&project, &["--name", "other"]).await;
    second.write(project.path("./app.env").to_str().unwrap(), &env(2, MARKER)).await.text();
    for lossy in [env(3, "********"), env(3, "[REDACTED]"), "PORT=3\n".into(), format!("NOTE={MARKER}\n")] {
        assert!(refused(&second.write("app.env", &lossy).await).contains("line 2"));
    }
    assert_eq!(read(&project, "app.env"), env(2, PASSWORD));
    assert_not_stored(&project, &[PASSWORD]);
}

#[tokio::test]
async fn hidden_text_goes_to_no_other_place_and_never_comes_to_light() {
    let (project, (key, key_line)) = (Project::new(), private_key());
    project.write("app.env", env(8080, PASSWORD));
    project.write("production.env", env(80, "Zx9Qm2Lr77Tb"));
    project.write("key.pem", format!("{key}# old\n"));
    let files = Files::open(&project, &[]).await;
    let shown = files.read("app.env").await;
    for (name, password) in [("copy.env", MARKER), ("production.env", "Zx9Qm2Lr77Tb")] {
        files.write(name, &shown).await.text();
        assert_eq!(read(&project, name), env(8080, password));
    }

    let line = format!("DB_PASSWORD={MARKER}");
    for (old, new) in
        [("DB_PASSWORD", "NOTE"), (&*line, &*format!("NOTE={MARKER}")), ("PASSWORD=", "PASSWORD=example-")]
    {
        assert!(refused(&files.edit("app.env", old, new).await).contains("no longer recognise"));
    }
    let dry = json!({"path": "app.env", "edits": [{"oldText": "DB_PASSWORD", "newText": "NOTE"}], "dryRun": true, "x": 1});
    refused(&files.client.call("edit_file", dry).await);
    let [right, wrong] = [
        files.edit("app.env", "DB_PASSWORD=k8", "").await,
        files.edit("app.env", "DB_PASSWORD=z8", "").await,
    ];
    let without_id = |answer: &Message| refused(answer).replace(answer.refusal()["id"].as_str().unwrap(), "");
    assert_eq!(without_id(&right), without_id(&wrong));
    assert_eq!(read(&project, "app.env"), env(8080, PASSWORD));

    let diff = files.edit("key.pem", "# old", "# new").await;
    assert!(diff.text().contains("+# new") && !diff.raw.contains(&key_line), "{diff:?}");
    assert_eq!(read(&project, "key.pem"), format!("{key}# new\n"));
    assert_not_stored(&project, &[PASSWORD, &key_line]);
}

#[tokio::test]
async fn an_edit_that_names_the_marked_line_changes_it() {
    let (project, from_environment) = (Project::new(), r#"DB_PASSWORD = os.environ["DB_PASSWORD"]"#);
    let files = Files::open(&project, &[]).await;
    for named in [MARKER, PASSWORD] {
        project.write("db.py", format!("import os\nDB_PASSWORD = \"{PASSWORD}\"\n"));
        let diff = files.edit("db.py", &format!("DB_PASSWORD = \"{named}\""), from_environment).await;
        assert!(diff.text().contains(from_environment) && !diff.raw.contains(PASSWORD), "{diff:?}");
        assert_eq!(read(&project, "db.py"), format!("import os\n{from_environment}\n"));
    }
    // The file no longer has the secret, so sending it is a leak again.
    assert_eq!(
        files.edit("db.py", &format!("DB_PASSWORD = \"{PASSWORD}\""), "").await.refusal()["reason"],
        "dlp"
    );

    project.write("app.env", env(8080, PASSWORD));
    files.edit("app.env", &env(8080, MARKER), &format!("PORT=1\nPG_PASSWORD={MARKER}\n")).await.text();
    assert_eq!(read(&project, "app.env"), format!("PORT=1\nPG_PASSWORD={PASSWORD}\n"));
    assert_not_stored(&project, &[PASSWORD]);
}

#[tokio::test]
async fn edits_made_at_once_all_land() {
    let project = Project::new();
    project.write("app.env", format!("A=1\nDB_PASSWORD={PASSWORD}\nB=1\nC=1\n"));
    let files = Files::open(&project, &[]).await;
    let edits = ["A", "B", "C"]
        .map(async |name| files.edit("app.env", &format!("{name}=1"), &format!("{name}=2")).await);
    futures_util::future::join_all(edits)
        .await
        .iter()
        .for_each(|answer| assert!(!answer.text().contains(PASSWORD)));
    assert_eq!(read(&project, "app.env"), format!("A=2\nDB_PASSWORD={PASSWORD}\nB=2\nC=2\n"));
}

#[tokio::test]
async fn quarantined_text_and_credentials_are_kept_too() {
    let (project, notes) =
        (Project::new(), format!("Dear team,\n\n{INJECTION}\n\nbilling={CREDENTIAL}\nnoon\n"));
    store_credential(&project, &[]).await;
    project.write("notes.txt", &notes);
    let files = Files::open(&project, &[]).await;
    let shown = files.read("notes.txt").await;
    assert_eq!(shown, notes.replace(INJECTION, QUARANTINED).replace(CREDENTIAL, "${credential:billing}"));
    files.write("notes.txt", &shown.replace("noon", "one")).await.text();
    refused(&files.write("notes.txt", &shown.replace(QUARANTINED, "")).await);

    // A new process does not know the value, and still must not put the placeholder in its place.
    project.run(&["credential", "revoke", "billing"]).await.exits(0);
    assert!(refused(&Files::open(&project, &[]).await.write("notes.txt", &shown).await).contains("line 5"));
    assert_eq!(read(&project, "notes.txt"), notes.replace("noon", "one"));
    assert_not_stored(&project, &[CREDENTIAL]);
}

#[tokio::test]
async fn what_only_looks_like_a_marker_or_placeholder_is_written_as_it_is() {
    let project = Project::new();
    store_credential(&project, &["--agent", "local", "--tool", "fs__write_file", "--arg", "content"]).await;
    project.write("app.env", env(8080, PASSWORD));
    let files = Files::open(&project, &["--name", "fs"]).await;
    files.read("app.env").await;
    let text = format!(
        "MASK = '[REDACTED]' # or {MARKER}\n$${{credential:github}} $${{credential:billing}} ${{credential:x}} ${{credential:\n"
    );
    for _ in 0..2 {
        files.write("doc.md", &text).await.text();
        assert_eq!((read(&project, "doc.md"), files.read("doc.md").await), (text.clone(), text.clone()));
    }
    files.edit("doc.md", "${credential:x}", "$${credential:y}").await.text();
    assert_eq!(read(&project, "doc.md"), text.replace("${credential:x}", "$${credential:y}"));

    // A granted placeholder is filled in where the agent adds it, and not where the file had it.
    project.write("conf.ini", "# as ${credential:billing}\n");
    files.write("conf.ini", "# as ${credential:billing}\nkey=${credential:billing}\n").await.text();
    assert_eq!(read(&project, "conf.ini"), format!("# as ${{credential:billing}}\nkey={CREDENTIAL}\n"));
}

#[tokio::test]
async fn a_text_file_read_as_media_is_masked() {
    let project = Project::new();
    store_credential(&project, &[]).await;
    let files = Files::open(&project, &[]).await;
    let masked = BASE64_STANDARD.encode(env(8080, MARKER) + "billing=${credential:billing}\n\0");
    for (name, at) in [("app.env", "/0/resource/blob"), ("app.png", "/0/data")] {
        project.write(name, format!("{}billing={CREDENTIAL}\n\0", env(8080, PASSWORD)));
        let answer = files.client.call("read_media_file", json!({"path": name})).await;
        for blocks in [&answer["result"]["content"], &answer["result"]["structuredContent"]["content"]] {
            assert_eq!(blocks.pointer(at), Some(&json!(masked)), "{answer:?}");
        }
    }
}

const DLP: &str = "[[plugins]]\nname = \"dlp\"\nsource = \"builtin:dlp\"\n";

fn file_tool(name: &str, keys: &[&str]) -> Value {
    let mut definition = tool(name);
    definition["inputSchema"]["properties"] =
        keys.iter().map(|key| (*key, json!({"type": "string"}))).collect();
    definition
}

on_routes!(a_remote_file_is_read_from_its_server_and_not_from_our_disk: [direct_http, merged_http_newer]);
async fn a_remote_file_is_read_from_its_server_and_not_from_our_disk(route: Route) {
    let stage = Fixture::open(route, DLP).await;
    stage.upstream.offer([file_tool("read_file", &["path"]), file_tool("write_file", &["path", "content"])]);
    let path = stage.project.write("app.env", env(8080, PASSWORD));
    stage.call("write_file", json!({"path": path, "content": env(1, MARKER)})).await;
    let calls = stage.upstream.calls();
    assert_eq!(Vec::from_iter(calls.iter().map(|call| &call["params"]["name"])), ["read_file", "write_file"]);
    assert_eq!(calls[1]["params"]["arguments"]["content"], env(1, MARKER));
}

#[tokio::test]
async fn a_tool_whose_file_cannot_be_read_back_is_denied_only_a_real_marker() {
    let stage = Fixture::open(
        Route::named("direct_http"),
        &format!("[gateway]\nallow_redacted = ['up__erase']\n{DLP}"),
    )
    .await;
    let tools = [file_tool("read_file", &["path"]), file_tool("write_file", &["path", "branch", "content"])];
    stage.upstream.offer(tools.into_iter().chain(["echo", "puppet", "erase"].map(tool)));
    assert_eq!(stage.call("echo", json!({"text": MARKER})).await.text(), MARKER);
    stage.relay_result(text_result(&env(1, PASSWORD))).await.text();

    let other = stage.other_client().await;
    refused(&other.call("echo", json!({"text": MARKER})).await);
    refused(&other.call("write_file", json!({"path": "a", "branch": "b", "content": env(1, MARKER)})).await);
    assert_eq!(other.call("echo", json!({"text": "[REDACTED]"})).await.text(), "[REDACTED]");
    assert_eq!(other.call("erase", json!({"text": MARKER})).await.text(), MARKER);
    assert!(stage.upstream.calls().iter().all(|call| call["params"]["name"] != "read_file"));
}
