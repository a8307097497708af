//! Every way in which editors and platforms change a file leads to one reload, and no call is lost to it.

use std::fs;
use std::os::unix::fs::symlink;
use std::sync::atomic::{AtomicBool, Ordering};

use futures_util::future::join_all;
use serde_json::json;

use crate::support::{GUARD, Gateway, INJECTION, Project, QUARANTINED, rule};

fn policy(name: &str) -> String {
    Project::configuration(&rule(name, "mail__*", "deny"))
}

async fn comes_to_serve(gateway: &Gateway, generation: u64, name: &str) {
    gateway.reaches_generation(generation).await;
    let decision = gateway.evaluate(json!({"tool": "mail__send", "arguments": {}})).await;
    assert_eq!((&decision["rule"], &decision["generation"]), (&json!(name), &json!(generation)));
}

#[tokio::test]
async fn writing_renaming_and_deleting_then_creating_each_reload() {
    let project = Project::with(&rule("first", "mail__*", "deny"));
    let gateway = project.serve().await;

    project.write("wardpost.toml", policy("written"));
    comes_to_serve(&gateway, 2, "written").await;
    project.replace("wardpost.toml", policy("renamed"));
    comes_to_serve(&gateway, 3, "renamed").await;

    fs::remove_file(project.path("wardpost.toml")).unwrap();
    gateway.process.says("cannot read the configuration").await;
    assert_eq!(gateway.evaluate(json!({"tool": "mail__send", "arguments": {}})).await["rule"], "renamed");
    project.write("wardpost.toml", policy("created"));
    comes_to_serve(&gateway, 4, "created").await;
}

/// This is how Kubernetes updates a mounted ConfigMap.
#[tokio::test]
async fn each_swap_of_a_data_link_reloads() {
    let project = Project::new();
    let publish = |version: u64| {
        project.write(&format!("..{version}/wardpost.toml"), policy(&format!("version-{version}")));
        symlink(format!("..{version}"), project.path("..data_tmp")).unwrap();
        fs::rename(project.path("..data_tmp"), project.path("..data")).unwrap();
        let _ = fs::remove_dir_all(project.path(&format!("..{}", version - 1)));
    };
    publish(1);
    let _ = fs::remove_file(project.path("wardpost.toml"));
    symlink("..data/wardpost.toml", project.path("wardpost.toml")).unwrap();
    let gateway = project.serve().await;

    for version in 2..=5 {
        publish(version);
        comes_to_serve(&gateway, version, &format!("version-{version}")).await;
    }
}

#[tokio::test]
async fn editors_files_and_unchanged_saves_make_no_generation() {
    let project = Project::with(&rule("first", "mail__*", "deny"));
    let gateway = project.serve().await;

    for name in [".wardpost.toml.swp", "wardpost.toml~", "#wardpost.toml#", "4913", "wardpost.toml.tmp"] {
        project.write(name, "not a configuration");
    }
    project.replace("wardpost.toml", policy("first"));
    gateway.process.signal(rustix::process::Signal::HUP);
    comes_to_serve(&gateway, 1, "first").await;

    project.replace("wardpost.toml", policy("second"));
    comes_to_serve(&gateway, 2, "second").await;
    assert_eq!(project.audit("reload").await.len(), 1);
}

/// Memory under swapping is measured by `just bench swap`.
#[tokio::test]
async fn under_load_each_answer_is_wholly_that_of_the_generation_that_it_names() {
    let project = Project::with(GUARD);
    let gateway = project.serve().await;
    let done = AtomicBool::new(false);
    let ask = async || {
        let decision = gateway.evaluate(json!({"tool": "web__get", "result": INJECTION})).await;
        let has_guard = decision["generation"].as_u64().unwrap() % 2 == 1;
        assert_eq!(decision["result"], if has_guard { QUARANTINED } else { INJECTION }, "{decision}");
    };
    let traffic = join_all((0..8).map(async |_| {
        while !done.load(Ordering::Relaxed) {
            ask().await;
        }
    }));
    let swaps = async {
        for generation in 2..=11 {
            project.configure(&if generation % 2 == 1 {
                GUARD.to_owned()
            } else {
                rule("idle", "none", "deny")
            });
            gateway.reaches_generation(generation).await;
            ask().await;
        }
        done.store(true, Ordering::Relaxed);
    };
    tokio::join!(traffic, swaps);
}
