//! How records, requests and the admin API name people, and suspending one.

use reqwest::Method;
use serde_json::json;

use super::{GROUPS, Team};
use crate::support::{AGENT_KEY, rule};

#[tokio::test]
async fn records_and_requests_name_the_person() {
    let team = Team::start(&format!("{GROUPS}{}", rule("ask", "up__send", "hold"))).await;
    let token = team
        .issuer
        .token(json!({"sub": "idp|7", "email": "=me@example.com", "groups": ["developers"]}))
        .await;
    assert_eq!(team.tries(&token, "up__send").await, "approval_pending");
    assert_eq!(team.tries(AGENT_KEY, "up__echo").await, "allow");

    for filter in [["--agent", "person:idp|7"], ["--person", "idp|7"], ["--person", "=me@example.com"]] {
        let table = team.run(&[&["audit", "list"], &filter[..]].concat()).await;
        assert!(table.lines().count() == 2 && table.contains("person:idp|7 (=me@example.com)"), "{table}");
    }
    team.run(&["audit", "export", "-o", "log.csv"]).await;
    let sheet = std::fs::read_to_string(team.project.path("log.csv")).unwrap();
    assert!(
        sheet.contains(",person_sub,person_name\n") && sheet.contains(",idp|7,'=me@example.com\n"),
        "{sheet}"
    );
    assert!(team.run(&["approvals", "list"]).await.contains("person:idp|7 (=me@example.com)"));
    let requests = team.admin(Method::GET, "/api/approvals").await;
    assert_eq!(
        requests[0]["person"],
        json!({"sub": "idp|7", "name": "=me@example.com", "groups": ["developers"]})
    );
    let agents = team.admin(Method::GET, "/api/agents").await;
    let person = agents.as_array().unwrap().iter().find(|agent| agent["id"] == "person:idp|7").unwrap();
    assert_eq!((&person["name"], &person["calls"]), (&json!("=me@example.com"), &json!(1)));

    assert_eq!((&person["groups"], &person["may_call"]), (&json!(["developers"]), &json!(["up__*"])));

    // The approval is for this person alone.
    team.run(&["approvals", "approve", requests[0]["id"].as_str().unwrap()]).await;
    assert_eq!(team.tries(&team.token("u-2", &["developers"]).await, "up__send").await, "approval_pending");
    assert_eq!(team.tries(&token, "up__send").await, "allow");
}

#[tokio::test]
async fn one_person_is_suspended_even_before_their_first_call() {
    let team = Team::start(GROUPS).await;
    let (target, namesake) =
        (team.token("idp|a/b", &["readers"]).await, team.token("assistant", &["readers"]).await);

    let answer = team.admin(Method::POST, "/api/agents/idp%7Ca%2Fb/suspend").await;
    assert_eq!(*answer, json!({"suspended": true, "person": "idp|a/b"}));
    assert_eq!(*team.admin(Method::POST, "/api/agents/assistant/suspend").await, json!({"suspended": true}));
    for (token, outcome) in
        [(&*target, "agent_suspended"), (AGENT_KEY, "agent_suspended"), (&namesake, "allow")]
    {
        assert_eq!(team.tries(token, "up__echo").await, outcome);
    }
    team.admin(Method::POST, "/api/agents/person:idp%7Ca%2Fb/resume").await;
    assert_eq!(team.tries(&target, "up__echo").await, "allow");
}
