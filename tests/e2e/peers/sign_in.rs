//! The official clients find their own way to a real issuer, given nothing but the gateway's address.

use serde_json::json;

use super::agent::{Agent, Sdk};
use crate::oauth::log_in;
use crate::support::{
    Browser, Era, Frontend, Issuer, Project, ProtectedServer, Proxy, Transport, Upstream, tool,
};

with_every_client_and_door!(a_person_signs_in_and_calls_a_tool:
    python_merged Python Merged, python_direct Python Direct,
    typescript1_merged TypeScript1 Merged, typescript1_direct TypeScript1 Direct,
    typescript2_merged TypeScript2 Merged, typescript2_direct TypeScript2 Direct);

/// For `/mcp` the issuer has a fixed audience. For `/mcp/up` it puts the resource that the client asks for into `aud`.
async fn a_person_signs_in_and_calls_a_tool(sdk: Sdk, frontend: Frontend) {
    let is_merged = frontend == Frontend::Merged;
    let mut options = json!({"people": {"u-1": {"name": "Test Person", "groups": ["developers"]}}});
    if is_merged {
        options["audience"] = "wardpost".into();
    }
    let (issuer, upstream) =
        tokio::join!(Issuer::start(options), Upstream::start(Transport::Http, Era::Older));
    upstream.offer([tool("echo"), tool("erase")]);
    let tables = issuer.table() + "[groups.developers]\nmay_call = [\"up__echo\"]\n" + &upstream.table("up");
    let project = Project::with(&tables);
    let gateway = project.serve().await;
    if !is_merged {
        project.configure(&format!("[gateway]\npublic_url = {:?}\n{tables}", gateway.url));
        gateway.reaches_generation(2).await;
    }

    let url = format!("{}/mcp{}", gateway.url, if is_merged { "" } else { "/up" });
    let mut agent = Agent::sign_in(sdk, &url, "up", Browser::of("u-1")).await;

    issuer.process.says(&format!("granted authorization_code for {url}")).await;
    assert_eq!(agent.tools().await, ["echo"]);
    assert_eq!(agent.call("echo", json!({"text": "hello"})).await.text(), "hello");
    agent.is_denied("not_granted", "erase", json!({})).await;
    agent.leave(&project).await;
    let person = json!({"sub": "u-1", "name": "Test Person", "groups": ["developers"]});
    assert_eq!(project.audit("call").await[0]["person"], person);
    assert!(upstream.received().iter().all(|message| message.header("authorization").is_none()));
}

with_every_client_and_door!(a_person_reaches_an_oauth_server_behind_a_proxy:
    python Python Merged, typescript1 TypeScript1 Merged, typescript2 TypeScript2 Direct);

/// The gateway reaches both issuers and the server only through the proxy.
async fn a_person_reaches_an_oauth_server_behind_a_proxy(sdk: Sdk, frontend: Frontend) {
    let Some(proxy) = Proxy::start("").await else { return };
    let people =
        json!({"audience": "wardpost", "people": {"u-1": {"name": "Test Person", "groups": ["developers"]}}});
    let (issuer, theirs) = tokio::join!(Issuer::start(people), Issuer::start(json!({})));
    let server = ProtectedServer::start(&theirs).await;
    let tables = issuer.table() + "[groups.developers]\nmay_call = [\"notes__*\"]\n" + &server.table("notes");
    let project = ["NO_PROXY", "no_proxy"]
        .into_iter()
        .fold(Project::with(&tables), |it, name| it.with_variable(name, ""));
    let project = project.with_variable("HTTP_PROXY", &proxy.url()).with_variable("http_proxy", &proxy.url());
    let gateway = project.serve().await;
    log_in(&project, &["notes"], "the-team").await;

    let url = format!("{}/mcp{}", gateway.url, if frontend == Frontend::Merged { "" } else { "/notes" });
    let mut agent = Agent::sign_in(sdk, &url, "notes", Browser::of("u-1")).await;

    assert_eq!(agent.call("whoami", json!({})).await.text(), "the-team");
    agent.leave(&project).await;
    for request in [
        format!("GET {}/jwks", issuer.url),
        format!("POST {}/token", theirs.url),
        format!("POST {}", server.url),
    ] {
        proxy.receives(&request).await;
    }
    let listed = project.run(&["audit", "list"]).await.exits(0).stdout;
    assert!(
        listed.lines().any(|line| line.contains("Test Person") && line.contains("notes__whoami")),
        "{listed}"
    );
    assert_eq!(project.audit("call").await[0]["person"]["sub"], "u-1");
}
