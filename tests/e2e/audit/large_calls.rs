//! What the log and an approver see of a call whose arguments are too large to keep whole.

use serde_json::{Map, Value, json};

use crate::approvals::{held, holding};
use crate::containment::faulty_plugin;
use crate::support::{AGENT_KEY, Gateway, Project};

const PATH: &str = "/home/someone/projects/a-rather-long-folder-name/and-another-one/.ssh/authorized_keys";

/// What the manual promises.
const MOST_BYTES: usize = 256 << 10;

/// The arguments in the record of a call with these, which must have been cut.
async fn recorded(project: &Project, gateway: &Gateway, arguments: impl ToString) -> Value {
    let question = format!(r#"{{"tool": "fs__write", "arguments": {}}}"#, arguments.to_string());
    let answer = gateway.answer(gateway.post("/v1/evaluate", question).bearer_auth(AGENT_KEY)).await;
    assert_eq!(answer.status, Some(200), "{answer:?}");
    let mut record = project.audit("call").await.pop().unwrap();
    assert!(record["arguments_altered"] == "cut" && record["arguments_sha256"].is_string(), "{record}");
    assert!(record["arguments"].to_string().len() <= MOST_BYTES);
    record["arguments"].take()
}

/// `members`, with `path` in the middle of them.
fn around_path(members: impl Iterator<Item = (String, Value)>) -> Value {
    let mut members: Vec<_> = members.collect();
    members.insert(members.len() / 2, ("path".into(), PATH.into()));
    Map::from_iter(members).into()
}

#[tokio::test]
async fn a_long_value_hides_no_other_from_the_log_or_the_approver() {
    let guards = "[[plugins]]\nname = \"dlp\"\nsource = \"builtin:dlp\"\n";
    let project = Project::with(&(holding("*", 0) + guards));
    let gateway = project.serve().await;
    let content = format!("start {} end", "x".repeat(20_000));
    let arguments = json!({"content": content, "path": PATH, "append": true});
    held(&gateway.evaluate(json!({"tool": "fs__write", "arguments": arguments})).await);

    let request = project.run(&["approvals", "list", "--json"]).await.exits(0).json_lines().remove(0);
    assert_eq!([&request["arguments"], &request["arguments_altered"]], [&arguments, &Value::Null]);
    let shown = &project.audit("call").await[0]["arguments"];
    assert_eq!([&shown["path"], &shown["append"]], [&arguments["path"], &arguments["append"]]);
    let (start, rest) = shown["content"].as_str().unwrap().split_once("…[").unwrap();
    let (missing, end) = rest.split_once(" bytes cut]…").unwrap();
    assert!(start.starts_with("start x") && end.ends_with("x end"));
    assert_eq!(start.len() + missing.parse::<usize>().unwrap() + end.len(), content.len());
    assert!(project.run(&["approvals", "list"]).await.exits(0).stdout.contains(PATH));

    let token = format!("ghp_{}", "R7kq2Zx9Lm4Vb8Nc3Td6Yh1Jw5Fs0Ga7Pe2U");
    let arguments = json!({"content": format!("{token} {content} {token}"), "token": token, "path": PATH});
    let shown = recorded(&project, &gateway, arguments).await.to_string();
    assert!(
        shown.contains(PATH) && shown.matches("[REDACTED").count() == 3 && !shown.contains("ghp_"),
        "{shown}"
    );
}

#[tokio::test]
async fn every_shape_of_large_call_keeps_its_arguments_in_a_bounded_record() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let record = async |arguments: Value| recorded(&project, &gateway, arguments).await;
    let long = |text: &str| Value::from(text.repeat(20_000));

    let many = record(around_path((0..800).map(|n| (format!("part{n}"), "y".repeat(1000).into())))).await;
    assert_eq!((many.as_object().unwrap().len(), &many["path"]), (801, &json!(PATH)));

    let crowd = record(around_path((0..20_000).map(|n| (format!("k{n}"), n.into())))).await;
    let left_out = 20_001 - (crowd.as_object().unwrap().len() - 1);
    assert!(crowd["path"] == PATH && crowd.get(format!("…[{left_out} members cut]…")).is_some());

    let list = record(json!({"lines": Vec::from_iter(0..50_000), "mode": "w"})).await;
    let lines = list["lines"].as_array().unwrap();
    assert_eq!(json!([lines[0], lines.last(), list["mode"]]), json!([0, 49_999, "w"]));
    assert!(lines.contains(&format!("…[{} items cut]…", 50_000 - (lines.len() - 1)).into()));

    let files = Vec::from_iter((0..100).map(|n| json!({"content": long("z"), "name": format!("{PATH}{n}")})));
    let files = record(json!({"files": files})).await;
    assert!((0..100).all(|n| files["files"][n]["name"] == format!("{PATH}{n}")), "{files}");

    let deep = record((0..100).fold(long("deep"), |inner, n| json!({"inner": inner, "level": n}))).await;
    assert_eq!((0..99).fold(&deep, |outer, _| &outer["inner"])["level"], 0);

    let keys = record(around_path((0..3).map(|n| (format!("{}{n}", "k".repeat(30_000)), n.into())))).await;
    assert_eq!(Value::from_iter(keys.as_object().unwrap().values().cloned()), json!([0, PATH, 1, 2]));

    let escaped =
        record(json!({"a": long("\u{1}\""), "b": long("é😀"), "c": long("\u{9b}"), "mode": "w"})).await;
    assert!(escaped["mode"] == "w" && escaped["b"].as_str().unwrap().starts_with("é😀"));

    let number = format!("{{\"n\": 0.{},\n\"mode\": \"w\"}}", "1".repeat(20_000));
    assert_eq!(recorded(&project, &gateway, number).await["mode"], "w");
    project.run(&["audit", "verify"]).await.exits(0);
}

#[tokio::test]
async fn the_short_members_of_many_items_are_kept() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let files = |count: usize, bytes: usize| {
        let file = |n| json!({"content": "z".repeat(bytes), "mode": "0644", "path": format!("{PATH}{n}")});
        json!({"files": Vec::from_iter((0..count).map(file))})
    };
    for (count, bytes) in [(300, 5000), (1500, 1000), (1500, 200)] {
        let kept = &recorded(&project, &gateway, files(count, bytes)).await["files"];
        let is_kept = |n: usize| kept[n]["path"] == format!("{PATH}{n}") && kept[n]["mode"] == "0644";
        assert!((0..count).all(is_kept), "{count} of {bytes} bytes");
    }
    let kept = recorded(&project, &gateway, files(5000, 300)).await["files"].take();
    let paths = kept.as_array().unwrap().iter().filter_map(|file| file["path"].as_str());
    assert!(paths.filter(|path| path.starts_with(PATH)).count() > 1000);
}

#[tokio::test]
async fn an_approver_can_read_all_of_a_long_command() {
    let project =
        faulty_plugin::project(&(holding("*", 0) + &faulty_plugin::table("settings = { masks = true }")));
    let gateway = project.serve().await;
    let padding = "echo fine; ".repeat(10_000);
    let arguments = json!({"command": format!("{padding}rm -rf build; {padding}"), "key": "secret-7c1e94b0"});
    let id = held(&gateway.evaluate(json!({"tool": "sh__run", "arguments": arguments})).await);

    let listed = project.run(&["approvals", "list"]).await.exits(0).stdout;
    assert!(listed.len() < 20_000 && listed.contains(&format!("`wardpost approvals show {id}`")), "{listed}");
    for arguments in [["approvals", "show", &id], ["approvals", "list", "--json"]] {
        let shown = project.run(&arguments).await.exits(0).stdout;
        assert!(shown.contains("rm -rf build") && !shown.contains("cut]"));
        assert!(shown.contains("[REDACTED") && !shown.contains("7c1e94b0"));
    }
    project.run(&["approvals", "show", "nothing"]).await.exits(2);
}

#[tokio::test]
async fn requests_are_bounded_in_bytes_each_and_together() {
    let project = Project::with(&holding("*", 0));
    let gateway = project.serve().await;
    let ask = async |n: usize| {
        gateway
            .evaluate(json!({"tool": "fs__write", "arguments": {"n": n, "text": "x".repeat(1 << 20)}}))
            .await
    };
    let shown = project.run(&["approvals", "show", &held(&ask(0).await)]).await.exits(0).stdout;
    assert!(shown.contains("LONG VALUES ARE SHORTENED") && (1_000_000..1_050_000).contains(&shown.len()));
    for n in 1..32 {
        held(&ask(n).await);
    }
    assert_eq!(ask(32).await["reason"], "rate_limited");
}
