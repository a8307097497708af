//! The frozen component that knows groups, amounts and offsets loads, and each still works for it.

use serde_json::json;
use wardpost_model::sha256_hex;

use super::FROZEN_GROUPS;
use crate::support::{AGENT, Project};

const GROUPS: &str = "[groups.staff]\nmay_call = ['*']\n[groups.night]\n";

fn project(groups: &str, settings: &str) -> Project {
    let project =
        Project::with(&format!("{groups}[[plugins]]\nname = 'frozen'\nsource = 'frozen.wasm'\n{settings}"));
    project.write("frozen.wasm", FROZEN_GROUPS);
    project
}

#[test]
fn it_has_not_been_rebuilt() {
    assert_eq!(sha256_hex(FROZEN_GROUPS), "0f941483a549c8b2dca45c0bb60b773f7f843cab1ac7f23748be549a6778a24c");
}

#[tokio::test]
async fn it_sees_groups_and_takes_amounts() {
    let agent = format!("[agents.{AGENT}]\nkey_env = 'AGENT_KEY'\ngroups = ['staff', 'night']\n");
    let project = project(&(agent + GROUPS), "");
    let gateway = project.serve().await;
    let call = || gateway.evaluate(json!({"tool": "mail__send"}));

    assert_eq!(call().await["alerts"][0]["message"], "staffnight");
    assert_eq!([&call().await["verdict"], &call().await["verdict"]], ["allow", "deny"]);
}

#[tokio::test]
async fn its_group_must_exist_and_its_rejection_has_a_column() {
    let stderr = project("[groups.stuff]\n", "").run(&["check"]).await.exits(2).stderr;
    assert!(stderr.contains("there is no group `staff`; did you mean `stuff`?"), "{stderr}");

    let stderr = project(GROUPS, "settings.text = \"\\tab\"\n").run(&["check"]).await.exits(2).stderr;
    assert!(stderr.contains(":21: plugin `frozen`: its third byte"), "{stderr}");
}
