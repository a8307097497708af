//! A real OpenID Connect provider, and a browser for signing in at it.

use std::collections::BTreeMap;

use jiff::Timestamp;
use reqwest::header::{CONTENT_TYPE, COOKIE, LOCATION, SET_COOKIE};
use reqwest::redirect::Policy;
use reqwest::{Client, RequestBuilder, Response, Url};
use serde_json::{Value, json};

use super::Process;
use crate::peers::installed::node;

/// `tests/peers/issuer.cjs`, whose stderr names each request and each grant.
pub(crate) struct Issuer {
    pub(crate) process: Process,
    pub(crate) url: String,
}

impl Issuer {
    /// The script's first lines describe `options`.
    pub(crate) async fn start(options: Value) -> Self {
        let process = Process::spawn(node("issuer.cjs").arg(options.to_string()));
        let url = process.says("listening on ").await.rsplit(' ').next().unwrap().to_owned();
        Self { process, url }
    }

    /// An `[auth]` table for it, with the audience `wardpost`.
    pub(crate) fn table(&self) -> String {
        format!("[auth]\nissuer = {:?}\naudience = \"wardpost\"\n", self.url)
    }

    /// A token for that audience that lasts ten minutes, unless `claims` say otherwise. A null claim is left out.
    pub(crate) async fn token(&self, claims: Value) -> String {
        let mut all = json!({"iss": self.url, "aud": "wardpost", "exp": Timestamp::now().as_second() + 600});
        let members = all.as_object_mut().unwrap();
        members.extend(claims.as_object().unwrap().clone());
        members.retain(|_, claim| !claim.is_null());
        Client::new()
            .post(format!("{}/test/sign", self.url))
            .json(&all)
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap()
    }

    /// Puts its token endpoint `up` or `down`, has its requests `held` until it is up, or refuses them as `revoked`.
    pub(crate) async fn set_token_endpoint(&self, state: &str) {
        Client::new()
            .post(format!("{}/test/token-endpoint", self.url))
            .body(state.to_owned())
            .send()
            .await
            .unwrap();
    }

    /// Replaces its signing key with a new one.
    pub(crate) async fn rotate_key(&self) {
        Client::new().post(format!("{}/test/rotate", self.url)).send().await.unwrap();
    }
}

/// One person's browser: it follows redirects, keeps cookies and fills in the provider's form.
pub(crate) struct Browser {
    sub: String,
    client: Client,
    /// By port, and then by name.
    cookies: BTreeMap<Option<u16>, BTreeMap<String, String>>,
}

impl Browser {
    pub(crate) fn of(sub: &str) -> Self {
        let client = Client::builder().redirect(Policy::none()).build().unwrap();
        Self { sub: sub.into(), client, cookies: BTreeMap::new() }
    }

    /// The page at which a visit to `url` ends.
    pub(crate) async fn visit(&mut self, url: &str) -> Response {
        let mut url = Url::parse(url).unwrap();
        loop {
            let request = match url.path().starts_with("/interaction/") {
                true => self
                    .client
                    .post(url.clone())
                    .header(CONTENT_TYPE, "application/x-www-form-urlencoded")
                    .body(format!("sub={}", self.sub)),
                false => self.client.get(url.clone()),
            };
            let response = self.send(request).await;
            let Some(next) = response.headers().get(LOCATION) else { return response };
            url = url.join(next.to_str().unwrap()).unwrap();
        }
    }

    /// Sends one request with its cookies.
    pub(crate) async fn send(&mut self, request: RequestBuilder) -> Response {
        let mut request = request.build().unwrap();
        let jar = self.cookies.entry(request.url().port()).or_default();
        let pairs: Vec<_> = jar.iter().map(|(name, value)| format!("{name}={value}")).collect();
        request.headers_mut().insert(COOKIE, pairs.join("; ").parse().unwrap());
        let response = self.client.execute(request).await.unwrap();
        for line in response.headers().get_all(SET_COOKIE) {
            let (name, value) = line.to_str().unwrap().split(';').next().unwrap().split_once('=').unwrap();
            jar.insert(name.into(), value.into());
        }
        response
    }
}
