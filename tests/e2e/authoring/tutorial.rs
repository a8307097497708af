//! Follows the tutorial in `docs/plugins.md`, block by block.

use super::{BUILDING, assert_has, run, shell};
use crate::support::{Gateway, Project};

const PAGE: &str = include_str!("../../../docs/plugins.md");

#[tokio::test]
async fn the_tutorial_does_what_it_says() {
    let (_turn, project) = (BUILDING.lock().await, Project::new());
    let tutorial = PAGE.split("\n## ").find(|section| section.starts_with("Tutorial")).unwrap();
    let (mut gateway, mut printed) = (None::<Gateway>, String::new());
    for block in tutorial.split("```").skip(1).step_by(2) {
        match block.split_once('\n').unwrap() {
            // A file, which its first line names.
            ("rust" | "toml", text) => drop(project.write(text.split_whitespace().nth(1).unwrap(), text)),
            ("sh", "wardpost serve\n") => {
                let mut serve = shell(&project, "exec wardpost serve --listen 127.0.0.1:0");
                gateway = Some(Gateway::start(&mut serve).await);
            }
            ("sh", script) if script.starts_with("curl") => {
                let script = script.replace("http://127.0.0.1:8420", &gateway.as_ref().unwrap().url);
                printed = run(&project, &format!("no_proxy=127.0.0.1 {script}")).await.exits(0).stdout;
            }
            ("sh", script) => printed = run(&project, script).await.exits(0).stdout,
            ("log", line) => drop(gateway.as_ref().unwrap().process.says(line.trim()).await),
            ("text", shown) => shown.split(['…', '\n']).for_each(|part| assert_has(&printed, part)),
            (language, _) => panic!("a block of `{language}` would go untested"),
        }
    }
    assert_eq!(gateway.unwrap().process.stderr().matches("reload refused").count(), 0);
    assert_eq!(project.audit("call").await.len(), 2);
}
