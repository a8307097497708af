//! People sign in to the dashboard at a real issuer.

use reqwest::{Method, Response, Url};
use serde_json::{Value, json};
use wardpost_store::{Location, Store};

use super::{act, deeds, request};
use crate::approvals::{held, holding};
use crate::delegation::{Actor, DELEGATION, agents};
use crate::support::{Browser, Gateway, Issuer, Project};

const SECRET: &str = "made-up client+secret";

const GROUPS: &str = "[groups.staff]\nmay_call = [\"*\"]\n\
                      [groups.leads]\nrole = \"approve\"\n\
                      [groups.owners]\nrole = \"administer\"\nissuer_groups = [\"Gateway Owners\"]\n";

/// A native client may be sent back to any port of a loopback address.
async fn issuer() -> Issuer {
    let client = |id: &str, method: &str| {
        json!({
            "client_id": id, "client_secret": SECRET, "token_endpoint_auth_method": method, "application_type": "native",
            "redirect_uris": ["http://127.0.0.1/login/callback"],
        })
    };
    let people = json!({
        "lead": {"name": "Team Lead", "groups": ["staff", "leads"]},
        "owner": {"email": "owner@example.com", "groups": ["staff", "Gateway Owners", "leads"]},
        "guest": {"name": "<b>Guest</b>", "groups": ["staff", "owners"]},
    });
    let clients = [client("public", "none"), client("confidential", "client_secret_basic")];
    Issuer::start(json!({"people": people, "clients": clients})).await
}

fn tables(issuer: &Issuer) -> String {
    format!("{}client_id = \"public\"\n{GROUPS}{}", issuer.table(), holding("mail__*", 0))
}

async fn signed_in(gateway: &Gateway, sub: &str) -> Browser {
    let mut browser = Browser::of(sub);
    let page = browser.visit(&format!("{}/login/issuer", gateway.url)).await;
    assert_eq!(page.url().path(), "/", "{}", page.url());
    browser
}

/// The status and body of the answer to a `line` such as `GET /api/me`.
async fn ask(browser: &mut Browser, gateway: &Gateway, line: &str) -> (u16, Value) {
    let response = browser.send(request(gateway, line, &Value::Null).header("wardpost-dashboard", "1")).await;
    (response.status().as_u16(), response.json().await.unwrap_or_default())
}

fn location(response: &Response) -> Url {
    response.url().join(response.headers()["location"].to_str().unwrap()).unwrap()
}

/// Signs in at the issuer's page `url`, and returns where it sends the browser back to.
async fn callback(browser: &mut Browser, mut url: Url) -> Url {
    let client = reqwest::Client::new();
    while url.path() != "/login/callback" {
        let is_form = url.path().starts_with("/interaction/");
        url = location(
            &browser.send(if is_form { client.post(url).body("sub=lead") } else { client.get(url) }).await,
        );
    }
    url
}

fn with(url: &Url, name: &str, value: &str) -> Url {
    let mut changed = url.clone();
    let others = url.query_pairs().filter(|(key, _)| key != name);
    changed.query_pairs_mut().clear().extend_pairs(others).append_pair(name, value);
    changed
}

#[tokio::test]
async fn a_role_follows_the_groups_the_configuration_and_a_suspension() {
    let issuer = issuer().await;
    let project = Project::with(&tables(&issuer));
    let gateway = project.serve().await;
    let (mut lead, mut owner) = (signed_in(&gateway, "lead").await, signed_in(&gateway, "owner").await);
    let mut guest = signed_in(&gateway, "guest").await;

    let me = json!({"name": "Team Lead (person:lead)", "role": "approve", "own": ["person:lead"]});
    assert_eq!(ask(&mut lead, &gateway, "GET /api/me").await, (200, me));
    assert_eq!(ask(&mut lead, &gateway, "POST /api/agents/person:owner/suspend").await.0, 403);
    assert_eq!(ask(&mut guest, &gateway, "GET /api/status").await.0, 403);
    let page = guest.visit(&gateway.url).await.text().await.unwrap();
    assert!(page.contains("&lt;b&gt;Guest&lt;/b&gt; (person:guest) is in no group"), "{page}");

    assert_eq!(ask(&mut owner, &gateway, "POST /api/agents/person:lead/suspend").await.0, 200);
    let (status, refusal) = ask(&mut lead, &gateway, "GET /api/status").await;
    assert_eq!((status, &refusal["error"]), (403, &json!("Team Lead (person:lead) is suspended")));
    assert_eq!(deeds(&project).await[3], "owner@example.com (person:owner): agent suspend");

    project.configure(&tables(&issuer).replace("Gateway Owners", "owners"));
    gateway.reaches_generation(2).await;
    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(3).await;
    assert_eq!(ask(&mut owner, &gateway, "GET /api/me").await.1["role"], "approve");
    assert_eq!(ask(&mut guest, &gateway, "GET /api/me").await.1["role"], "administer");
    assert_eq!(ask(&mut guest, &gateway, "POST /logout").await.0, 204);
    assert_eq!(ask(&mut guest, &gateway, "GET /api/me").await.0, 401);

    project.configure(GROUPS);
    gateway.reaches_generation(4).await;
    project.run(&["rollback"]).await.exits(0);
    gateway.reaches_generation(5).await;
    assert_eq!(ask(&mut owner, &gateway, "GET /api/me").await.0, 401);
    assert_eq!(ask(&mut owner, &gateway, "GET /login/issuer").await.0, 404);
}

#[tokio::test]
async fn a_confidential_client_shows_its_secret_and_a_wrong_one_is_reported() {
    let issuer = issuer().await;
    let tables = tables(&issuer).replace("\"public\"", "\"confidential\"\nclient_secret_env = \"RIGHT\"");
    let project =
        Project::with(&tables).with_variable("RIGHT", SECRET).with_variable("WRONG", "made-up-other");
    let gateway = project.serve().await;
    assert_eq!(ask(&mut signed_in(&gateway, "lead").await, &gateway, "GET /api/me").await.0, 200);

    project.configure(&tables.replace("RIGHT", "WRONG"));
    gateway.reaches_generation(2).await;
    let page =
        Browser::of("lead").visit(&format!("{}/login/issuer", gateway.url)).await.text().await.unwrap();
    assert!(page.contains("invalid_client") && !page.contains("made-up"), "{page}");
}

#[tokio::test]
async fn only_the_browser_that_began_finishes_a_sign_in_and_until_then_nothing_is_stored() {
    let issuer = issuer().await;
    let project = Project::with(&tables(&issuer));
    let gateway = project.serve().await;
    let mut browser = Browser::of("lead");
    let mut begin = async || location(&browser.send(gateway.request(Method::GET, "/login/issuer")).await);
    let starts = [begin().await, begin().await, begin().await, begin().await];
    let asked = |name| starts[0].query_pairs().find(|(key, _)| key == name).unwrap().1;
    assert_eq!([asked("scope"), asked("code_challenge_method")], ["openid profile email groups", "S256"]);
    let good = callback(&mut browser, starts[0].clone()).await;
    let other_state = good.query_pairs().find(|(key, _)| key == "state").unwrap().1 + "0";

    let page = Browser::of("lead").visit(good.as_str()).await;
    assert_eq!((page.status().as_u16(), page.headers().get("set-cookie")), (400, None));
    for (url, cause) in [
        (with(&good, "state", &other_state), "another browser"),
        (
            with(&callback(&mut browser, starts[1].clone()).await, "iss", "https://other.invalid"),
            "another issuer",
        ),
        (callback(&mut browser, with(&starts[2], "nonce", "other")).await, "ID token is for another sign-in"),
        (callback(&mut browser, with(&starts[3], "code_challenge", &"a".repeat(43))).await, "invalid_grant"),
    ] {
        let page = browser.visit(url.as_str()).await.text().await.unwrap();
        assert!(page.contains(cause), "{cause}: {page}");
    }
    let store = Store::open(&Location::Folder(project.state()), false).await.unwrap();
    assert!(store.secrets("").await.unwrap().is_empty() && deeds(&project).await.is_empty());

    assert_eq!(browser.visit(good.as_str()).await.status(), 200);
    assert_eq!(store.secrets("").await.unwrap().len(), 1);
    assert_eq!(browser.visit(good.as_str()).await.status(), 400);
}

#[tokio::test]
async fn a_sign_in_leads_back_only_to_the_gateway_and_begins_at_its_public_url() {
    let issuer = issuer().await;
    let project = Project::with(&tables(&issuer));
    let gateway = project.serve().await;
    let mut browser = Browser::of("lead");
    let page = browser.visit(&format!("{}/audit?kind=call", gateway.url)).await.text().await.unwrap();
    assert!(page.contains(r#"href="/login/issuer?next=%2Faudit%3Fkind%3Dcall""#), "{page}");
    let start = Url::parse(&format!("{}/login/issuer", gateway.url)).unwrap();

    let foreign = ["//other.invalid", "/\\other.invalid", "/\t/other.invalid", "https://other.invalid", ""];
    for (next, end) in
        foreign.map(|next| (next, "/")).into_iter().chain([("/audit?a=b&c=%2F", "/audit?a=b&c=%2F")])
    {
        let at_issuer = location(&browser.send(reqwest::Client::new().get(with(&start, "next", next))).await);
        let back = callback(&mut browser, at_issuer).await;
        assert_eq!(browser.send(reqwest::Client::new().get(back)).await.headers()["location"], end, "{next}");
    }

    let public =
        "[gateway]\npublic_url = \"https://wardpost.invalid\"\nallowed_hosts = [\"wardpost.invalid\"]\n";
    project.configure(&(tables(&issuer) + public));
    gateway.reaches_generation(2).await;
    let begin = || gateway.request(Method::GET, "/login/issuer");
    assert_eq!(location(&browser.send(begin()).await).host_str(), Some("wardpost.invalid"));
    let there = browser.send(begin().header("host", "wardpost.invalid")).await;
    assert!(
        location(&there).as_str().contains("redirect_uri=https%3A%2F%2Fwardpost.invalid%2Flogin%2Fcallback")
    );
    assert!(there.headers()["set-cookie"].to_str().unwrap().ends_with("HttpOnly; SameSite=Lax; Secure"));
}

#[tokio::test]
async fn an_access_token_only_views_whatever_its_groups() {
    let issuer = issuer().await;
    let project = Project::with(&tables(&issuer));
    let gateway = project.serve().await;
    let approve = format!(
        "POST /api/approvals/{}/approve",
        held(&gateway.evaluate(json!({"tool": "mail__send"})).await)
    );
    let owner = json!({"sub": "owner", "groups": ["Gateway Owners"]});

    for (claims, line, status) in [
        (owner.clone(), "GET /api/approvals", 200),
        (owner.clone(), approve.as_str(), 403),
        (owner, "POST /api/agents/assistant/suspend", 403),
        (json!({"sub": "guest", "groups": ["staff"]}), "GET /api/approvals", 403),
        (json!({"sub": "owner", "groups": ["Gateway Owners"], "aud": "public"}), "GET /api/approvals", 401),
    ] {
        let answer = gateway
            .answer(request(&gateway, line, &Value::Null).bearer_auth(issuer.token(claims).await))
            .await;
        assert_eq!(answer.status, Some(status), "{line}: {answer:?}");
    }
    assert!(deeds(&project).await.is_empty());
}

/// `lead` and `owner` may not approve the requests `of_lead` and `for_owner`, and each approves the other's.
async fn each_approves_only_the_others(gateway: &Gateway, of_lead: &str, for_owner: &str) {
    let (mut lead, mut owner) = (signed_in(gateway, "lead").await, signed_in(gateway, "owner").await);
    let [of_lead, for_owner] = [of_lead, for_owner].map(|id| format!("POST /api/approvals/{id}/approve"));
    for (browser, own) in [(&mut lead, &of_lead), (&mut owner, &for_owner)] {
        let (status, refusal) = ask(browser, gateway, own).await;
        assert!(status == 403 && refusal["error"].as_str().unwrap().contains("someone else"), "{refusal}");
    }
    assert_eq!(ask(&mut lead, gateway, &for_owner).await.1["decided_by"], "Team Lead (person:lead)");
    assert_eq!(ask(&mut owner, gateway, &of_lead).await.1["decided_by"], "owner@example.com (person:owner)");
    assert_eq!(act(gateway, "GET /api/approvals", Value::Null).await, json!([]));
}

#[tokio::test]
async fn a_person_cannot_approve_the_call_that_they_or_their_worker_made() {
    let issuer = issuer().await;
    let tables = tables(&issuer) + DELEGATION + &agents(&["worker"]);
    let project = Project::with(&tables);
    let gateway = project.serve().await;
    let person =
        async |sub| Actor::new(&gateway, &issuer.token(json!({"sub": sub, "groups": ["staff"]})).await);
    let (lead, worker) = (person("lead").await, person("owner").await.hands_to("worker").await);
    let mail = json!({"tool": "mail__send", "arguments": {}});
    let (of_lead, for_owner) =
        (lead.post("/v1/evaluate", mail.clone()).await, worker.post("/v1/evaluate", mail.clone()).await);

    each_approves_only_the_others(&gateway, &held(&of_lead), &held(&for_owner)).await;

    assert_eq!(
        lead.post("/v1/evaluate", mail).await["detail"]["approved_by"],
        "owner@example.com (person:owner)"
    );
}

#[tokio::test]
async fn a_person_cannot_approve_a_stored_request_that_names_them() {
    let issuer = issuer().await;
    let project = Project::with(&tables(&issuer));
    let gateway = project.serve().await;
    let database = rusqlite::Connection::open(project.state().join("wardpost.db")).unwrap();
    let mut ids = Vec::new();
    for (field, value) in [("$.agent", r#""person:lead""#), ("$.delegated_by", r#"["person:owner"]"#)] {
        let id = held(&gateway.evaluate(json!({"tool": "mail__send", "arguments": {"to": field}})).await);
        let update = "UPDATE approvals SET call = json_set(call, ?1, json(?2)) WHERE id = ?3";
        assert_eq!(database.execute(update, [field, value, &id]).unwrap(), 1);
        ids.push(id);
    }
    each_approves_only_the_others(&gateway, &ids[0], &ids[1]).await;
}
