//! An approval is for one call and the holds that a person was shown, and only live judgements ask for one.

use serde_json::{Value, json};

use super::{approve, held, holding, mail, pending};
use crate::delegation::{Actor, DELEGATION, agents};
use crate::support::{AGENT_KEY, Fixture, OTHER_KEY, Project, Route, rule};

#[tokio::test]
async fn arguments_count_by_value_with_numbers_verbatim() {
    let project = Project::with(&holding("*", 0));
    let gateway = project.serve().await;
    let ask = async |key: &str, start: &str, arguments: &str| -> Value {
        let question = format!(r#"{{{start}, "arguments": {arguments}}}"#);
        (*gateway.answer(gateway.post("/v1/evaluate", question).bearer_auth(key)).await).clone()
    };
    let pay = r#""tool": "bank__pay""#;
    let arguments = r#"{"to":"é","sum":9007199254740993,"more":{"a":[1,2],"b":"\ud800"}}"#;
    approve(&project, &held(&ask(AGENT_KEY, pay, arguments).await)).await;

    for (old, new) in [
        ("993", "992"),
        ("[1,", "[1.0,"),
        ("1,2", "2,1"),
        ("1,2", "12"),
        ("é", "e"),
        ("d800", "d801"),
        ("to", "To"),
    ] {
        held(&ask(AGENT_KEY, pay, &arguments.replace(old, new)).await);
    }
    held(&ask(OTHER_KEY, pay, arguments).await);
    for other in
        [r#""tool": "bank__take""#, r#""tool": "shop__pay""#, r#""tool": "bank__pay", "operation": "delete""#]
    {
        held(&ask(AGENT_KEY, other, arguments).await);
    }
    let respelled =
        r#"{ "more": {"b": "\ud800", "a": [1, 2]}, "sum": 9007199254740993, "\u0074o": "\u00e9" }"#;
    assert_eq!(ask(AGENT_KEY, pay, respelled).await["verdict"], "allow");
}

#[tokio::test]
async fn an_approval_is_for_one_chain_and_one_run() {
    let project = Project::with(&(agents(&["boss", "worker"]) + DELEGATION + &holding("mail__*", 0)));
    let gateway = project.serve().await;
    let boss = Actor::new(&gateway, "boss");
    let (worker, in_another_chain) = (boss.hands_to("worker").await, boss.hands_to("worker").await);
    let question = json!({"tool": "mail__send", "arguments": {}});
    for actor in [&worker, &boss] {
        approve(&project, &held(&actor.post("/v1/evaluate", question.clone()).await)).await;
    }

    assert_eq!(in_another_chain.tries("mail__send").await, "approval_pending");
    assert_eq!(pending(&project).await[0]["delegated_by"], json!(["boss"]));
    assert_eq!(Actor::new(&gateway, "worker").tries("mail__send").await, "approval_pending");
    assert_eq!(worker.tries("mail__send").await, "allow");
    project.run(&["run", "reset", "boss"]).await.exits(0);
    assert_eq!(boss.tries("mail__send").await, "approval_pending");
}

#[tokio::test]
async fn a_held_delegation_gets_its_token_once_approved() {
    let project = Project::with(&(agents(&["boss", "worker"]) + DELEGATION + &holding("delegate_to", 3600)));
    let gateway = project.serve().await;
    let boss = Actor::new(&gateway, "boss");
    let hold = boss.proposes("worker").await;
    assert!(hold["chain_token"].is_null());
    approve(&project, &held(&hold)).await;
    assert!(boss.proposes("worker").await["chain_token"].is_string());
    held(&boss.proposes("worker").await);
}

#[tokio::test]
async fn a_held_resource_is_read_once_approved_whatever_its_meta() {
    let stage = Fixture::open(Route::named("wrap"), &holding("up__resources/read", 0)).await;
    let params = |token: u32| json!({"uri": "note://1", "_meta": {"progressToken": token}});
    let answer = stage.client.request("resources/read", params(1)).await;
    approve(&stage.project, &held(&answer["error"]["data"]["wardpost/decision"])).await;
    let read = stage.client.begin("resources/read", params(2)).await;
    stage.upstream.receives("resources/read").await.reply(json!({"contents": []}));
    assert_eq!(stage.client.answer_to(read).await["result"]["contents"], json!([]));
}

#[tokio::test]
async fn an_approval_waives_all_that_was_shown_and_nothing_else() {
    let with_second = |name: &str, action: &str| {
        holding("*", 0) + &rule(name, "*", action).replace("name = \"rules\"", "name = \"second\"")
    };
    let rules = |holds: &Value| -> Vec<String> {
        holds.as_array().unwrap().iter().map(|hold| format!("{} {}", hold["plugin"], hold["rule"])).collect()
    };
    let project = Project::with(&with_second("look", "hold"));
    let gateway = project.serve().await;
    let request = held(&mail(&gateway, "ops").await);
    assert_eq!(rules(&pending(&project).await[0]["holds"]), [r#""rules" "ask""#, r#""second" "look""#]);
    approve(&project, &request).await;

    project.configure(&with_second("look", "deny"));
    gateway.reaches_generation(2).await;
    assert_eq!(mail(&gateway, "ops").await["reason"], "rule_denied");
    project.configure(&with_second("look-again", "hold"));
    gateway.reaches_generation(3).await;
    let again = held(&mail(&gateway, "ops").await);
    assert_ne!(again, request);

    approve(&project, &again).await;
    let allowed = mail(&gateway, "ops").await;
    assert_eq!([&allowed["verdict"], &allowed["detail"]["approval_id"]], ["allow", &again]);
    assert_eq!(rules(&allowed["detail"]["waived"]), [r#""rules" "ask""#, r#""second" "look-again""#]);
}

#[tokio::test]
async fn shadow_plugins_cases_and_replay_ask_nobody() {
    let project = Project::with(&rule("ask", "*", "hold").replace("source =", "mode = \"shadow\"\nsource ="));
    assert_eq!(mail(&project.serve().await, "ops").await["verdict"], "allow");

    project.write("strict.toml", Project::configuration(&holding("*", 0)));
    project.write(
        "strict.cases.toml",
        "[[case]]\nname = \"mail\"\nagent = \"assistant\"\ntool = \"mail__send\"\n\
         expect = { verdict = \"hold\", plugin = \"rules\", rule = \"ask\" }\n",
    );
    project.run(&["check", "--config", "strict.toml"]).await.exits(0);
    let changes = project.run(&["replay", "--candidate", "strict.toml", "--json"]).await.json_lines();
    assert_eq!(changes[0]["candidate"]["verdict"], "hold");
    assert_eq!(pending(&project).await.len(), 0);
}

#[tokio::test]
async fn replay_knows_what_a_person_waived() {
    let project = Project::with(&holding("*", 0));
    let gateway = project.serve().await;
    approve(&project, &held(&mail(&gateway, "ops").await)).await;
    let allowed = mail(&gateway, "ops").await;

    project.write("renamed.toml", Project::configuration(&rule("other", "*", "hold")));
    for (candidate, changed) in [("wardpost.toml", json!([])), ("renamed.toml", json!([allowed["id"]]))] {
        let changes = project.run(&["replay", "--candidate", candidate, "--json"]).await.json_lines();
        assert_eq!(Value::from_iter(changes.iter().map(|change| change["call_id"].clone())), changed);
    }
}
