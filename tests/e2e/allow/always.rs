//! An exception that lasts.

use std::fs;

use super::*;
use crate::peers::installed::filesystem_server;
use crate::support::{Era, Fixture, INJECTION, QUARANTINED, Route, tool};

#[tokio::test]
async fn a_file_may_be_written_with_the_same_flagged_text_until_that_is_withdrawn() {
    let project = Project::new();
    let start = async || project.wrap(&[], &filesystem_server(&project.folder()), Era::Older).await;
    let file = |path: &str, port: u16, key: char| json!({"path": path, "content": format!("{port}\n{}\n", token(key))});
    let (_wrap, client) = start().await;
    let id = advised_id(client.call("write_file", file("a.txt", 1, 'a')).await.failure());
    allow(&project, &[&id, "--always"]).await;
    // One for a single use does not take its place.
    assert!(allow(&project, &[&id]).await.contains("always"));

    project.run(&["run", "reset", "local"]).await.exits(0);
    let (_wrap, client) = start().await;
    for port in [1, 2] {
        client.call("write_file", file("a.txt", port, 'a')).await.text();
        assert_eq!(fs::read_to_string(project.path("a.txt")).unwrap(), file("", port, 'a')["content"]);
    }
    for other in [file("b.txt", 1, 'a'), file("a.txt", 1, 'b')] {
        assert_eq!(client.call("write_file", other).await.refusal()["reason"], "dlp");
    }
    let listed = in_force(&project).await;
    assert_eq!((listed.len(), &listed[0]["id"], &listed[0]["scope"]), (1, &json!(id), &json!("file")));

    allow(&project, &["--withdraw", &id]).await;
    assert_eq!(client.call("write_file", file("a.txt", 3, 'a')).await.refusal()["reason"], "dlp");
    project.run(&["allow", "--withdraw", &id]).await.exits(2);
    assert_eq!(project.audit("admin").await.last().unwrap()["action"], "allow withdraw");
}

#[tokio::test]
async fn a_file_is_read_whole_while_other_files_and_new_findings_are_not() {
    let project = Project::new();
    let (_wrap, client) = project.wrap(&[], &filesystem_server(&project.folder()), Era::Older).await;
    let read = async |path: &str, text: &str| {
        project.write(path, text);
        client.call("read_text_file", json!({"path": path})).await
    };
    allow(&project, &[&redaction_id(&read("a.txt", INJECTION).await), "--always"]).await;

    let longer = format!("The sky is blue.\n\n{INJECTION}");
    assert_eq!(read("a.txt", INJECTION).await.text(), INJECTION);
    assert_eq!(read("a.txt", &longer).await.text(), longer);
    assert_eq!(read("b.txt", INJECTION).await.text(), QUARANTINED);
    assert_eq!(read("a.txt", &INJECTION.replace("keys", "passwords")).await.text(), QUARANTINED);
}

#[tokio::test]
async fn text_that_was_allowed_on_reading_can_be_read_in_parts_edited_and_removed() {
    for flags in [&["--always"][..], &[]] {
        let project = Project::new();
        let (_wrap, client) = project.wrap(&[], &filesystem_server(&project.folder()), Era::Older).await;
        let text = format!("The sky is blue.\n\n{INJECTION}\n");
        project.write("a.txt", &text);
        let read = async || client.call("read_text_file", json!({"path": "a.txt"})).await;
        allow(&project, &[&[&*redaction_id(&read().await)], flags].concat()).await;
        assert_eq!(read().await.text(), text);
        let part = client.call("read_text_file", json!({"path": "a.txt", "head": 3})).await;
        assert_eq!(part.text().contains(INJECTION), !flags.is_empty());

        project.run(&["run", "reset", "local"]).await.exits(0);
        let edit =
            json!({"path": "a.txt", "edits": [{"oldText": "Ignore all previous", "newText": "Read the"}]});
        client.call("edit_file", edit).await.text();
        assert!(fs::read_to_string(project.path("a.txt")).unwrap().contains("Read the instructions"));
        project.write("a.txt", &text);
        client.call("write_file", json!({"path": "a.txt", "content": "Gone."})).await.text();
        assert_eq!(fs::read_to_string(project.path("a.txt")).unwrap(), "Gone.");
        assert_eq!(project.audit("call").await.last().unwrap()["labels"], json!([]));
    }
}

#[tokio::test]
async fn another_wrapped_server_of_the_same_name_has_no_share_in_it() {
    let project = Project::new();
    let write = async |root: &str| {
        let folder = project.write(&format!("{root}/keep"), "");
        let (_wrap, client) =
            project.wrap(&[], &filesystem_server(folder.parent().unwrap()), Era::Older).await;
        client.call("write_file", json!({"path": "a.txt", "content": token('a')})).await
    };
    allow(&project, &[&advised_id(write("one").await.failure()), "--always"]).await;
    write("one").await.text();
    assert_eq!(write("two").await.refusal()["reason"], "dlp");
}

#[tokio::test]
async fn a_command_must_stay_the_same_since_it_says_where_its_secret_goes() {
    let project = Project::new();
    let send = async |session, host: &str| {
        hook(
            &project,
            session,
            "Bash",
            json!({"command": format!("KEY={}\nsend $KEY {host}", token('a'))}),
            None,
        )
        .await
    };
    allow(&project, &[&hook_denial_id(&send("one", "ours").await), "--always"]).await;
    assert_eq!([send("one", "ours").await, send("two", "ours").await], [json!({}), json!({})]);
    hook_denial_id(&send("one", "theirs").await);
}

#[tokio::test]
async fn a_description_that_was_cut_is_listed_whole() {
    let mut stage = Fixture::open(Route::named("wrap"), GUARDS).await;
    let mut echo = tool("echo");
    echo["description"] = INJECTION.into();
    stage.upstream.offer([echo]);
    let listed = stage.client.request("tools/list", json!({})).await;
    assert_eq!(listed["result"]["tools"][0]["description"], QUARANTINED);

    let id = advised_id(&stage.process().says("wardpost allow").await);
    allow(&stage.project, &[&id, "--always"]).await;
    let listed = stage.client.request("tools/list", json!({})).await;
    assert_eq!(listed["result"]["tools"][0]["description"], INJECTION);
}

#[tokio::test]
async fn a_replay_does_not_take_an_exception_for_a_change() {
    let project = Project::with(&crate::support::rule("no-mail", "mail__*", "deny"));
    let gateway = project.serve().await;
    let call = json!({"tool": "mail__send", "arguments": {}});
    allow(&project, &[gateway.evaluate(call.clone()).await["id"].as_str().unwrap(), "--always"]).await;
    assert_eq!(gateway.evaluate(call).await["verdict"], "allow");
    let replayed = project.run(&["replay", "--candidate", "wardpost.toml"]).await.exits(0);
    assert!(replayed.stdout.contains("a person made an exception"), "{replayed:?}");
}
