//! Rules, budgets, delegation, cases, `explain`, `replay` and `learn` for people.

use reqwest::Method;
use serde_json::{Value, json};

use super::{GROUPS, Team};
use crate::delegation::{Actor, DELEGATION, agent};
use crate::support::Project;

const RULES: &str = r#"
[[plugins]]
name = "rules"
source = "builtin:rules"
settings.rule = [
  { name = "bots", agents = ["*-bot", "person:u-1"], tools = ["up__deploy"], action = "allow" },
  { name = "deploys", tools = ["up__deploy"], action = "deny" },
  { name = "guests", agents = ["*@guest.example"], action = "deny" },
  { name = "readers", groups = ["readers"], when = "agent == 'person:u-2'", action = "deny" },
  { name = "run", tools = ["up__run"], limit = { calls = 1, per = "run" }, action = "deny" },
  { name = "daily", tools = ["up__daily"], limit = { calls = 1, per = "agent", seconds = 3600 }, action = "deny" },
]
"#;

#[tokio::test]
async fn each_person_has_their_own_budgets_and_no_sub_passes_for_another_id() {
    let team = Team::start(&format!("{}{GROUPS}{RULES}", agent("gone", ""))).await;
    assert!(!team.gateway.process.stderr().contains("never applies"));
    let developer = async |sub| team.token(sub, &["developers"]).await;
    assert_eq!(team.tries(&developer("u-1").await, "up__deploy").await, "allow");
    assert_eq!(team.tries(&developer("ci-bot").await, "up__deploy").await, "rule_denied");
    assert_eq!(team.tries(&developer("a@guest.example").await, "up__echo").await, "rule_denied");
    assert_eq!(team.tries(&developer("u-2").await, "up__echo").await, "allow");
    assert_eq!(team.tries(&team.token("u-2", &["readers"]).await, "up__echo").await, "rule_denied");

    let longest = "x".repeat(255);
    let mut tokens = Vec::new();
    for sub in ["a", "a/b", "a\" gone", &longest] {
        let token = tokens.push_mut(developer(sub).await);
        for tool in ["up__run", "up__daily"] {
            assert_eq!(
                [team.tries(token, tool).await, team.tries(token, tool).await],
                ["allow", "rate_limited"]
            );
        }
    }
    assert!(team.run(&["run", "reset", "a"]).await.contains("\"person:a\" starts a new run"));
    team.reconfigure(&format!("{GROUPS}{RULES}")).await;
    assert_eq!(team.tries(&tokens[0], "up__run").await, "allow");
    assert_eq!(team.tries(&tokens[1], "up__run").await, "rate_limited");
    assert_eq!(team.tries(&tokens[2], "up__daily").await, "rate_limited");
}

#[tokio::test]
async fn a_worker_has_what_the_persons_groups_may_delegate_now() {
    let tables = |theirs: &str| {
        let leads = format!(
            "issuer_groups = [{theirs:?}]\nmay_call = [\"delegate_to\"]\nmay_delegate = [\"up__e*\"]"
        );
        format!("[groups.leads]\n{leads}\n{}{DELEGATION}", agent("worker", "may_call = [\"up__*\"]"))
    };
    let team = Team::start(&tables("Team Leads")).await;
    let worker =
        Actor::new(&team.gateway, &team.token("u-1", &["Team Leads"]).await).hands_to("worker").await;

    assert_eq!(
        [worker.tries("up__echo").await, worker.tries("up__write").await],
        ["allow", "privilege_escalation"]
    );
    let record = team.project.audit("call").await.pop().unwrap();
    assert_eq!((&record["agent"], &record["delegated_by"]), (&json!("worker"), &json!(["person:u-1"])));
    assert_eq!(record["person"]["name"], "Name of u-1");
    let advice = team.run(&["explain", record["id"].as_str().unwrap()]).await;
    assert!(advice.contains("all members of group `leads`"), "{advice}");

    team.run(&["learn", "-o", "learnt.toml"]).await;
    let learnt = std::fs::read_to_string(team.project.path("learnt.toml")).unwrap();
    assert!(
        learnt.contains("may_delegate = [\n  \"up__echo\"") && learnt.contains("\"delegate_to\""),
        "{learnt}"
    );

    team.admin(Method::POST, "/api/agents/u-1/suspend").await;
    assert_eq!(worker.tries("up__echo").await, "agent_suspended");
    team.admin(Method::POST, "/api/agents/u-1/resume").await;
    assert_eq!(worker.tries("up__echo").await, "allow");
    team.reconfigure(&tables("Others")).await;
    assert_eq!(worker.tries("up__echo").await, "privilege_escalation");
}

#[tokio::test]
async fn cases_and_explain_suppose_a_person_in_groups() {
    let project =
        Project::with(&format!("[auth]\nissuer = \"https://login.example.com\"\naudience = \"w\"\n{GROUPS}"));
    let check = async |keys: &str| {
        let case = format!(
            "[[case]]\nname = \"c\"\ntool = \"up__write\"\nexpect = {{ verdict = \"allow\" }}\n{keys}\n"
        );
        project.replace("wardpost.cases.toml", case);
        project.run(&["check"]).await
    };
    for (keys, fault) in [
        ("groups = [\"readers\"]", "got deny (not_granted)"),
        ("groups = [\"reader\"]", "there is no group `reader`"),
        ("groups = [\"readers\"]\nagent = \"assistant\"", "`groups` is for a person"),
    ] {
        let finished = check(keys).await;
        assert!(finished.code != Some(0) && finished.stderr.contains(fault), "{finished:?}");
    }
    check("groups = [\"readers\", \"developers\"]").await.exits(0);

    let explain = async |flags: &[&str]| project.run(&[&["explain", "--json"], flags].concat()).await;
    let denied =
        explain(&["--group", "readers", "--tool", "up__write"]).await.exits(0).json_lines().remove(0);
    assert_eq!((&denied["verdict"], &denied["prospect"]), (&json!("deny"), &json!("allowed")));
    assert_eq!(denied["steps"][0]["changes"][0]["toml"], r#"may_call = ["up__echo", "up__write:write"]"#);
    assert_eq!(
        explain(&["--group", "readers"]).await.exits(0).json_lines()[0]["may_call"][0]["group"],
        "readers"
    );
    assert!(
        explain(&["--agent", "person:u-1"]).await.exits(2).stderr.contains("give their groups with --group")
    );
    assert!(
        explain(&["--agent", "assistant", "--group", "readers"])
            .await
            .exits(2)
            .stderr
            .contains("is for a person")
    );
}

#[tokio::test]
async fn replay_explain_and_learn_read_peoples_records() {
    let team = Team::start(&format!("{}{GROUPS}", agent("idle", "groups = [\"developers\"]"))).await;
    let (one, other) =
        (team.token("u-1", &["developers"]).await, team.token("u-2", &["developers", "readers"]).await);
    for (token, tool) in [(&one, "up__read"), (&one, "up__read"), (&other, "up__read"), (&other, "up__echo")]
    {
        let question = json!({"tool": tool, "arguments": {"path": "/srv/project/notes.txt"}});
        assert_eq!(team.ask(token, question).await["verdict"], "allow");
    }

    let explained = team.run(&["explain", "--agent", "person:u-2", "--tool", "up__read", "--json"]).await;
    let explained: Value = serde_json::from_str(&explained).unwrap();
    assert_eq!(
        (&explained["verdict"], &explained["person"]["name"]),
        (&json!("allow"), &json!("Name of u-2"))
    );

    let narrower = team.issuer.table() + &GROUPS.replace("up__*", "up__none");
    team.project.write("narrower.toml", Project::configuration(&narrower));
    let changes = team.run(&["replay", "--candidate", "narrower.toml"]).await;
    assert!(changes.lines().count() == 3 && !changes.contains("up__echo"), "{changes}");

    let report = team.run(&["learn", "-o", "learnt.toml"]).await;
    assert!(report.contains("The people of group `developers` get 2 grants and 1 new rule."), "{report}");
    let learnt = std::fs::read_to_string(team.project.path("learnt.toml")).unwrap();
    assert!(
        std::fs::read_to_string(team.project.path("learnt.cases.toml"))
            .unwrap()
            .contains("groups = [\"readers\"]")
    );
    team.project.replace("wardpost.toml", learnt);
    team.gateway.reaches_generation(2).await;
    assert_eq!(
        [team.tries(&one, "up__echo").await, team.tries(&one, "up__write").await],
        ["allow", "not_granted"]
    );
    assert_eq!(team.tries(&team.token("u-3", &["readers"]).await, "up__echo").await, "allow");
    let elsewhere = team.ask(&one, json!({"tool": "up__read", "arguments": {"path": "/etc/hosts"}})).await;
    assert_eq!(elsewhere["plugin"], "learnt");
}

#[tokio::test]
async fn a_dlp_exception_for_agents_exempts_no_person() {
    let dlp = "[[plugins]]\nname = \"dlp\"\nsource = \"builtin:dlp\"\n\
               settings.exception = [{ agents = [\"*-bot\", \"person:u-1\"], tools = [\"up__echo\"] }]\n";
    let team = Team::start(&format!("{GROUPS}{dlp}")).await;
    let secret = ["ghp", "_R7kq2Zx9Lm4Tn8Vb1Wc6Yd3Hf5Jg0Ps2Ua9E"].concat();
    let question = json!({"tool": "up__echo", "arguments": {"text": secret}});
    for (sub, verdict) in [("u-1", "allow"), ("ci-bot", "deny")] {
        assert_eq!(
            team.ask(&team.token(sub, &["readers"]).await, question.clone()).await["verdict"],
            verdict
        );
    }
}
