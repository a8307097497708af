//! A plugin built for WASI loads, and reaches nothing through it.

use std::fs;
use std::io::ErrorKind;
use std::net::TcpListener;

use serde_json::{Value, json};
use tokio::io::AsyncReadExt;

use super::faulty_plugin::{assert_failure, question, report, still_judges, table, with_wasi};
use crate::support::{Gateway, Project};

async fn serve() -> Option<(Project, Gateway)> {
    let project = Project::with(&table(""));
    project.write("faulty-plugin.wasm", with_wasi()?);
    let gateway = project.serve().await;
    Some((project, gateway))
}

fn aimed(behaviour: &str, target: &str) -> Value {
    json!({"tool": format!("up__{behaviour}"), "arguments": {"target": target}})
}

#[tokio::test]
async fn it_sees_no_environment() {
    let Some((_project, gateway)) = serve().await else { return };
    assert_eq!(report(&gateway, question("environment")).await, "[]");
}

#[tokio::test]
async fn it_can_neither_read_nor_write_a_file() {
    let Some((project, gateway)) = serve().await else { return };
    let path = project.write("notes.txt", "private");

    for target in [path.to_str().unwrap(), "notes.txt"] {
        for behaviour in ["read", "write"] {
            assert_eq!(report(&gateway, aimed(behaviour, target)).await, "failed: NotFound");
        }
    }

    assert_eq!(fs::read_to_string(path).unwrap(), "private");
}

#[tokio::test]
async fn it_cannot_connect_to_a_socket() {
    let Some((_project, gateway)) = serve().await else { return };
    let listener = TcpListener::bind("127.0.0.1:0").unwrap();
    listener.set_nonblocking(true).unwrap();

    let outcome = report(&gateway, aimed("connect", &listener.local_addr().unwrap().to_string())).await;

    assert_eq!(outcome, "failed: PermissionDenied");
    assert_eq!(listener.accept().unwrap_err().kind(), ErrorKind::WouldBlock);
}

#[tokio::test]
async fn its_sleep_is_cut_short() {
    let Some((_project, gateway)) = serve().await else { return };
    assert_failure(&gateway.evaluate(question("sleep")).await, "time limit of 250 ms (timeout_ms)");
    still_judges(&gateway).await;
}

#[tokio::test]
async fn what_it_prints_goes_nowhere() {
    let Some((_project, mut gateway)) = serve().await else { return };

    assert_eq!(report(&gateway, question("print")).await, "done");

    // This line follows whatever the first call left on stderr.
    gateway.evaluate(question("panic")).await;
    gateway.process.says("it panicked").await;
    assert!(!gateway.process.stderr().contains("printed"));
    gateway.process.child.kill().await.unwrap();
    let mut stdout = String::new();
    gateway.process.child.stdout.take().unwrap().read_to_string(&mut stdout).await.unwrap();
    assert_eq!(stdout, "");
}
