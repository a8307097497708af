//! Holds the OpenAPI description against the server, and the audit log against what was done.

use std::collections::BTreeSet;

use serde_json::{Value, json};

use super::{THREATS, ask, column, get, operations, request};
use crate::approvals::held;
use crate::delegation::{Actor, DELEGATION, agents};
use crate::peers::installed::python;
use crate::subscriptions::publisher::{Publisher, list};
use crate::support::{ADMIN_KEY, Fixture, Gateway, Project, Route, rule, tool, with_timeout};

const NONE: Value = Value::Null;

/// Makes requests, and keeps them with their answers.
struct Tour<'a> {
    gateway: &'a Gateway,
    description: Value,
    exchanges: Vec<Value>,
}

fn fits(template: &str, path: &str) -> bool {
    template.split('/').count() == path.split('/').count()
        && template
            .split('/')
            .zip(path.split('/'))
            .all(|(part, given)| part == given || part.starts_with('{'))
}

impl Tour<'_> {
    async fn expect(&mut self, status: u16, line: &str, body: Value) -> Value {
        let answer = ask(self.gateway, line, body.clone()).await;
        assert_eq!(answer.status, Some(status), "{line}: {answer:?}");
        let (method, target) = line.split_once(' ').unwrap();
        let (path, query) = target.split_once('?').unwrap_or((target, ""));
        let query: Vec<_> = query.split('&').filter_map(|pair| Some(pair.split_once('=')?.0)).collect();
        let (_, path) = operations(&self.description).into_iter().find(|(_, it)| fits(it, path)).unwrap();
        self.exchanges.push(json!({
            "method": method.to_lowercase(), "path": path, "query": query, "body": body,
            "status": status, "answer": *answer,
        }));
        (*answer).clone()
    }

    async fn act(&mut self, line: &str, body: Value) -> Value {
        self.expect(200, line, body).await
    }

    /// An empty list fits any schema, so the one at `pointer` must have an item, which is returned.
    async fn first(&mut self, path: &str, pointer: &str) -> Value {
        let answer = self.act(&format!("GET /api/{path}"), NONE).await;
        answer.pointer(&format!("{pointer}/0")).unwrap_or_else(|| panic!("{path}: {answer}")).clone()
    }

    async fn faults(&self, project: &Project) -> String {
        let all = json!({"description": self.description, "exchanges": self.exchanges});
        let file = project.write("exchanges.json", all.to_string());
        let output = python("openapi").arg(file).output().await.unwrap();
        assert!(output.status.success(), "{}", String::from_utf8_lossy(&output.stderr));
        String::from_utf8(output.stdout).unwrap()
    }
}

#[tokio::test]
async fn every_route_takes_exactly_the_methods_that_are_described() {
    let project = Project::with("");
    let gateway = project.serve().await;
    let description = get(&gateway, "openapi.json").await;
    let mut served = BTreeSet::new();
    for path in description["paths"].as_object().unwrap().keys() {
        let probe = request(&gateway, &format!("OPTIONS {path}"), &NONE).bearer_auth(ADMIN_KEY);
        let response = with_timeout("a response", probe.send()).await.unwrap();
        assert_eq!(response.status(), 405, "{path}");
        let methods = response.headers()["allow"].to_str().unwrap().split(',');
        served.extend(
            methods.filter(|method| *method != "HEAD").map(|method| (method.to_owned(), path.clone())),
        );
    }
    assert_eq!(served, operations(&description).into_iter().collect());
}

#[tokio::test]
async fn every_operation_answers_as_described_and_every_action_is_audited() {
    let tables = [
        "pin_tools = true\n",
        &Project::agents(&["*"]),
        &agents(&["boss", "worker"]),
        &THREATS.replace("files = [\"blocked.txt\"]\n", ""),
        DELEGATION,
        &rule("ask", "mail__*", "hold"),
        "[[plugins.settings.rule]]\nname = \"few\"\naction = \"deny\"\nlimit = { calls = 99, per = \"run\" }\n",
    ];
    let stage = Fixture::open(Route::named("merged_http"), &tables.concat()).await;
    let gateway = stage.gateway();
    let mut tour = Tour { gateway, description: get(gateway, "openapi.json").await, exchanges: Vec::new() };

    review_a_tool(&mut tour, &stage).await;
    decide_held_calls(&mut tour).await;
    keep_a_credential(&mut tour).await;
    follow_a_feed(&mut tour).await;
    make_an_exception(&mut tour).await;
    manage_an_agent(&mut tour).await;
    read_the_log(&mut tour).await;
    tour.act("POST /api/rollback", NONE).await;
    tour.expect(409, "POST /api/agents", json!({"id": "late"})).await;
    tour.expect(404, "POST /api/agents/nobody/resume", NONE).await;
    tour.act("GET /api/openapi.json", NONE).await;
    tour.act("GET /api/me", NONE).await;

    let text = |value: &Value| value.as_str().unwrap().to_owned();
    let done = tour.exchanges.iter().filter(|exchange| exchange["status"] == 200);
    let called = done.clone().map(|it| (text(&it["method"]).to_uppercase(), text(&it["path"])));
    assert_eq!(called.collect::<BTreeSet<_>>(), operations(&tour.description).into_iter().collect());
    assert_eq!(tour.faults(&stage.project).await, "");

    let records = Value::from(stage.project.audit("admin").await);
    let changes = done.filter(|exchange| exchange["method"] != "get").count();
    assert_eq!(column(&records, "by"), vec!["admin key"; changes]);
    let actions: Vec<_> = column(&records, "action").iter().map(text).collect();
    assert_eq!(
        actions.join(", "),
        "tools accept, approvals approve, approvals deny, credential set, credential grant, \
         credential revoke, credential revoke, feed subscribe, indicator suppress, indicator unsuppress, \
         feed unsubscribe, allow, allow withdraw, agent create, agent key rotate, agent suspend, agent resume, run reset, rollback"
    );

    tour.exchanges[0]["answer"][0]["surprise"] = true.into();
    assert!(tour.faults(&stage.project).await.contains("surprise"), "the validator notices nothing");
}

async fn review_a_tool(tour: &mut Tour<'_>, stage: &Fixture) {
    stage.still_serves().await;
    let mut changed = tool("echo");
    changed["description"] = "Something else.".into();
    stage.upstream.offer([changed]);
    stage.client.tool_names().await;
    let change = tour.first("tool-changes", "").await;
    tour.act(&format!("POST /api/tool-changes/{}/accept", change["sha256"].as_str().unwrap()), NONE).await;
    stage.still_serves().await;
}

async fn decide_held_calls(tour: &mut Tour<'_>) {
    for (ruling, body) in [("approve", NONE), ("deny", json!({"note": "not today"}))] {
        let id =
            held(&tour.gateway.evaluate(json!({"tool": "mail__send", "arguments": {"to": ruling}})).await);
        assert_eq!(tour.first("approvals", "").await["id"], id);
        tour.act(&format!("GET /api/approvals/{id}"), NONE).await;
        tour.act(&format!("POST /api/approvals/{id}/{ruling}"), body).await;
    }
}

async fn make_an_exception(tour: &mut Tour<'_>) {
    let denied =
        tour.gateway.evaluate(json!({"tool": "up__read", "arguments": {"path": "/etc/passwd"}})).await;
    let id = denied["id"].as_str().unwrap();
    tour.act(&format!("GET /api/decisions/{id}"), NONE).await;
    tour.act(&format!("POST /api/decisions/{id}/allow"), json!({"always": true})).await;
    assert_eq!(tour.first("exceptions", "").await["id"], id);
    tour.act(&format!("DELETE /api/exceptions/{id}"), NONE).await;
    tour.expect(404, &format!("DELETE /api/exceptions/{id}"), NONE).await;
}

async fn keep_a_credential(tour: &mut Tour<'_>) {
    tour.act("PUT /api/credentials/crm", json!({"value": "a-long-value", "expires": "2999-01-01T00:00:00Z"}))
        .await;
    tour.act("POST /api/credentials/crm/grants", json!({"agent": "boss", "tool": "up__*", "arg": "key"}))
        .await;
    tour.first("credentials", "/0/grants").await;
    tour.act("DELETE /api/credentials/crm?agent=boss", NONE).await;
    tour.act("DELETE /api/credentials/crm", NONE).await;
}

async fn follow_a_feed(tour: &mut Tour<'_>) {
    let publisher = Publisher::of(list("one", "evil.example\n")).await;
    let feed = json!({"name": "extra", "url": publisher.url, "refresh_seconds": 600});
    tour.act("POST /api/plugins/threats/feeds", feed).await;
    tour.gateway.process.says("is up to date").await;
    tour.gateway.evaluate(json!({"tool": "web__get", "arguments": {"url": "http://evil.example/"}})).await;
    tour.act("POST /api/plugins/threats/suppress", json!({"indicator": "evil.example"})).await;
    assert_eq!(tour.first("threats?period=week", "/indicators").await["indicator"], "evil.example");
    assert_eq!(tour.first("status", "/feeds").await["name"], "extra");
    tour.act("POST /api/plugins/threats/unsuppress", json!({"indicator": "evil.example"})).await;
    tour.act("DELETE /api/plugins/threats/feeds/extra", NONE).await;
}

async fn manage_an_agent(tour: &mut Tour<'_>) {
    let agent = json!({"id": "new", "mission": "help", "may_call": ["up__*"], "may_delegate": ["up__echo"]});
    tour.act("POST /api/agents", agent).await;
    tour.act("POST /api/agents/new/key", NONE).await;
    tour.act("POST /api/agents/new/suspend", NONE).await;
    tour.first("agents?period=month", "").await;
    tour.act("POST /api/agents/new/resume", NONE).await;
    tour.act("POST /api/agents/new/reset", NONE).await;
    tour.first("gateways", "").await;
}

async fn read_the_log(tour: &mut Tour<'_>) {
    Actor::new(tour.gateway, "boss").hands_to("worker").await.tries("up__echo").await;
    assert_eq!(tour.first("chains?stopped=false", "/chains/0/steps").await["delegate"], "worker");
    tour.first("chains", "/chains/0/budgets").await;
    tour.first("records?limit=200", "/records").await;
    tour.first("log?kind=call&last=3", "/records").await;
    let call = tour.first("records?kind=call&verdict=allow&tool=up__*&agent=assistant", "/records").await;
    tour.first(&format!("calls/{}", call["call_id"].as_str().unwrap()), "").await;
    tour.first("overview?period=hour", "/reasons").await;
    assert_eq!(tour.first("plugins?period=day", "/plugins").await["name"], "threats");
}
