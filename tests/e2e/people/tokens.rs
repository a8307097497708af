//! Which tokens are accepted, and what the issuer is asked.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use ring::hmac;
use rustix::process::Signal;
use serde_json::{Value, json};

use super::{GROUPS, Team};
use crate::support::{AGENT_KEY, Issuer};

/// The claims of a developer, with `changes`.
fn claims(mut changes: Value) -> Value {
    let members = changes.as_object_mut().unwrap();
    members.entry("sub").or_insert("u-1".into());
    members.entry("groups").or_insert(json!(["developers"]));
    changes
}

fn encoded(part: &Value) -> String {
    BASE64_URL_SAFE_NO_PAD.encode(part.to_string())
}

/// How often the issuer has been asked for its keys.
async fn downloads(issuer: &Issuer) -> usize {
    reqwest::get(format!("{}/marker", issuer.url)).await.unwrap();
    issuer.process.says("asked for /marker").await;
    issuer.process.stderr().matches("asked for /jwks").count()
}

#[tokio::test]
async fn only_the_issuers_access_tokens_for_this_gateway_are_accepted() {
    let team = Team::start(GROUPS).await;
    let (issuer, now) = (&team.issuer, Timestamp::now().as_second());
    assert_eq!(team.tries(AGENT_KEY, "up__echo").await, "allow");
    let foreign = issuer.token(claims(json!({"iss": "https://elsewhere.example"}))).await;
    for wrong in ["wrong", "a.b.c", &foreign] {
        assert_eq!(team.tries(wrong, "up__echo").await, "401");
    }
    assert!(downloads(issuer).await == 0 && !issuer.process.stderr().contains("well-known"));

    let many = Vec::from_iter((0..400).map(|number| format!("{number:036}")).chain(["developers".into()]));
    for changes in [
        json!({"aud": ["account", "wardpost"]}),
        json!({"groups": "developers"}),
        json!({"groups": ["/developers"]}),
        json!({"groups": many}),
        json!({"typ": "Bearer", "nonce": "n"}),
    ] {
        assert_eq!(
            team.tries(&issuer.token(claims(changes.clone())).await, "up__echo").await,
            "allow",
            "{changes}"
        );
    }
    for (changes, why) in [
        (json!({"exp": now - 1}), "has expired"),
        (json!({"exp": now - 600}), "has expired"),
        (json!({"nbf": now + 300}), "is not valid yet"),
        (json!({"aud": "another"}), "another audience"),
        (json!({"aud": format!("{}/mcp", team.gateway.url)}), "another audience"),
        (json!({"iss": format!("{}/", issuer.url)}), "another issuer"),
        (json!({"exp": null}), "lacks one of"),
        (json!({"aud": null}), "lacks one of"),
        (json!({"sub": ""}), "no usable `sub`"),
        (json!({"typ": "ID"}), "not an access token"),
        (json!({"nonce": "n"}), "not an access token"),
        (json!({"padding": "x".repeat(30_000)}), "longer than"),
    ] {
        let answer = team.ask(&issuer.token(claims(changes)).await, json!({"tool": "up__echo"})).await;
        assert!(answer.status == Some(401) && answer.raw.contains(why), "{why}: {answer:?}");
    }
    assert_eq!(downloads(issuer).await, 1);

    let (good, other) = (team.token("u-1", &["developers"]).await, team.token("u-2", &[]).await);
    let [header, payload, _] = Vec::from_iter(good.split('.'))[..] else { panic!("{good}") };
    let key =
        reqwest::get(format!("{}/jwks", issuer.url)).await.unwrap().json::<Value>().await.unwrap()["keys"][0]
            .clone();
    let symmetric = format!("{}.{payload}", encoded(&json!({"alg": "HS256", "kid": key["kid"]})));
    let tag =
        hmac::sign(&hmac::Key::new(hmac::HMAC_SHA256, key.to_string().as_bytes()), symmetric.as_bytes());
    assert_eq!(team.tries(&good, "up__echo").await, "allow");
    for forged in [
        format!("{header}.{payload}.{}", other.rsplit('.').next().unwrap()),
        format!("{header}.{payload}."),
        format!("{}.{payload}.", encoded(&json!({"alg": "none"}))),
        format!("{symmetric}.{}", BASE64_URL_SAFE_NO_PAD.encode(tag)),
    ] {
        assert_eq!(team.tries(&forged, "up__echo").await, "401", "{forged}");
    }
    assert!(!team.gateway.process.stderr().contains(payload));
    assert!(!team.run(&["audit", "export"]).await.contains(payload));
}

#[tokio::test]
async fn a_new_key_works_at_once_and_made_up_ones_do_not_flood_the_issuer() {
    let team = Team::start(GROUPS).await;
    let old = team.token("u-1", &["developers"]).await;
    assert_eq!(team.tries(&old, "up__echo").await, "allow");

    team.issuer.rotate_key().await;
    let new = team.token("u-1", &["developers"]).await;
    assert_eq!(team.tries(&new, "up__echo").await, "allow");
    assert_eq!(team.tries(&old, "up__echo").await, "401");

    let (_, rest) = new.split_once('.').unwrap();
    for number in 0..100 {
        let header = encoded(&json!({"alg": "RS256", "kid": number.to_string()}));
        assert_eq!(team.tries(&format!("{header}.{rest}"), "up__echo").await, "401");
    }
    assert!(downloads(&team.issuer).await < 25);
    assert_eq!(team.tries(&new, "up__echo").await, "allow");
}

#[tokio::test]
async fn an_outage_of_the_issuer_stops_only_a_gateway_that_never_had_its_keys() {
    let mut team = Team::start(GROUPS).await;
    let (first, second) = (team.token("u-1", &["readers"]).await, team.token("u-2", &["readers"]).await);
    assert_eq!(team.tries(&first, "up__echo").await, "allow");
    team.issuer.process.signal(Signal::KILL);
    team.issuer.process.exit().await;

    team.reconfigure(&format!("{GROUPS}[groups.more]\n")).await;
    assert_eq!(team.tries(&second, "up__echo").await, "allow");

    team.gateway = team.project.serve().await;
    let answer = team.ask(&second, json!({"tool": "up__echo"})).await;
    assert!(
        answer.status == Some(503) && answer.raw.contains("cannot be checked, because the issuer"),
        "{answer:?}"
    );
    assert_eq!(team.tries(AGENT_KEY, "up__echo").await, "allow");
}

#[tokio::test]
async fn a_known_token_is_read_again_after_a_reload() {
    let team = Team::start(GROUPS).await;
    let token = team.issuer.token(claims(json!({"realm_access": {"roles": ["Team A"]}}))).await;
    assert_eq!(team.tries(&token, "up__write").await, "allow");

    let by_role = "groups_claim = \"realm_access.roles\"\n[groups.a]\nissuer_groups = [\"Team A\"]\nmay_call = [\"a__*\"]\n";
    team.reconfigure(&format!("{by_role}{GROUPS}")).await;
    assert_eq!(
        [team.tries(&token, "up__write").await, team.tries(&token, "a__b").await],
        ["not_granted", "allow"]
    );

    team.project.configure(&(team.issuer.table().replace("\"wardpost\"", "\"other\"") + GROUPS));
    team.gateway.reaches_generation(3).await;
    assert_eq!(team.tries(&token, "up__write").await, "401");
}

#[tokio::test]
async fn a_person_in_no_known_group_has_no_rights_and_the_cause_is_named() {
    let team = Team::start(GROUPS).await;
    for (changes, cause) in [
        (json!({"groups": null}), "lists no group in `groups`"),
        (
            json!({"groups": ["Developers", "/old/developers"]}),
            "is configured: `Developers`, `/old/developers`",
        ),
        (json!({"groups": null, "_claim_names": {"groups": "src1"}}), "too many groups"),
        (json!({"sub": "assistant", "groups": []}), "person:assistant has no rights"),
    ] {
        let decision = team.ask(&team.issuer.token(claims(changes)).await, json!({"tool": "up__echo"})).await;
        assert_eq!(decision["reason"], "not_granted");
        assert!(decision.raw.contains("names none of the gateway's groups"), "{decision:?}");
        team.gateway.process.says(cause).await;
    }
}
