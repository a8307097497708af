//! The links by which accounts are connected at a running gateway.

use reqwest::Method;
use serde_json::json;

use super::{TOOLS_CHANGED, assert_has, failure, link_in, log_in, redirection, start, whoami};
use crate::support::{ADMIN_KEY, AGENT, AGENT_KEY, Browser, Era, Gateway, OTHER_AGENT, OTHER_KEY, Project};

const PER_PERSON: &str = "oauth = { per_person = true }\n";

/// A browser that has logged in to the dashboard with the admin key, and has the account `sub` elsewhere.
async fn administrator(gateway: &Gateway, sub: &str) -> Browser {
    let mut browser = Browser::of(sub);
    let request = gateway.request(Method::POST, "/login").header("wardpost-dashboard", "1");
    assert_eq!(browser.send(request.json(&json!({"key": ADMIN_KEY}))).await.status(), 204);
    browser
}

#[tokio::test]
async fn two_people_each_reach_their_own_account() {
    let dashboard = json!({
        "client_id": "dashboard", "token_endpoint_auth_method": "none", "application_type": "native",
        "redirect_uris": ["http://127.0.0.1/login/callback"],
    });
    let people = json!({"one": {"groups": ["staff"]}, "two": {"groups": ["staff"]}});
    let (issuer, server, project) = start(json!({"clients": [dashboard], "people": people}), "").await;
    let upstreams = server.table("common") + &server.table("notes") + PER_PERSON;
    let groups = "[groups.staff]\nmay_call = [\"*__whoami\"]\n";
    project.configure(&format!("{upstreams}{groups}{}client_id = \"dashboard\"\n", issuer.table()));
    let gateway = project.serve().await;
    let keys = [
        issuer.token(json!({"sub": "one", "groups": ["staff"]})).await,
        issuer.token(json!({"sub": "two", "groups": ["staff"]})).await,
    ];
    let (one, two) = (
        gateway.client("/mcp", &keys[0], Era::Older).await,
        gateway.client("/mcp", &keys[1], Era::Newer).await,
    );
    one.listen().await;
    assert_eq!(one.tool_names().await, ["notes__connect_account"]);
    let link = link_in(&failure(&one, "notes__connect_account").await);

    let mut second = Browser::of("two");
    let page = second.visit(&link).await;
    assert_eq!(page.status(), 403);
    assert_has(&page.text().await.unwrap(), &["made for someone else"]);
    assert_eq!(second.visit(&link_in(&failure(&two, "common__whoami").await)).await.status(), 403);

    assert_eq!(Browser::of("one").visit(&link).await.status(), 200);
    one.receives(TOOLS_CHANGED).await;
    assert_eq!(one.tool_names().await, ["notes__whoami"]);
    assert_eq!(second.visit(&link_in(&failure(&two, "notes__whoami").await)).await.status(), 200);
    assert_eq!([whoami(&one, "notes__").await, whoami(&two, "notes__").await], ["one", "two"]);
    assert!(server.tokens().iter().all(|token| !keys.contains(token)));
    let records = project.audit("admin").await;
    let login = records.iter().find(|record| record["action"] == "upstream login").unwrap();
    assert_has(login["by"].as_str().unwrap(), &["person:one"]);

    project.run(&["logout", "notes", "--person", "one"]).await.exits(0);
    assert_eq!(link_in(&failure(&one, "notes__whoami").await), link);
    assert_eq!(whoami(&two, "notes__").await, "two");
}

#[tokio::test]
async fn any_gateway_finishes_a_login_but_only_for_the_browser_that_began_it() {
    let (_issuer, _server, project) = start(json!({}), "").await;
    let (first, second) = (project.serve().await, project.serve().await);
    let client = first.client("/mcp", AGENT_KEY, Era::Older).await;
    let link = link_in(&failure(&client, "notes__whoami").await);
    assert_eq!(Browser::of("stranger").visit(&link).await.status(), 401);

    let mut browser = administrator(&first, "team").await;
    let begun = browser.send(reqwest::Client::new().get(&link)).await;
    let header = |name| begun.headers()[name].to_str().unwrap();
    let back = redirection(&mut browser, header("location"), "team").await;
    let finish = || second.request(Method::GET, back.strip_prefix(&first.url).unwrap());
    let cookie = header("set-cookie").split(';').next().unwrap();
    assert_eq!(second.answer(finish()).await.status, Some(400));
    assert_eq!(second.answer(finish().header("cookie", cookie)).await.status, Some(200));
    assert_eq!(second.answer(finish().header("cookie", cookie)).await.status, Some(400));
    assert_eq!(whoami(&client, "notes__").await, "team");
}

#[tokio::test]
async fn an_agent_has_its_own_account_until_it_is_removed() {
    let (_issuer, server, project) = start(json!({}), PER_PERSON).await;
    log_in(&project, &["notes", "--agent", AGENT], "first").await;
    let gateway = project.serve().await;
    let (agent, other) = (
        gateway.client("/mcp", AGENT_KEY, Era::Older).await,
        gateway.client("/mcp/notes", OTHER_KEY, Era::Older).await,
    );
    assert_eq!(whoami(&agent, "notes__").await, "first");
    let text = failure(&other, "whoami").await;
    assert_has(&text, &[&format!("`wardpost login notes --agent {OTHER_AGENT}`")]);
    assert_eq!(administrator(&gateway, "second").await.visit(&link_in(&text)).await.status(), 200);
    assert_eq!([whoami(&agent, "notes__").await, whoami(&other, "").await], ["first", "second"]);

    let tables = server.table("notes") + PER_PERSON;
    project
        .configure(&format!("{tables}[agents.{OTHER_AGENT}]\nkey_env = \"OTHER_KEY\"\nmay_call = [\"*\"]\n"));
    gateway.reaches_generation(2).await;
    project.configure(&(tables + &Project::agents(&["*"])));
    gateway.reaches_generation(3).await;
    let again = gateway.client("/mcp", AGENT_KEY, Era::Older).await;
    assert_has(&failure(&again, "notes__whoami").await, &["no account is connected"]);
    assert_eq!(whoami(&other, "").await, "second");
}

#[tokio::test]
async fn a_client_that_opens_urls_is_asked_to() {
    let (_issuer, _server, project) = start(json!({}), "").await;
    let gateway = project.serve().await;
    let (link, capabilities) =
        (format!("{}/connect/notes", gateway.url), json!({"elicitation": {"url": {}}}));

    let post = |message: serde_json::Value| gateway.post("/mcp", message.to_string()).bearer_auth(AGENT_KEY);
    let params = json!({"protocolVersion": "2025-11-25", "capabilities": capabilities});
    let greeted =
        post(json!({"jsonrpc": "2.0", "id": 1, "method": "initialize", "params": params})).send().await;
    let call =
        post(json!({"jsonrpc": "2.0", "id": 2, "method": "tools/call", "params": {"name": "notes__whoami"}}));
    let older =
        gateway.answer(call.header("mcp-session-id", &greeted.unwrap().headers()["mcp-session-id"])).await;
    older.assert_error(-32042, 200);
    assert_eq!(older["error"]["data"]["elicitations"][0]["url"], link);

    let client = gateway.client("/mcp", AGENT_KEY, Era::Newer).await;
    let ask = async |id: u64, params| {
        let mut call = client.compose(id, "tools/call", params);
        call["params"]["_meta"]["io.modelcontextprotocol/clientCapabilities"] = capabilities.clone();
        client.send(call.to_string()).await;
        client.answer_to(id).await
    };
    let answering =
        |action| json!({"name": "notes__whoami", "inputResponses": {"wardpost/connect": {"action": action}}});
    let asked = ask(1, json!({"name": "notes__whoami"})).await;
    assert_eq!(asked["result"]["inputRequests"]["wardpost/connect"]["params"]["url"], link);
    assert_has(ask(2, answering("decline")).await.failure(), &[&link]);
    let mut browser = administrator(&gateway, "user").await;
    assert_eq!(tokio::join!(ask(3, answering("accept")), browser.visit(&link)).0.text(), "user");
}
