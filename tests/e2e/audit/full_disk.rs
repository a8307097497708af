//! `audit prune` on a file system that really is full: a small tmpfs in a mount namespace of the test's own.

use std::fs::{self, File};
use std::io::{self, Write};

use jiff::Timestamp;
use rustix::process::Signal;
use serde_json::json;
use tokio::process::Command;

use crate::support::{Finished, Gateway, Process, Project, with_timeout};

/// A project whose state folder is a tmpfs, for the commands that it runs.
struct SmallDisk {
    project: Project,
    /// Keeps the namespace.
    holder: Process,
}

impl SmallDisk {
    /// None where this user may not make namespaces.
    async fn new(size: &str) -> Option<Self> {
        let unshare = || {
            let mut command = Command::new("unshare");
            command.args(["--map-root-user", "--mount"]);
            command
        };
        if !unshare().arg("true").output().await.is_ok_and(|output| output.status.success()) {
            let why = "it needs `unshare` and user namespaces";
            assert!(std::env::var_os("WARDPOST_TEST_NO_SKIP").is_none(), "{why}");
            // Unlike `eprintln!`, this is shown for a test that passes.
            writeln!(io::stderr().lock(), "skipped {}: {why}", std::thread::current().name().unwrap())
                .unwrap();
            return None;
        }
        let project = Project::with("");
        fs::create_dir_all(project.state()).unwrap();
        let script = r#"mount -t tmpfs -o "size=$0" none "$1" && echo mounted >&2 && exec cat"#;
        let holder = Process::spawn(unshare().args(["sh", "-c", script, size]).arg(project.state()));
        holder.says("mounted").await;
        Some(Self { project, holder })
    }

    fn command(&self, arguments: &[&str]) -> Command {
        let (inner, mut command) = (self.project.command(arguments), Command::new("nsenter"));
        command
            .args([
                format!("--target={}", self.holder.id()),
                format!("--wd={}", self.project.folder().display()),
            ])
            .args(["--user", "--mount", "--preserve-credentials"])
            .arg(inner.as_std().get_program())
            .args(arguments)
            .envs(inner.as_std().get_envs().filter_map(|(name, value)| Some((name, value?))));
        command
    }

    async fn run(&self, arguments: &[&str]) -> Finished {
        let output = with_timeout(arguments[0], self.command(arguments).output()).await.unwrap();
        let text = |bytes| String::from_utf8(bytes).unwrap();
        Finished { code: output.status.code(), stdout: text(output.stdout), stderr: text(output.stderr) }
    }

    async fn serve(&self) -> Gateway {
        Gateway::start(&mut self.command(&["serve", "--listen", "127.0.0.1:0"])).await
    }

    /// Where a file in the state folder is, from outside the namespace.
    fn path(&self, name: &str) -> String {
        format!("/proc/{}/root{}/{name}", self.holder.id(), self.project.state().display())
    }

    /// Takes every byte that is left, as another program would.
    fn fill(&self) {
        let mut filler = File::options().append(true).create(true).open(self.path("filler")).unwrap();
        assert_eq!(io::copy(&mut io::repeat(1), &mut filler).unwrap_err().kind(), io::ErrorKind::StorageFull);
    }

    /// Prunes, and checks that exactly `records` went and that the rest verifies.
    async fn prune(&self, before: Timestamp, records: usize) {
        let said = self.run(&["audit", "prune", "--before", &before.to_string()]).await.exits(0);
        assert!(
            said.stdout.starts_with(&format!("pruned {records} records")) && said.stderr.is_empty(),
            "{said:?}"
        );
        self.run(&["audit", "verify"]).await.exits(0);
        assert!(
            self.run(&["audit", "list", "--kind", "admin"]).await.exits(0).stdout.contains("audit prune")
        );
    }
}

/// Makes up to `most` calls of 2 KB, and says how many were allowed before the first that could not be recorded.
async fn calls(gateway: &Gateway, most: usize) -> usize {
    for allowed in 0..most {
        let decision =
            gateway.evaluate(json!({"tool": "a__b", "arguments": {"text": "x".repeat(2000)}})).await;
        if decision["verdict"] != "allow" {
            assert_eq!(decision["reason"], "audit_unavailable");
            return allowed;
        }
    }
    most
}

async fn readiness(gateway: &Gateway) -> Option<u16> {
    gateway.answer(gateway.request(reqwest::Method::GET, "/readyz")).await.status
}

#[tokio::test]
async fn a_gateway_that_filled_the_disk_serves_again_after_each_prune() {
    let Some(disk) = SmallDisk::new("2m").await else { return };
    let gateway = disk.serve().await;
    for earlier_prunes in [0, 1] {
        let allowed = calls(&gateway, 2000).await;
        assert!((2..2000).contains(&allowed), "{allowed}");
        assert_eq!(readiness(&gateway).await, Some(503));
        disk.prune(Timestamp::now(), allowed + earlier_prunes).await;
        assert_eq!(readiness(&gateway).await, Some(200));
    }
}

#[tokio::test]
async fn pruning_a_part_is_enough_when_another_program_filled_the_disk() {
    let Some(disk) = SmallDisk::new("24m").await else { return };
    let gateway = disk.serve().await;
    assert_eq!(calls(&gateway, 300).await, 300);
    let moment = Timestamp::now();
    assert_eq!(calls(&gateway, 100).await, 100);
    disk.fill();
    assert!(calls(&gateway, 100).await < 100);

    disk.prune(moment, 300).await;
    assert_eq!(calls(&gateway, 300).await, 300);
}

#[tokio::test]
async fn a_gateway_that_was_stopped_starts_again_after_a_prune() {
    for signal in [Signal::TERM, Signal::KILL] {
        let Some(disk) = SmallDisk::new("24m").await else { return };
        let mut gateway = disk.serve().await;
        assert_eq!(calls(&gateway, 200).await, 200);
        let moment = Timestamp::now();
        assert_eq!(calls(&gateway, 200).await, 200);
        gateway.process.signal(signal);
        gateway.process.exit().await;
        if signal == Signal::TERM {
            // The last process to close the store removes the write-ahead log, whose room pruning could have used.
            disk.run(&["audit", "verify"]).await.exits(0);
        }
        disk.fill();

        disk.prune(moment, 200).await;
        assert_eq!(calls(&disk.serve().await, 100).await, 100);
    }
}

#[tokio::test]
async fn a_store_with_no_reserve_says_how_much_room_pruning_needs() {
    let Some(disk) = SmallDisk::new("24m").await else { return };
    let mut gateway = disk.serve().await;
    assert_eq!(calls(&gateway, 200).await, 200);
    gateway.process.signal(Signal::KILL);
    gateway.process.exit().await;
    fs::remove_file(disk.path("wardpost.reserve")).unwrap();
    disk.fill();

    let said = disk.run(&["audit", "prune", "--before", "0s"]).await.stderr;
    let advice = said.split_once("; free ").and_then(|(_, rest)| rest.split_once(" KiB"));
    let kibibytes: u64 = advice.unwrap_or_else(|| panic!("{said}")).0.parse().unwrap();
    let filler = File::options().write(true).open(disk.path("filler")).unwrap();
    filler.set_len(filler.metadata().unwrap().len() - kibibytes * 1024).unwrap();
    disk.prune(Timestamp::now(), 200).await;
}
