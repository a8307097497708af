//! Chain tokens: who may present one, for how long, and the keys behind them.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD as BASE64, Engine};
use reqwest::Method;
use ring::signature::{ED25519, UnparsedPublicKey};
use serde_json::{Value, json};
use wardpost_model::sha256_hex;

use super::{Actor, DELEGATION, agent, agents};
use crate::support::{Client, Era, Gateway, Process, Project, Transport, Upstream, with_timeout};

fn team(more: &str) -> Project {
    let worker = agent("worker", "may_call = [\"*\"]\ndelegated_only = true");
    Project::with(&format!("{}{worker}{more}{DELEGATION}", agents(&["boss", "other"])))
}

fn part(token: &str, index: usize) -> Value {
    serde_json::from_slice(&BASE64.decode(token.split('.').nth(index).unwrap()).unwrap()).unwrap()
}

async fn published(gateway: &Gateway) -> Vec<Value> {
    gateway.answer(gateway.request(Method::GET, "/.well-known/jwks.json")).await["keys"]
        .as_array()
        .unwrap()
        .clone()
}

#[tokio::test]
async fn a_token_names_its_lineage_and_verifies_against_the_published_key() {
    let project = team("");
    let gateway = project.serve().await;
    let keys = published(&gateway).await;
    let decision = Actor::new(&gateway, "boss").proposes("worker").await;
    let token = decision["chain_token"].as_str().unwrap();

    let (signed, signature) = token.rsplit_once('.').unwrap();
    let public = UnparsedPublicKey::new(&ED25519, BASE64.decode(keys[0]["x"].as_str().unwrap()).unwrap());
    public.verify(signed.as_bytes(), &BASE64.decode(signature).unwrap()).unwrap();
    assert_eq!((&part(token, 0)["alg"], &part(token, 0)["kid"]), (&json!("EdDSA"), &keys[0]["kid"]));
    let claims = part(token, 1);
    assert_eq!((&claims["agents"], &claims["chain_id"]), (&json!(["boss", "worker"]), &decision["chain_id"]));
    assert_eq!(claims["task_sha256"], sha256_hex("look up order 7"));
    assert_eq!(claims["exp"].as_i64().unwrap() - claims["iat"].as_i64().unwrap(), 900);
    assert_eq!(claims["run"], project.audit("call").await[0]["run"]);
}

#[tokio::test]
async fn an_altered_unsigned_foreign_or_borrowed_token_is_invalid() {
    let (project, elsewhere) = (team(""), team(""));
    let (gateway, foreign) = (project.serve().await, elsewhere.serve().await);
    let worker = Actor::new(&gateway, "boss").hands_to("worker").await;
    let token = worker.token.clone().unwrap();
    let [header, claims, signature] = token.split('.').collect::<Vec<_>>()[..] else { panic!("{token}") };
    let changed = |index, key: &str, value: Value| {
        let mut part = part(&token, index);
        part[key] = value;
        BASE64.encode(part.to_string())
    };

    for bad in [
        format!("{header}.{}.{signature}", changed(1, "agents", json!(["other", "worker"]))),
        format!("{}.{claims}.", changed(0, "alg", json!("none"))),
        format!("{}.{claims}.{signature}", changed(0, "alg", json!("HS256"))),
        format!("{header}.{claims}."),
        Actor::new(&foreign, "boss").hands_to("worker").await.token.unwrap(),
        "nonsense".into(),
        String::new(),
    ] {
        assert_eq!(worker.with(&bad).tries("orders__get").await, "chain_invalid", "{bad}");
    }
    assert_eq!(Actor::new(&gateway, "other").with(&token).tries("orders__get").await, "chain_invalid");
    assert_eq!(worker.with("nonsense").proposes("other").await["reason"], "chain_invalid");
    let result =
        worker.with("nonsense").post("/v1/evaluate", json!({"tool": "orders__get", "result": "text"})).await;
    assert_eq!((&result["reason"], &result["result"]), (&json!("chain_invalid"), &Value::Null));
    assert_eq!(Actor::new(&gateway, "worker").tries("orders__get").await, "chain_required");
    assert_eq!(worker.tries("orders__get").await, "allow");
    assert!(!project.run(&["audit", "list", "--json"]).await.stdout.contains(signature));
}

#[tokio::test]
async fn a_token_expires() {
    let project = team("[delegation]\ntoken_seconds = 1\n");
    let gateway = project.serve().await;
    let worker = Actor::new(&gateway, "boss").hands_to("worker").await;
    let refused = async {
        loop {
            match worker.tries("orders__get").await.as_str() {
                "allow" => tokio::task::yield_now().await,
                reason => break reason.to_owned(),
            }
        }
    };
    assert_eq!(with_timeout("the token to expire", refused).await, "chain_invalid");
}

#[tokio::test]
async fn rotation_keeps_tokens_valid_and_revocation_does_not() {
    let project = team("");
    let gateway = project.serve().await;
    let boss = Actor::new(&gateway, "boss");
    let before = boss.hands_to("worker").await;

    let rotated = project.run(&["keys", "rotate"]).await.exits(0).stdout;
    let after = boss.hands_to("worker").await;
    assert_eq!(part(after.token.as_ref().unwrap(), 0)["kid"], rotated.trim());
    assert_eq!([before.tries("a").await, after.tries("a").await], ["allow", "allow"]);
    assert_eq!(published(&gateway).await.len(), 2);

    project.run(&["keys", "rotate", "--revoke"]).await.exits(0);
    assert_eq!([before.tries("a").await, after.tries("a").await], ["chain_invalid", "chain_invalid"]);
    assert_eq!(boss.hands_to("worker").await.tries("a").await, "allow");
    assert_eq!((published(&gateway).await.len(), project.audit("admin").await.len()), (1, 2));
}

#[tokio::test]
async fn a_token_counts_in_meta_and_in_wraps_environment_and_reaches_no_tool() {
    let upstream = Upstream::start(Transport::Stdio, Era::Older).await;
    let project = team(&upstream.table("up"));
    let gateway = project.serve().await;
    let token = Actor::new(&gateway, "boss").hands_to("worker").await.token.unwrap();

    let client = gateway.client("/mcp", "worker", Era::Older).await;
    assert_eq!(client.call("up__echo", json!({"text": "hi"})).await.refusal()["reason"], "chain_required");
    let params = json!({"name": "up__echo", "arguments": {"text": "hi"}, "_meta": {"wardpost/chain": token}});
    assert_eq!(client.request("tools/call", params).await.text(), "hi");

    let mut wrap =
        project.command(&["wrap", "--config", "wardpost.toml", "--agent", "worker", "--name", "up", "--"]);
    let mut process = Process::spawn(wrap.args(upstream.command()).env("WARDPOST_CHAIN", &token));
    let client = Client::over_stdio(&mut process, Era::Older).await;
    assert_eq!(client.call("echo", json!({"text": "hi"})).await.text(), "hi");

    let calls = project.audit("call").await;
    assert!(calls[2..].iter().map(|call| &call["delegated_by"]).eq([&json!(["boss"]); 2]), "{calls:?}");
    assert!(upstream.received().iter().all(|message| !message.raw.contains(&token)));
    assert!(upstream.environments().iter().all(|environment| !environment.contains(&token)));
}
