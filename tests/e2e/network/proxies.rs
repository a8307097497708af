//! Outgoing requests through a real proxy.

use serde_json::json;

use super::{assert_echoes, failure_of};
use crate::support::{Era, Project, Proxy, Transport, Upstream, rule};

const PRODUCT: &str = concat!("wardpost/", env!("CARGO_PKG_VERSION"));

#[tokio::test]
async fn http_is_forwarded_and_https_is_tunnelled_unless_no_proxy_exempts_the_server() {
    let Some(proxy) = Proxy::start("").await else { return };
    let plain = Upstream::start(Transport::Http, Era::Older).await;
    let secure = Upstream::start(Transport::Https, Era::Newer).await;
    let exempt = Upstream::start(Transport::Http, Era::Newer).await;
    let tables = plain.table("plain") + &secure.table("secure") + &exempt.table("exempt");
    let project = Project::with(&(tables + "headers = { User-Agent = \"mine\" }\n"));
    let roots = project.write("roots.pem", &secure.certificate);
    let project = project
        .with_variable("http_proxy", &proxy.url())
        .with_variable("HTTPS_PROXY", &proxy.url())
        .with_variable("NO_PROXY", &format!("example.com, {}", exempt.address()))
        .with_variable("SSL_CERT_FILE", roots.to_str().unwrap());
    let gateway = project.serve().await;

    for name in ["exempt", "plain", "secure", "plain", "secure"] {
        assert_echoes(&gateway, name, Era::Older).await;
    }

    proxy.receives(&format!("POST http://{}/mcp", plain.address())).await;
    proxy.receives(&format!("CONNECT {}", secure.address())).await;
    assert!(!proxy.log().contains(&exempt.address().to_string()));
    for (upstream, agent) in [(&plain, PRODUCT), (&secure, PRODUCT), (&exempt, "mine")] {
        let call = upstream.calls().remove(0);
        assert_eq!([call.header("user-agent"), call.header("proxy-authorization")], [Some(agent), None]);
    }
}

#[tokio::test]
async fn a_proxy_that_fails_is_named_without_its_password_and_is_never_bypassed() {
    let settings = "ConnectPort 443\nFilter \"/dev/null\"\nFilterDefaultDeny Yes";
    let Some(proxy) = Proxy::start(settings).await else { return };
    let plain = Upstream::start(Transport::Http, Era::Older).await;
    let secure = Upstream::start(Transport::Https, Era::Older).await;
    let unused = tokio::net::TcpSocket::new_v4().unwrap();
    unused.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    for (url, cause) in [
        (proxy.url(), "403"),
        (
            format!("http://{}", proxy.address),
            "407 Proxy Authentication Required: it wants a user and password",
        ),
        (proxy.url().replace("ana:", "bo:"), "HTTP status 40"),
        (proxy.url().replace(&proxy.address, &unused.local_addr().unwrap().to_string()), "is unreachable"),
        (proxy.url().replace("http:", "socks5:"), "unsupported scheme socks5"),
    ] {
        let project =
            Project::with(&(plain.table("plain") + &secure.table("secure"))).with_variable("ALL_PROXY", &url);
        let gateway = project.serve().await;
        for name in ["plain", "secure"] {
            let failure = failure_of(&gateway, name).await;
            assert!(
                [cause, "the proxy", "ALL_PROXY", "NO_PROXY"].iter().all(|it| failure.contains(it)),
                "{failure}"
            );
            assert!(!(failure + &gateway.process.stderr()).contains(Proxy::PASSWORD));
        }
    }
    assert!(plain.received().is_empty() && secure.received().is_empty());
}

#[tokio::test]
async fn feeds_and_webhooks_use_the_proxy_too() {
    let Some(proxy) = Proxy::start("").await else { return };
    let (url, _server) = super::serve(axum::Router::new().fallback(async || "evil.example\n")).await;
    let tables = format!(
        "[approvals]\nwebhook_url = \"{url}/hook\"\n{}[[plugins]]\nname = \"threats\"\nsource = \"builtin:threat-feed\"\n\
         [[plugins.feeds]]\nname = \"hosts.txt\"\nurl = \"{url}/feed\"\n",
        rule("ask", "mail__*", "hold")
    );
    let project = Project::with(&tables).with_variable("HTTP_PROXY", &proxy.url());
    let gateway = project.serve().await;

    assert_eq!(gateway.evaluate(json!({"tool": "mail__send"})).await["verdict"], "hold");

    proxy.receives(&format!("GET {url}/feed")).await;
    proxy.receives(&format!("POST {url}/hook")).await;
}

#[tokio::test]
async fn a_demo_does_not_need_the_proxy() {
    let project = Project::new().with_variable("all_proxy", "socks5://127.0.0.1:9");
    project.run(&["demo", "delegation"]).await.exits(0);
}
