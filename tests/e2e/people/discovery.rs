//! How a client finds the issuer, also from a browser or through a proxy.

use reqwest::{Method, RequestBuilder};
use serde_json::json;

use super::{GROUPS, Team};
use crate::support::Project;

const METADATA: &str = "/.well-known/oauth-protected-resource";

async fn challenge(request: RequestBuilder) -> String {
    let response = request.send().await.unwrap();
    assert_eq!(response.status(), 401);
    response.headers()["www-authenticate"].to_str().unwrap().to_owned()
}

#[tokio::test]
async fn a_401_leads_to_metadata_that_names_the_issuer() {
    let team = Team::start(GROUPS).await;
    let (gateway, url) = (&team.gateway, &team.gateway.url);
    // The metadata must spell the issuer as the issuer does.
    team.project.configure(&team.issuer.table().replace(&team.issuer.url, &format!("{}/", team.issuer.url)));
    gateway.reaches_generation(2).await;
    for (route, path) in
        [("/mcp", "/mcp"), ("/mcp/up", "/mcp/up"), ("/v1/evaluate", ""), ("/v1/delegations", "")]
    {
        let expected = format!("Bearer resource_metadata=\"{url}{METADATA}{path}\"");
        assert_eq!(challenge(gateway.post(route, "{}")).await, expected);
        assert_eq!(
            challenge(gateway.post(route, "{}").bearer_auth("wrong")).await,
            expected + ", error=\"invalid_token\""
        );
        for slash in ["", "/"] {
            let metadata =
                gateway.answer(gateway.request(Method::GET, &format!("{METADATA}{path}{slash}"))).await;
            assert_eq!(metadata["resource"], format!("{url}{path}"));
            assert_eq!(metadata["authorization_servers"], json!([team.issuer.url]));
            assert_eq!(metadata["scopes_supported"], json!(["openid", "profile", "email", "groups"]));
        }
    }
    assert_eq!(
        gateway.answer(gateway.request(Method::GET, &format!("{METADATA}/api"))).await.status,
        Some(404)
    );
    let secure = challenge(gateway.post("/mcp", "{}").header("x-forwarded-proto", "https")).await;
    assert!(secure.contains(&url.replace("http:", "https:")), "{secure}");

    team.project.configure("");
    gateway.reaches_generation(3).await;
    assert_eq!(gateway.answer(gateway.request(Method::GET, METADATA)).await.status, Some(404));
    assert_eq!(challenge(gateway.post("/mcp", "{}")).await, "Bearer");
}

#[tokio::test]
async fn a_configured_url_is_the_resource_and_an_audience() {
    let public = "https://wardpost.example.com";
    let settings = format!(
        "scopes = [\"tools\", \"offline_access\"]\n[gateway]\npublic_url = \"{public}/\"\n[upstreams.up]\n"
    );
    let team = Team::start(&(settings + GROUPS)).await;
    let gateway = &team.gateway;

    let proxied = challenge(gateway.post("/mcp", "{}").header("host", "wardpost.example.com")).await;
    assert_eq!(proxied, format!("Bearer resource_metadata=\"{public}{METADATA}/mcp\", scope=\"tools\""));
    let metadata = gateway.answer(gateway.request(Method::GET, &format!("{METADATA}/mcp/up"))).await;
    assert_eq!(metadata["resource"], format!("{public}/mcp/up"));
    assert_eq!(metadata["scopes_supported"], json!(["tools"]));
    for (path, outcome) in
        [("", "allow"), ("/mcp/", "allow"), ("/mcp/up", "allow"), ("/mcp/other", "401"), (".org", "401")]
    {
        let token = team
            .issuer
            .token(json!({"sub": "u-1", "groups": ["readers"], "aud": format!("{public}{path}")}))
            .await;
        assert_eq!(team.tries(&token, "up__echo").await, outcome, "{path}");
    }

    let audience = format!("{}/mcp", gateway.url);
    team.project.configure(&team.issuer.table().replace("\"wardpost\"", &format!("{audience:?}")));
    gateway.reaches_generation(2).await;
    assert_eq!(
        gateway.answer(gateway.request(Method::GET, &format!("{METADATA}/mcp/up"))).await["resource"],
        audience
    );

    let spaced = Project::with(&(team.issuer.table() + "scopes = [\"openid groups\"]\n"));
    assert!(spaced.run(&["check"]).await.exits(2).stderr.contains("this is not a scope"));
}

#[tokio::test]
async fn a_page_of_an_allowed_origin_can_sign_in_and_cannot_read_the_admins_routes() {
    let page = "https://app.example.com";
    let team = Team::start(&format!("[gateway]\nallowed_origins = [{page:?}]\n")).await;
    let send = async |method: Method, path: &str, origin: &str| {
        let request = team.gateway.request(method, path).header("origin", origin);
        let request = request.header("access-control-request-method", "POST");
        request.header("access-control-request-headers", "authorization,mcp-param-a").send().await.unwrap()
    };
    for path in ["/mcp", "/v1/evaluate", METADATA] {
        let preflight = send(Method::OPTIONS, path, page).await;
        assert_eq!(preflight.status(), 204);
        assert_eq!(preflight.headers()["access-control-allow-origin"], page);
        assert_eq!(preflight.headers()["access-control-allow-headers"], "authorization,mcp-param-a");
        assert!(!preflight.headers().contains_key("access-control-allow-credentials"));
        assert_eq!(send(Method::OPTIONS, path, "https://other.example.com").await.status(), 403);
    }
    let refused = send(Method::POST, "/mcp", page).await;
    assert!(
        refused.headers()["access-control-expose-headers"].to_str().unwrap().contains("WWW-Authenticate")
    );
    assert!(
        !send(Method::OPTIONS, "/api/status", page)
            .await
            .headers()
            .contains_key("access-control-allow-origin")
    );
}
