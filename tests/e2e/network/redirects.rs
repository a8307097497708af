//! Servers that redirect or that refuse a probe, and clients that add a slash.

use axum::Router;
use axum::body::to_bytes;
use axum::extract::Request;
use axum::http::StatusCode;
use axum::response::IntoResponse;
use serde_json::json;
use tokio::task::JoinSet;

use super::{assert_echoes, failure_of, serve};
use crate::support::{AGENT_KEY, Era, EventLog, Project, Transport, Upstream};

/// A server in front of an upstream. `/STATUS?to=URL` redirects, and `/strict/STATUS` refuses `server/discover`.
struct Front {
    url: String,
    /// The method and path of each request.
    requests: EventLog<String>,
    _server: JoinSet<()>,
}

impl Front {
    async fn of(upstream: &Upstream) -> Self {
        let (requests, behind) = (EventLog::new(), format!("http://{}/mcp", upstream.address()));
        let log = requests.clone();
        let answer = move |request: Request| async move {
            let (head, body) = request.into_parts();
            let (path, body) = (head.uri.path(), to_bytes(body, usize::MAX).await.unwrap());
            log.push(format!("{} {path}", head.method));
            let status = path.split('/').find_map(|part| part.parse::<StatusCode>().ok());
            match (status, head.uri.query().and_then(|query| query.strip_prefix("to="))) {
                (Some(status), Some(to)) => return (status, [("location", to.to_owned())]).into_response(),
                (Some(status), None) if String::from_utf8_lossy(&body).contains("server/discover") => {
                    return status.into_response();
                }
                _ if head.method == "GET" => return StatusCode::METHOD_NOT_ALLOWED.into_response(),
                _ => {}
            }
            let http = reqwest::Client::builder().no_proxy().build().unwrap();
            let response =
                http.request(head.method, behind).headers(head.headers).body(body).send().await.unwrap();
            (response.status(), response.headers().clone(), response.bytes().await.unwrap()).into_response()
        };
        let (url, server) = serve(Router::new().fallback(answer)).await;
        Self { url, requests, _server: server }
    }

    fn table(&self, name: &str, path: &str) -> String {
        format!("[upstreams.{name}]\nurl = \"{}{path}\"\nheaders = {{ X-Key = \"made-up\" }}\n", self.url)
    }
}

#[tokio::test]
async fn a_redirect_within_the_origin_is_followed_and_a_permanent_one_only_once() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let front = Front::of(&upstream).await;
    let permanent = front.table("permanent", &format!("/308?to={}/new", front.url));
    let project = Project::with(&(front.table("temporary", "/307?to=mcp/") + &permanent));
    let gateway = project.serve().await;

    for (path, end) in [("/mcp/temporary/", "/mcp/"), ("/mcp/permanent", "/new")] {
        let client = gateway.client(path, AGENT_KEY, Era::Older).await;
        assert_eq!(client.call("echo", json!({"text": "hello"})).await.text(), "hello");
        front.requests.take("the GET", |request| *request == format!("GET {end}")).await;
        client.leave().await;
        front.requests.take("the DELETE", |request| *request == format!("DELETE {end}")).await;
    }

    let count = |end: &str| front.requests.all().iter().filter(|request| request.ends_with(end)).count();
    assert_eq!([count("/307"), count("/308")], [count("/mcp/"), 1]);
    assert_eq!(
        Vec::from_iter(upstream.calls().iter().map(|call| call.header("x-key"))),
        [Some("made-up"); 2]
    );
}

#[tokio::test]
async fn any_other_redirect_is_named_and_not_followed() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let (front, other) = (Front::of(&upstream).await, format!("http://{}", upstream.address()));
    let cases = [
        ("foreign", format!("/307?to={other}/mcp?key=secret"), format!("{other}/mcp (HTTP status 307")),
        ("keyed", format!("/308/secret-0123?to={other}/secret-0123/mcp"), format!("{other}/…/mcp")),
        ("found", "/302?to=/mcp".into(), format!("{}/mcp (HTTP status 302", front.url)),
        ("circle", "/307?to=".into(), "redirected too often".into()),
    ];
    let project =
        Project::with(&cases.iter().map(|(name, path, _)| front.table(name, path)).collect::<String>());
    let gateway = project.serve().await;

    for (name, _, named) in &cases {
        let failure = failure_of(&gateway, name).await;
        assert!(failure.contains(named) && !failure.contains("secret"), "{failure}");
    }
    assert!(upstream.received().is_empty());
}

#[tokio::test]
async fn an_older_server_may_refuse_the_probe_with_any_status() {
    let upstream = Upstream::start(Transport::Http, Era::Older).await;
    let front = Front::of(&upstream).await;
    let statuses = ["401", "403", "406", "500"];
    let project =
        Project::with(&statuses.map(|status| front.table(status, &format!("/strict/{status}"))).concat());
    let gateway = project.serve().await;

    let names = gateway.client("/mcp/", AGENT_KEY, Era::Newer).await.tool_names().await;

    for status in statuses {
        assert!(names.contains(&format!("{status}__echo")), "{names:?}");
        assert_echoes(&gateway, status, Era::Newer).await;
    }
    for path in ["/mcp//", "/mcp/401//", "/mcp/401/more"] {
        assert_eq!(gateway.answer(gateway.post(path, "{}").bearer_auth(AGENT_KEY)).await.status, Some(404));
    }
}
