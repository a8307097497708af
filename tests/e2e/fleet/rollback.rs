//! A rollback among machines that each have their own file, and across an outage of the store.

use serde_json::Value;

use super::servers::{Postgres, are_installed};
use super::{MASTER_KEY, SHARED};
use crate::rollback::keys::{agent, verdict};
use crate::rollback::serving;
use crate::support::{AGENT_KEY, Gateway, Project, rule, with_timeout};

/// One path that is another file for each process, as it is on different machines.
const PATH: &str = "/proc/self/cwd/wardpost.toml";

/// Each machine is a folder of the project.
struct Machines {
    project: Project,
    postgres: Postgres,
}

impl Machines {
    /// Also starts `a` and `b`, both on `v1`.
    async fn start() -> Option<(Self, Gateway, Gateway)> {
        let postgres = are_installed().then(Postgres::new)?.await;
        let project = Project::new()
            .with_variable("STORE", &postgres.url())
            .with_variable("WARDPOST_MASTER_KEY", MASTER_KEY);
        let machines = Self { project, postgres };
        machines.ship("a", "v1");
        machines.ship("b", "v1");
        let (a, b) = (machines.serve("a").await, machines.serve("b").await);
        Some((machines, a, b))
    }

    fn ship(&self, machine: &str, version: &str) {
        self.ship_with(machine, version, "first-key", "");
    }

    /// `key` is that of the agent `worker`.
    fn ship_with(&self, machine: &str, version: &str, key: &str, comment: &str) {
        std::fs::create_dir_all(self.project.path(machine)).unwrap();
        let agents = agent("assistant", AGENT_KEY, "*") + &agent("worker", key, "*");
        let text =
            Project::configuration(&format!("{SHARED}{agents}{}{comment}", rule(version, "mail__*", "deny")));
        self.project.replace(&format!("{machine}/wardpost.toml"), text);
    }

    /// Ships `version`, and waits until the machine's gateway has made a generation of it.
    async fn deploy(&self, machine: &str, gateway: &Gateway, version: &str) {
        self.ship(machine, version);
        switches_to(gateway, version).await;
    }

    async fn serve(&self, machine: &str) -> Gateway {
        let mut command = self.project.command(&["serve", "--listen", "127.0.0.1:0", "--config", PATH]);
        Gateway::start(command.current_dir(self.project.path(machine))).await
    }

    async fn roll_back(&self, machine: &str) {
        let mut command = self.project.command(&["rollback", "--config", PATH]);
        let output =
            with_timeout("rollback", command.current_dir(self.project.path(machine)).output()).await.unwrap();
        assert!(output.status.success(), "{output:?}");
    }

    /// Has the gateway look at its files, and returns what it serves then.
    async fn after_a_look(gateway: &Gateway) -> String {
        gateway.process.signal(rustix::process::Signal::HUP);
        gateway.process.says("is live").await;
        serving(gateway).await
    }
}

async fn switches_to(gateway: &Gateway, version: &str) {
    gateway.process.says("is live").await;
    assert_eq!(serving(gateway).await, version);
}

#[tokio::test]
async fn a_change_on_one_machine_does_not_end_it_on_another() {
    let Some((machines, a, b)) = Machines::start().await else { return };
    machines.deploy("a", &a, "v2").await;
    machines.deploy("b", &b, "v2").await;
    machines.roll_back("a").await;
    tokio::join!(switches_to(&a, "v1"), switches_to(&b, "v1"));

    machines.deploy("a", &a, "v3").await;
    machines.ship("new", "v2");
    assert_eq!(Machines::after_a_look(&b).await, "v1");
    assert_eq!(serving(&machines.serve("new").await).await, "v1", "a new machine with the withdrawn files");

    machines.deploy("a", &a, "v2").await;
    assert_eq!(Machines::after_a_look(&b).await, "v1");
    assert_eq!(serving(&machines.serve("b").await).await, "v1", "after a restart");
    machines.deploy("b", &b, "v3").await;
}

#[tokio::test]
async fn a_restart_of_a_machine_that_lags_does_not_change_the_target() {
    for ordered_on in ["a", "b"] {
        let Some((machines, a, b)) = Machines::start().await else { return };
        machines.deploy("a", &a, "v2").await;
        drop(b);
        let b = machines.serve("b").await;

        machines.roll_back(ordered_on).await;

        switches_to(&a, "v1").await;
        assert_eq!(Machines::after_a_look(&b).await, "v1");
        machines.ship("b", "v2");
        assert_eq!(Machines::after_a_look(&b).await, "v1", "the withdrawn files arrived late");
    }
}

#[tokio::test]
async fn machines_that_catch_up_add_nothing_to_the_history_and_all_go_to_the_target() {
    let Some((machines, a, b)) = Machines::start().await else { return };
    for version in ["v2", "v3", "v4"] {
        machines.deploy("a", &a, version).await;
    }
    machines.deploy("b", &b, "v2").await;

    machines.roll_back("b").await;
    tokio::join!(switches_to(&a, "v3"), switches_to(&b, "v3"));

    machines.ship("b", "v4");
    assert_eq!(Machines::after_a_look(&b).await, "v3", "the withdrawn files arrived late");
}

#[tokio::test]
async fn changes_saved_while_the_store_was_down_are_recorded_and_can_be_returned_to() {
    let Some((mut machines, a, _b)) = Machines::start().await else { return };
    machines.postgres.stop().await;
    for (generation, version) in [(2, "v2"), (3, "v3")] {
        machines.ship("a", version);
        a.reaches_generation(generation).await;
    }

    machines.postgres.start().await;
    machines.roll_back("a").await;

    switches_to(&a, "v2").await;
    let listed = machines.project.run(&["audit", "list", "--json", "--config", "a/wardpost.toml"]).await;
    let records = listed.exits(0).json_lines();
    let own = records.iter().filter(|record| record["kind"] == "reload" && record["rollback"] != true);
    assert_eq!(Vec::from_iter(own.map(|record| &record["generation"])), [2, 3]);
}

async fn has_only_key(gateway: &Gateway, key: &str) {
    assert_eq!(verdict(gateway, "first-key", "web__get").await, Value::Null);
    assert_eq!(verdict(gateway, key, "web__get").await, "allow");
}

#[tokio::test]
async fn withdrawn_files_with_another_key_are_withdrawn_too_until_they_are_accepted_again() {
    let Some((machines, a, b)) = Machines::start().await else { return };
    machines.deploy("a", &a, "v2").await;
    machines.roll_back("a").await;
    switches_to(&a, "v1").await;

    // The first leaves `b` with the target's policy, and must not end the rollback there.
    for (machine, gateway, version, key) in
        [("b", &b, "v1", "second"), ("b", &b, "v2", "third"), ("a", &a, "v2", "third")]
    {
        machines.ship_with(machine, version, key, "");
        switches_to(gateway, "v1").await;
        has_only_key(gateway, key).await;
    }
    machines.ship_with("new", "v2", "fourth", "");
    assert_eq!(serving(&machines.serve("new").await).await, "v1");

    machines.ship_with("b", "v2", "third", "# Wanted after all.\n");
    switches_to(&b, "v2").await;
    machines.ship_with("newer", "v2", "fifth", "# Wanted after all.\n");
    assert_eq!(serving(&machines.serve("newer").await).await, "v2");
}

#[tokio::test]
async fn a_key_is_replaced_during_a_rollback_while_the_store_is_down() {
    let Some((mut machines, a, b)) = Machines::start().await else { return };
    machines.deploy("a", &a, "v2").await;
    machines.roll_back("a").await;
    switches_to(&a, "v1").await;
    // The second look begins only after all that the first one led to.
    for _ in 0..2 {
        assert_eq!(Machines::after_a_look(&b).await, "v1");
    }
    machines.postgres.stop().await;

    for (machine, gateway, generation) in [("a", &a, 4), ("b", &b, 2)] {
        machines.ship_with(machine, "v2", "second", "");
        gateway.reaches_generation(generation).await;
    }

    machines.postgres.start().await;
    for gateway in [&a, &b] {
        has_only_key(gateway, "second").await;
        assert_eq!(serving(gateway).await, "v1");
    }
}
