//! A store whose files are deleted, replaced or overwritten under a running gateway.

use std::fs;
use std::path::Path;

use rustix::process::Signal;
use serde_json::json;

use super::{database, tools};
use crate::support::{AGENT, Fixture, Project, Route};

async fn readiness(stage: &Fixture) -> Option<u16> {
    stage.gateway().answer(stage.gateway().request(reqwest::Method::GET, "/readyz")).await.status
}

async fn serving(route: &str) -> Fixture {
    let stage = Fixture::open(Route::named(route), "").await;
    stage.still_serves().await;
    stage
}

async fn assert_refuses(stage: &mut Fixture, cause: &str) {
    let forwarded = stage.upstream.calls().len();
    for _ in 0..2 {
        assert_eq!(stage.call("echo", json!({})).await.refusal()["reason"], "audit_unavailable", "{cause}");
    }
    assert_eq!(stage.upstream.calls().len(), forwarded);
    stage.process().says(cause).await;
}

fn swap_for_a_copy(file: &Path) {
    fs::copy(file, file.with_extension("copy")).unwrap();
    fs::rename(file.with_extension("copy"), file).unwrap();
}

#[tokio::test]
async fn no_call_is_forwarded_once_a_file_is_gone() {
    let delete: fn(&Path) = |file| fs::remove_file(file).unwrap();
    let cases = [
        ("wardpost.db", delete, "wardpost.db was deleted"),
        ("wardpost.db-wal", delete, "wardpost.db-wal was deleted"),
        ("wardpost.db-shm", delete, "wardpost.db-shm was deleted"),
        ("", |folder| fs::remove_dir_all(folder).unwrap(), "wardpost.db was deleted"),
        ("wardpost.db", swap_for_a_copy, "wardpost.db was replaced"),
        ("wardpost.db-wal", swap_for_a_copy, "wardpost.db-wal was replaced"),
        ("wardpost.db", |file| fs::write(file, "").unwrap(), "wardpost.db was overwritten"),
        ("wardpost.db-wal", |file| fs::write(file, "").unwrap(), "the store is unavailable"),
    ];
    for (name, harm, cause) in cases {
        let mut stage = serving("direct_http").await;
        harm(&stage.project.state().join(name));
        assert_eq!(readiness(&stage).await, Some(503), "{cause}");
        assert_refuses(&mut stage, cause).await;
    }
}

#[tokio::test]
async fn a_new_store_in_its_place_is_not_taken_for_the_old_one() {
    let mut stage = serving("wrap").await;
    fs::remove_dir_all(stage.project.state()).unwrap();
    stage.project.run(&["approvals", "list"]).await.exits(0);
    assert!(stage.project.state().join("wardpost.db").exists());
    assert_refuses(&mut stage, "while it was in use").await;
}

#[tokio::test]
async fn an_older_copy_written_over_it_is_noticed() {
    let mut stage = serving("direct_http").await;
    let (file, backup) = (stage.project.state().join("wardpost.db"), stage.project.path("backup.db"));
    database(&stage.project).execute("VACUUM INTO ?", [backup.to_str().unwrap()]).unwrap();
    for _ in 0..20 {
        stage.call("echo", json!({"text": "x".repeat(10_000)})).await.text();
    }
    database(&stage.project).execute_batch("PRAGMA wal_checkpoint(TRUNCATE)").unwrap();
    stage.still_serves().await;

    fs::write(file, fs::read(backup).unwrap()).unwrap();
    assert_refuses(&mut stage, "wardpost.db was overwritten").await;
}

#[tokio::test]
async fn the_records_in_a_deleted_write_ahead_log_are_saved() {
    let mut stage = serving("direct_http").await;
    for name in ["wardpost.db-wal", "wardpost.db-shm"] {
        fs::remove_file(stage.project.state().join(name)).unwrap();
    }
    assert_refuses(&mut stage, "wardpost.db-wal was deleted").await;
    assert_eq!(tools(&stage.project, &["--kind", "call"]).await, ["up__echo"]);
    stage.project.run(&["audit", "verify"]).await.exits(0);
}

#[tokio::test]
async fn stopping_a_gateway_that_lost_a_file_keeps_its_records_and_those_of_others() {
    let event =
        json!({"hook_event_name": "PreToolUse", "tool_name": "Read", "tool_input": {}, "cwd": "/work"});
    for suffixes in [&["wal"][..], &["shm"], &["wal", "shm"]] {
        for steps in [&["call", "hook", "call"][..], &["hook", "hook"], &[]] {
            let project = Project::with("");
            let question = || json!({"tool": "a__b", "arguments": {}});
            let mut earlier = project.serve().await;
            earlier.evaluate(question()).await;
            earlier.process.signal(Signal::TERM);
            earlier.process.exit().await;
            project.run(&["audit", "verify"]).await.exits(0);

            let mut gateway = project.serve().await;
            for _ in 0..20 {
                assert_eq!(gateway.evaluate(question()).await["verdict"], "allow");
            }
            for suffix in suffixes {
                fs::remove_file(project.state().join(format!("wardpost.db-{suffix}"))).unwrap();
            }
            for step in steps {
                if *step == "call" {
                    assert_eq!(gateway.evaluate(question()).await["reason"], "audit_unavailable");
                } else {
                    let hook = ["hook", "--config", "wardpost.toml", "--agent", AGENT];
                    project.run_with_input(&hook, event.to_string()).await.exits(0);
                }
            }
            gateway.process.signal(Signal::TERM);
            gateway.process.exit().await;

            project.run(&["audit", "verify"]).await.exits(0);
            let hooks = steps.iter().filter(|step| **step == "hook").count();
            assert_eq!(project.audit("call").await.len(), 21 + hooks, "{suffixes:?} {steps:?}");
            assert_eq!(project.serve().await.evaluate(question()).await["verdict"], "allow");
        }
    }
}

#[tokio::test]
async fn nobody_opens_the_store_while_a_deleted_log_is_still_to_be_saved() {
    let mut stage = serving("direct_http").await;
    stage.process().signal(Signal::STOP);
    for name in ["wardpost.db-wal", "wardpost.db-shm"] {
        fs::remove_file(stage.project.state().join(name)).unwrap();
    }
    let refused = stage.project.run(&["approvals", "list"]).await;
    assert!(refused.code != Some(0) && refused.stderr.contains("wardpost.db-wal was deleted"), "{refused:?}");
    stage.process().signal(Signal::CONT);
    assert_eq!(tools(&stage.project, &["--kind", "call"]).await, ["up__echo"]);
}

#[tokio::test]
async fn a_store_that_is_moved_back_or_vacuumed_goes_on() {
    let mut stage = serving("direct_http").await;
    let (state, away) = (stage.project.state(), stage.project.path("away"));
    fs::rename(&state, &away).unwrap();
    assert_refuses(&mut stage, "deleted or moved").await;
    fs::rename(&away, &state).unwrap();
    stage.still_serves().await;

    let upkeep = ["CREATE TABLE padding AS SELECT zeroblob(500000)", "DROP TABLE padding; VACUUM"];
    for sql in upkeep {
        database(&stage.project).execute_batch(&format!("{sql}; PRAGMA wal_checkpoint(TRUNCATE)")).unwrap();
        stage.still_serves().await;
    }
    assert_eq!(readiness(&stage).await, Some(200));
    assert_eq!(stage.project.audit("call").await.len(), 4);
    stage.project.run(&["audit", "verify"]).await.exits(0);
}
