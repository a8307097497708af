//! An issuer with one key, which signs one person's token.

use base64::prelude::{BASE64_URL_SAFE_NO_PAD, Engine};
use jiff::Timestamp;
use ring::signature::{Ed25519KeyPair, KeyPair};
use serde_json::{Value, json};
use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::TcpListener;

/// These bring the token to about 1.4 KB, as large as those of real issuers.
const OTHER_GROUPS: usize = 20;

/// Starts the issuer. Returns the tables that let its people call everything, and the token.
pub(super) async fn start() -> (String, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", listener.local_addr().unwrap());
    let key = Ed25519KeyPair::from_seed_unchecked(&[7; 32]).unwrap();
    let public = BASE64_URL_SAFE_NO_PAD.encode(key.public_key());
    let keys = [json!({"kty": "OKP", "crv": "Ed25519", "kid": "bench", "x": public})];
    // One document serves as both the metadata and the key set.
    let document = json!({"issuer": url, "jwks_uri": format!("{url}/keys"), "keys": keys}).to_string();
    let response = format!(
        "HTTP/1.1 200 OK\r\nconnection: close\r\ncontent-length: {}\r\n\r\n{document}",
        document.len()
    );
    tokio::spawn(async move {
        while let Ok((mut stream, _)) = listener.accept().await {
            let mut lines = BufReader::new(&mut stream).lines();
            while lines.next_line().await.unwrap().is_some_and(|line| !line.is_empty()) {}
            stream.write_all(response.as_bytes()).await.unwrap();
        }
    });

    let groups =
        Vec::from_iter((0..OTHER_GROUPS).map(|number| format!("{number:036}")).chain(["staff".into()]));
    let expires = Timestamp::now().as_second() + 3600;
    let claims = json!({"iss": url, "aud": "wardpost", "exp": expires, "sub": "bench", "name": "Bench", "groups": groups});
    let encoded = |part: Value| BASE64_URL_SAFE_NO_PAD.encode(part.to_string());
    let signed = format!("{}.{}", encoded(json!({"alg": "EdDSA", "kid": "bench"})), encoded(claims));
    let signature = BASE64_URL_SAFE_NO_PAD.encode(key.sign(signed.as_bytes()));
    let tables =
        format!("[auth]\nissuer = {url:?}\naudience = \"wardpost\"\n[groups.staff]\nmay_call = [\"*\"]\n");
    (tables, format!("{signed}.{signature}"))
}
