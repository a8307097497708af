//! Client credentials, for which nobody logs in.

use base64::Engine;
use base64::prelude::BASE64_URL_SAFE_NO_PAD;
use serde_json::{Value, json};

use super::{assert_has, failure, start, whoami};
use crate::support::{AGENT_KEY, Era, Issuer};

const SECRET: &str = "made-up client+secret";
const TABLE: &str = "[upstreams.notes.oauth]\ngrant = \"client_credentials\"\nclient_id = \"machine\"\n";

fn options(mut client: Value) -> Value {
    let common = json!({"client_id": "machine", "grant_types": ["client_credentials"], "response_types": []});
    client.as_object_mut().unwrap().extend(common.as_object().unwrap().clone());
    json!({"clients": [client]})
}

#[tokio::test]
async fn a_secret_goes_only_to_the_server_that_first_took_it() {
    let options = options(json!({"client_secret": SECRET}));
    let (_issuer, server, project) =
        start(options.clone(), &format!("{TABLE}client_secret_env = \"SECRET\"\n")).await;
    assert_has(&project.run(&["login", "notes"]).await.exits(2).stderr, &["SECRET holds no client secret"]);
    let project = project.with_variable("SECRET", SECRET);
    let gateway = project.serve().await;
    let client = gateway.client("/mcp", AGENT_KEY, Era::Older).await;
    assert_eq!(whoami(&client, "notes__").await, "machine");
    server.reject_tokens().await;
    assert_eq!(whoami(&client, "notes__").await, "machine");
    assert_has(&failure(&client, "notes__write").await, &["more `scopes`"]);

    let other = Issuer::start(options).await;
    server.publish(json!({"authorization_servers": [other.url]})).await;
    server.reject_tokens().await;
    assert_has(&failure(&client, "notes__whoami").await, &["must not be used", "`wardpost login notes`"]);
    assert_has(&project.run(&["login", "notes"]).await.exits(1).stderr, &["`client_id` belongs to"]);
    assert!(!other.process.stderr().contains("/token"));
}

#[tokio::test]
async fn a_private_key_signs_for_the_client() {
    let key = rcgen::KeyPair::generate_for(&rcgen::PKCS_ECDSA_P256_SHA256).unwrap();
    let (x, y) = key.public_key_raw()[1..].split_at(32);
    let [x, y] = [x, y].map(|half| BASE64_URL_SAFE_NO_PAD.encode(half));
    let jwks = json!({"keys": [{"kty": "EC", "crv": "P-256", "x": x, "y": y}]});
    let options = options(json!({"token_endpoint_auth_method": "private_key_jwt", "jwks": jwks}));
    let (_issuer, _server, project) =
        start(options, &format!("{TABLE}private_key_file = \"key.pem\"\n")).await;
    project.write("key.pem", "not a key");
    assert_has(&project.run(&["login", "notes"]).await.exits(2).stderr, &["BEGIN PRIVATE KEY"]);

    let file = project.write("key.pem", format!("\u{feff}{}", key.serialize_pem().replace('\n', "\r\n")));
    let gateway = project.serve().await;
    let client = gateway.client("/mcp/notes", AGENT_KEY, Era::Older).await;
    assert_eq!(whoami(&client, "").await, "machine");
    assert_eq!(client.call("whoami", json!({"path": file})).await.refusal()["reason"], "protected_path");
}
