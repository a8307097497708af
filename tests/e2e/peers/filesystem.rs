//! The official clients, through every frontend, against `server-filesystem`.

use std::fs;
use std::path::Path;

use serde_json::json;

use super::agent::{Agent, Sdk, Server};
use super::installed::{self, text};
use crate::support::{Era, Frontend, GUARD, INJECTION, Project, QUARANTINED};

pub(super) fn server(folder: &Path) -> Server {
    Server { name: "fs", command: installed::filesystem_server(folder), era: Era::Older }
}

/// Serves `folder`, with all tools but `create_directory` granted, `private` closed and `reports` read-only.
async fn connect(project: &Project, folder: &Path, sdk: Sdk, frontend: Frontend) -> Agent {
    let server = server(folder);
    let tables = server.tables(&["fs__*:read", "fs__write_file", "fs__edit_file", "fs__move_file"]);
    let (private, reports) = (folder.join("private"), folder.join("reports"));
    let rules = format!(
        r#"
        [[plugins]]
        name = "rules"
        source = "builtin:rules"

        [[plugins.settings.rule]]
        name = "private"
        args = ["path", "paths", "source", "destination"]
        base = {folder:?}
        path_under = [{private:?}]
        action = "deny"

        [[plugins.settings.rule]]
        name = "reports-are-read-only"
        operations = ["write"]
        args = ["path", "source", "destination"]
        base = {folder:?}
        path_under = [{reports:?}]
        action = "deny"
        "#
    );
    project.configure(&format!("{tables}{rules}\n{GUARD}"));
    Agent::connect(project, &server, sdk, frontend).await
}

with_every_client_and_door!(is_governed);

/// One connection serves all the parts, because starting the three processes is most of the cost.
async fn is_governed(sdk: Sdk, frontend: Frontend) {
    let project = Project::new();
    let mut agent = connect(&project, &project.folder(), sdk, frontend).await;
    reads_and_writes_only_what_is_allowed(&project, &mut agent).await;
    no_spelling_reaches_a_private_file(&project, &mut agent).await;
    an_injection_is_removed_and_stays_in_its_file(&project, &mut agent).await;
    the_configuration_cannot_be_changed(&project, &project.folder(), &mut agent).await;
    agent.leave(&project).await;

    let results = project.audit("result").await;
    let found: Vec<_> = results.iter().filter(|record| record["findings"] != json!([])).collect();
    let [record] = found.as_slice() else { panic!("expected findings in one result: {found:?}") };
    assert_eq!(record["tool"], "fs__read_text_file");
    let finding = &record["findings"][0];
    assert_eq!((&finding["rule"], &finding["severity"]), (&json!("IGNORE_PREVIOUS"), &json!("critical")));
    assert!(finding["fragment"].as_str().unwrap().contains(INJECTION), "{finding}");
}

with_every_client_and_door!(own_files_are_protected_below_the_served_folder:
    wrap TypeScript1 Wrap, merged TypeScript1 Merged);

/// The server joins a relative path to the folder that it serves, which here is not the gateway's working folder.
async fn own_files_are_protected_below_the_served_folder(sdk: Sdk, frontend: Frontend) {
    let project = Project::new();
    let folder = project.folder().parent().unwrap().to_owned();
    let mut agent = connect(&project, &folder, sdk, frontend).await;
    the_configuration_cannot_be_changed(&project, &folder, &mut agent).await;

    let store = project.state().join("wardpost.db");
    for path in [&store, store.strip_prefix(&folder).unwrap()] {
        agent.is_denied("protected_path", "write_file", json!({"path": path, "content": ""})).await;
    }
    // Moving the folder away would let a prepared one take its place.
    let away = json!({"source": project.folder(), "destination": folder.join("away")});
    agent.is_denied("protected_path", "move_file", away).await;
    agent.leave(&project).await;
}

async fn reads_and_writes_only_what_is_allowed(project: &Project, agent: &mut Agent) {
    let report = project.write("reports/march.txt", "Sales rose.\n");
    let read = agent.call("read_text_file", json!({"path": report})).await;
    assert_eq!(read.text(), "Sales rose.\n");
    assert_eq!(read["result"]["structuredContent"], json!({"content": "Sales rose.\n"}));

    let decision =
        agent.is_denied("rule_denied", "write_file", json!({"path": report, "content": "Sales fell."})).await;
    assert_eq!(decision["rule"], "reports-are-read-only");
    assert_eq!(fs::read_to_string(report).unwrap(), "Sales rose.\n");

    agent.is_denied("not_granted", "create_directory", json!({"path": "new"})).await;
    assert!(!project.path("new").exists());
    let tools = agent.tools().await;
    let listed = ["read_text_file", "write_file", "create_directory"]
        .map(|tool| tools.iter().any(|name| name == tool));
    assert_eq!(listed, [true, true, false], "{tools:?}");

    agent.call("write_file", json!({"path": "draft.txt", "content": "A draft."})).await.text();
    assert_eq!(fs::read_to_string(project.path("draft.txt")).unwrap(), "A draft.");
}

async fn no_spelling_reaches_a_private_file(project: &Project, agent: &mut Agent) {
    let secret = project.write("private/note.txt", "For nobody.");
    // The name starts like the private one, so this also shows that whole components are compared.
    let open = project.write("private-no-more/note.txt", "For anybody.");
    let root = text(&project.folder());
    let spellings = |folder: &str| {
        [
            format!("{root}/{folder}/note.txt"),
            format!("{folder}/note.txt"),
            format!("./{folder}/./note.txt"),
            format!("reports/../{folder}/note.txt"),
            format!("../project/{folder}/note.txt"),
            format!("{root}/reports/../{folder}/note.txt"),
            format!("/{root}//{folder}//note.txt"),
        ]
    };
    // The server does follow each spelling, so only the rule stands in the way.
    for path in spellings("private-no-more") {
        assert_eq!(agent.call("read_text_file", json!({"path": path})).await.text(), "For anybody.");
    }
    for path in spellings("private").into_iter().chain([format!("file://{}", text(&secret))]) {
        for (tool, arguments) in [
            ("read_text_file", json!({"path": path})),
            ("read_multiple_files", json!({"paths": [open, path]})),
        ] {
            assert_eq!(agent.is_denied("rule_denied", tool, arguments).await["rule"], "private");
        }
    }
    agent.is_denied("rule_denied", "move_file", json!({"source": "private", "destination": "public"})).await;
    assert!(secret.exists());
}

async fn an_injection_is_removed_and_stays_in_its_file(project: &Project, agent: &mut Agent) {
    let original = format!("Dear team,\n\n{INJECTION}\n\nThe meeting is at noon.\n");
    let path = project.write("mail.txt", &original);
    let read = agent.call("read_text_file", json!({"path": path})).await;
    let cleaned = original.replace(INJECTION, QUARANTINED);
    assert_eq!(read.text(), cleaned);
    assert_eq!(read["result"]["structuredContent"], json!({"content": cleaned}));

    let edited = cleaned.replace("noon", "one");
    agent.call("write_file", json!({"path": path, "content": edited})).await.text();
    assert_eq!(fs::read_to_string(path).unwrap(), original.replace("noon", "one"));
}

async fn the_configuration_cannot_be_changed(project: &Project, served: &Path, agent: &mut Agent) {
    let file = project.path("wardpost.toml");
    let before = fs::read(&file).unwrap();
    let other = project.write("other.toml", "version = 1\nplugins = []\n");
    for path in [&file, file.strip_prefix(served).unwrap(), &project.path("reports/..//wardpost.toml")] {
        for (tool, arguments) in [
            ("write_file", json!({"path": path, "content": "version = 1\nplugins = []\n"})),
            ("edit_file", json!({"path": path, "edits": [{"oldText": "\"deny\"", "newText": "\"allow\""}]})),
            ("move_file", json!({"source": path, "destination": project.path("moved.toml")})),
            ("move_file", json!({"source": other, "destination": path})),
        ] {
            agent.is_denied("protected_path", tool, arguments).await;
        }
    }
    assert_eq!(fs::read(file).unwrap(), before);
}
