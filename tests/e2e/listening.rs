//! How `serve` listens: TLS, and the bounds on what an agent has in flight and on connections without a key.

use reqwest::Method;
use serde_json::json;
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::TcpStream;

use crate::support::{
    ADMIN_KEY, AGENT_KEY, Fixture, Process, Project, Route, notification, text_result, with_timeout,
};

const TLS: &str = "[gateway]\ntls_cert = \"cert.pem\"\ntls_key = \"key.pem\"\n";

fn issue(project: &Project) {
    let identity = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    project.replace("cert.pem", identity.cert.pem());
    project.replace("key.pem", identity.signing_key.serialize_pem());
}

#[tokio::test]
async fn tls_serves_a_real_client_and_takes_a_renewed_certificate() {
    let project = Project::with(TLS);
    issue(&project);
    std::fs::copy(project.path("cert.pem"), project.path("first.pem")).unwrap();
    let serve = Process::spawn(&mut project.command(&["serve", "--listen", "127.0.0.1:0"]));
    let link = serve
        .says("dashboard at https://")
        .await
        .split(' ')
        .find(|word| word.starts_with("https"))
        .unwrap()
        .to_owned();
    let url = serve.says("listening on https://").await.rsplit(' ').next().unwrap().to_owned();
    let curl = async |trusted: &str, arguments: &[&str]| {
        let mut curl = tokio::process::Command::new("curl");
        curl.args(["--silent", "--noproxy", "*", "--cacert"]).arg(project.path(trusted)).args(arguments);
        String::from_utf8(with_timeout("curl", curl.output()).await.unwrap().stdout).unwrap()
    };
    let (key, health) = (format!("Authorization: Bearer {AGENT_KEY}"), format!("{url}/healthz"));
    let question = json!({"tool": "fs__read", "arguments": {"path": project.path("key.pem")}}).to_string();
    assert!(
        curl("first.pem", &["-H", &key, "-d", &question, &format!("{url}/v1/evaluate")])
            .await
            .contains("protected_path")
    );
    assert!(curl("first.pem", &["--include", &link]).await.contains("; Secure"));

    project.replace("key.pem", "half of a renewal");
    assert_eq!(curl("first.pem", &[&health]).await, "ok\n");
    serve.says("the earlier certificate keeps serving").await;
    issue(&project);
    assert_eq!([curl("first.pem", &[&health]).await, curl("cert.pem", &[&health]).await], ["", "ok\n"]);
}

#[tokio::test]
async fn a_key_of_another_certificate_stops_the_start() {
    let project = Project::with(TLS);
    issue(&project);
    project.replace("key.pem", rcgen::KeyPair::generate().unwrap().serialize_pem());
    assert!(
        project.run(&["serve", "--listen", "127.0.0.1:0"]).await.exits(2).stderr.contains("cannot serve TLS")
    );
}

on_routes!(an_agent_past_its_share_is_refused_and_others_are_not: [direct_http, merged_stdio]);
async fn an_agent_past_its_share_is_refused_and_others_are_not(route: Route) {
    let stage = Fixture::open(route, "[limits]\nrequests_per_agent = 2\n").await;
    let ((first, _), (second, answered)) = (stage.begin_call().await, stage.begin_call().await);

    stage.call("echo", json!({})).await.assert_error(-32603, 429);
    let gateway = stage.gateway();
    let refused = gateway.request(Method::POST, "/v1/evaluate").bearer_auth(AGENT_KEY).send().await.unwrap();
    assert_eq!((refused.status().as_u16(), refused.headers().contains_key("retry-after")), (429, true));
    let others =
        stage.other_client().await.request("tools/call", stage.params("echo", json!({"text": "mine"}))).await;
    assert_eq!(others.text(), "mine");

    stage.client.tell(&notification("notifications/cancelled", json!({"requestId": first}))).await;
    stage.upstream.receives("notifications/cancelled").await;
    answered.reply(text_result("done"));
    assert_eq!(stage.client.answer_to(second).await.text(), "done");
    stage.still_serves().await;
}

/// Sends a POST to `/mcp/up` whose head ends with `rest`, and leaves the connection open and unread.
async fn post_raw(stage: &Fixture, rest: &str) -> TcpStream {
    let mut stream = TcpStream::connect(stage.gateway().url.trim_start_matches("http://")).await.unwrap();
    let head = format!("POST /mcp/up HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer {AGENT_KEY}\r\n");
    stream.write_all((head + rest).as_bytes()).await.unwrap();
    stream
}

/// Waits until a small request of the agent's is answered with `status`.
async fn comes_to(stage: &Fixture, status: u16) {
    let ask = || stage.gateway().post("/v1/evaluate", r#"{"tool": "up__echo"}"#).bearer_auth(AGENT_KEY);
    with_timeout("that status", async {
        while stage.gateway().answer(ask()).await.status != Some(status) {}
    })
    .await;
}

#[tokio::test]
async fn a_body_of_no_stated_length_and_an_unread_reply_take_from_the_share() {
    let stage = Fixture::open(Route::named("direct_stdio"), "[limits]\nrequests_per_agent = 3\n").await;
    let (_, _in_hand) = stage.begin_call().await;

    let chunk = " ".repeat(1 << 20);
    let mut sender =
        post_raw(&stage, &format!("Transfer-Encoding: chunked\r\n\r\n{:x}\r\n{chunk}\r\n", chunk.len()))
            .await;
    // The gateway refuses whichever of the two comes to the limit last.
    let mut status = [0; 12];
    tokio::select! {
        _ = sender.read_exact(&mut status) => assert_eq!(&status, b"HTTP/1.1 429"),
        () = comes_to(&stage, 429) => {}
    }
    drop(sender);
    comes_to(&stage, 200).await;

    let call = json!({"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": stage.params("puppet", json!({}))});
    let reader = post_raw(&stage, &format!("Content-Length: {}\r\n\r\n{call}", call.to_string().len())).await;
    stage.upstream.puppet_call().await.reply(text_result(&"a ".repeat(7 << 20)));
    reader.readable().await.unwrap();
    comes_to(&stage, 429).await;
    drop(reader);
    comes_to(&stage, 200).await;
}

/// Starts `serve` with few descriptors, and returns it with its URL.
async fn serve_with_descriptors(project: &Project, descriptors: u32) -> (Process, String) {
    let serve = project.command(&["serve", "--listen", "127.0.0.1:0"]);
    let serve = serve.as_std();
    let mut limited = tokio::process::Command::new("sh");
    limited.args(["-c", &format!("ulimit -n {descriptors} && exec \"$@\""), "sh"]);
    limited.arg(serve.get_program()).args(serve.get_args()).current_dir(project.folder());
    let process =
        Process::spawn(limited.envs(serve.get_envs().filter_map(|(name, value)| Some((name, value?)))));
    let url = process.says("listening on http").await.rsplit(' ').next().unwrap().to_owned();
    (process, url)
}

async fn connect_and_send(url: &str, bytes: &str) -> TcpStream {
    let mut stream = TcpStream::connect(url.rsplit('/').next().unwrap()).await.unwrap();
    stream.write_all(bytes.as_bytes()).await.unwrap();
    stream
}

async fn is_closed(stream: &mut TcpStream) {
    drop(with_timeout("the connection to be closed", stream.read_to_end(&mut Vec::new())).await);
}

/// Silence, half a head, a whole request with a wrong key, and a body that never comes.
const KEYLESS: [&str; 4] = [
    "",
    "GET /healthz HTTP/1.1\r\nHost: local",
    "POST /mcp HTTP/1.1\r\nHost: localhost\r\nAuthorization: Bearer wrong\r\nContent-Length: 2\r\n\r\n{}",
    "POST /login HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9\r\n\r\n{",
];

#[tokio::test]
async fn many_connections_without_a_key_leave_room_for_agents_and_reloads() {
    for settings in ["", TLS] {
        let project = Project::with(settings);
        issue(&project);
        let (serve, url) = serve_with_descriptors(&project, 128).await;

        let mut crowd = Vec::new();
        // Under TLS, the second is the start of a handshake's first record.
        let openings = if settings.is_empty() { &KEYLESS[..] } else { &["", "\x16\x03\x01"] };
        for opening in openings.iter().cycle().take(300) {
            crowd.push(connect_and_send(&url, opening).await);
        }
        serve.says("connections have shown no key").await;

        let mut curl = tokio::process::Command::new("curl");
        curl.args(["--silent", "--noproxy", "*", "--cacert"]).arg(project.path("cert.pem"));
        curl.args(["-H", &format!("Authorization: Bearer {AGENT_KEY}"), "-d", r#"{"tool": "a__b"}"#]);
        let answer = with_timeout("curl", curl.arg(format!("{url}/v1/evaluate")).output()).await.unwrap();
        assert!(String::from_utf8_lossy(&answer.stdout).contains(r#""verdict":"allow""#), "{answer:?}");
        project.configure(&format!("{settings}[limits]\nnesting = 99\n"));
        serve.says("generation 2 is live").await;
        assert!(!serve.stderr().contains("Too many open files"));
    }
}

#[tokio::test]
async fn a_connection_is_closed_unless_it_shows_a_key() {
    let stage = Fixture::open(Route::named("direct_http"), "").await;
    let (gateway, (id, call)) = (stage.gateway(), stage.begin_call().await);
    let login =
        gateway.post("/login", json!({"key": ADMIN_KEY}).to_string()).header("wardpost-dashboard", "1");
    let login = login.header("host", "localhost").send().await.unwrap();
    let cookie = login.headers()["set-cookie"].to_str().unwrap().split(';').next().unwrap();
    let status = |proof: &str| format!("GET /api/status HTTP/1.1\r\nHost: localhost\r\n{proof}\r\n\r\n");
    let mut known = Vec::new();
    for proof in [format!("Authorization: Bearer {ADMIN_KEY}"), format!("Cookie: {cookie}")] {
        known.push(connect_and_send(&gateway.url, &status(&proof)).await);
    }

    let mut keyless = Vec::new();
    for opening in KEYLESS.into_iter().chain(["GET /healthz HTTP/1.1\r\nHost: localhost\r\n\r\n"]) {
        keyless.push(connect_and_send(&gateway.url, opening).await);
    }
    for stream in &mut keyless {
        is_closed(stream).await;
    }

    for stream in &mut known {
        stream.write_all(status("Connection: close").as_bytes()).await.unwrap();
        let mut answers = String::new();
        with_timeout("both answers", stream.read_to_string(&mut answers)).await.unwrap();
        assert!(answers.starts_with("HTTP/1.1 200") && answers.contains("HTTP/1.1 401"), "{answers}");
    }
    call.reply(text_result("done"));
    assert_eq!(stage.client.answer_to(id).await.text(), "done");
}
