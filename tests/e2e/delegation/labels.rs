//! Labels follow a run across agents, processes, reloads and restarts.

use serde_json::json;

use super::{Actor, DELEGATION, agent, agents};
use crate::support::{Era, Project, Transport, Upstream, rule};

fn no_leak(agents: &str) -> String {
    format!(
        "{agents}[upstreams.web]\nlabels = {{ \"*\" = [\"untrusted\"] }}\n[upstreams.crm]\nlabels = {{ \"*\" = [\"private\"] }}\n\
         {DELEGATION}{}labels = [\"untrusted\", \"private\"]\n",
        rule("no-leak", "mail__*", "deny")
    )
}

#[tokio::test]
async fn labels_reach_workers_and_come_back_from_them() {
    let project = Project::with(&no_leak(&agents(&["boss", "reader", "sender"])));
    let gateway = project.serve().await;
    let boss = Actor::new(&gateway, "boss");
    let (reader, sender) = (boss.hands_to("reader").await, boss.hands_to("sender").await);

    assert_eq!([boss.tries("web__get").await, sender.tries("mail__send").await], ["allow", "allow"]);
    assert_eq!(reader.tries("crm__find").await, "allow");

    assert_eq!(
        [sender.tries("mail__send").await, boss.tries("mail__send").await],
        ["rule_denied", "rule_denied"]
    );
    assert_eq!(Actor::new(&gateway, "sender").tries("mail__send").await, "allow", "its own run is clean");
}

#[tokio::test]
async fn labels_span_wrap_processes_and_outlast_them_until_a_reset() {
    let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
    let project = Project::with(&no_leak(&agents(&["local"])));
    let wrap = async |name| {
        project.wrap(&["--config", "wardpost.toml", "--name", name], &upstream.command(), Era::Older).await
    };
    let (mail, client) = wrap("mail").await;
    let send = async || client.call("echo", json!({"text": "sent"})).await;

    for name in ["web", "crm"] {
        assert_eq!(send().await.text(), "sent");
        let (_process, reader) = wrap(name).await;
        assert_eq!(reader.call("echo", json!({"text": "read"})).await.text(), "read");
    }
    assert_eq!(send().await.refusal()["rule"], "no-leak");
    project.configure(&(no_leak(&agents(&["local"])) + "# changed"));
    mail.says("generation 2 is live").await;
    assert_eq!(send().await.refusal()["rule"], "no-leak");
    let (_restarted, later) = wrap("mail").await;
    assert_eq!(later.call("echo", json!({})).await.refusal()["rule"], "no-leak");

    assert!(project.run(&["run", "reset", "locl"]).await.exits(2).stderr.contains("did you mean `local`"));
    project.run(&["run", "reset", "local"]).await.exits(0);
    assert_eq!(send().await.text(), "sent");
}

#[tokio::test]
async fn named_runs_are_apart_and_private_to_an_agent_that_may_name_them() {
    let namer = |id| agent(id, "may_call = [\"*\"]\nnames_runs = true");
    let project = Project::with(&no_leak(&(namer("one") + &namer("two") + &agents(&["plain"]))));
    let gateway = project.serve().await;
    let in_run = |id, run| Actor { run: Some(run), ..Actor::new(&gateway, id) };
    for tool in ["web__get", "crm__find"] {
        assert_eq!(in_run("one", "ticket-1").tries(tool).await, "allow");
    }

    assert_eq!(in_run("one", "ticket-1").tries("mail__send").await, "rule_denied");
    assert_eq!(in_run("one", "ticket-2").tries("mail__send").await, "allow");
    assert_eq!(in_run("two", "ticket-1").tries("mail__send").await, "allow");
    assert_eq!(in_run("plain", "fresh").tries("mail__send").await, "not_granted");
    let worker = Actor { run: Some("fresh"), ..in_run("one", "ticket-1").hands_to("two").await };
    assert_eq!(worker.tries("mail__send").await, "rule_denied", "the token's run wins over a name");

    project.run(&["run", "reset", "one"]).await.exits(0);
    assert_eq!(in_run("one", "ticket-1").tries("mail__send").await, "allow");
}

#[tokio::test]
async fn what_a_worker_reads_after_a_reset_marks_its_delegators_next_run() {
    let project = Project::with(&no_leak(&agents(&["boss", "reader"])));
    let gateway = project.serve().await;
    let boss = Actor::new(&gateway, "boss");
    assert_eq!(boss.tries("web__get").await, "allow");
    let reader = boss.hands_to("reader").await;

    project.run(&["run", "reset", "boss"]).await.exits(0);
    assert_eq!([reader.tries("web__get").await, reader.tries("crm__find").await], ["allow", "allow"]);

    assert_eq!(boss.tries("mail__send").await, "rule_denied");
}

#[tokio::test]
async fn a_call_whose_labels_do_not_fit_in_its_run_is_denied_and_recorded() {
    // Any two of these fit in a run, and no three.
    let table = |name| {
        let labels = Vec::from_iter((0..100).map(|number| format!("{name}{number}")));
        format!("[upstreams.{name}]\nlabels = {{ \"*\" = {labels:?} }}\n")
    };
    let names = ["a", "b", "c", "d", "e", "f"];
    let project = Project::with(&(agents(&["reader"]) + &names.map(table).concat()));
    let gateway = project.serve().await;
    let (reader, tools) = (Actor::new(&gateway, "reader"), names.map(|name| format!("{name}__get")));
    assert_eq!(reader.tries("plain__get").await, "allow");

    // Together, some find the run full only when they are committed. In turn, they find it full when they are judged.
    let together = futures_util::future::join_all(tools.iter().map(|tool| reader.tries(tool))).await;
    for (tool, outcome) in tools.iter().zip(&together) {
        assert_eq!(&reader.tries(tool).await, outcome);
    }
    let count = |outcome| together.iter().filter(|it| *it == outcome).count();
    assert_eq!((count("allow"), count("too_large")), (2, 4));
    let records = project.audit("call").await;
    let denials = Vec::from_iter(records.iter().filter(|record| record["verdict"] == "deny"));
    assert_eq!(denials.len(), 8);
    for denial in denials {
        assert!(denial["message"].as_str().unwrap().contains("more than 256 labels"), "{denial}");
        assert!(denial["labels_added"].is_null(), "{denial}");
    }

    project.run(&["run", "reset", "reader"]).await.exits(0);
    let denied = together.iter().position(|outcome| outcome == "too_large").unwrap();
    assert_eq!(reader.tries(&tools[denied]).await, "allow");
}
