//! A server with one tool, `read`, over HTTP or standard input and output.

use std::io::{self, BufWriter, Write};
use std::net::SocketAddr;
use std::process::ExitCode;

use serde::Deserialize;
use serde_json::Value;
use serde_json::value::RawValue;
use tokio::net::{TcpListener, TcpSocket, TcpStream};

use super::http::Connection;
use super::results;

/// The argument that makes the benchmark's own program this server.
pub(crate) const ON_STDIO: &str = "upstream";

const INITIALIZE_RESULT: &str = r#"{"protocolVersion":"2025-11-25","capabilities":{"tools":{}},"serverInfo":{"name":"up","version":"1"}}"#;
const TOOLS: &str = r#"{"tools":[{"name":"read","inputSchema":{"type":"object"}}]}"#;

#[derive(Deserialize)]
struct Request<'a> {
    #[serde(borrow)]
    id: Option<&'a RawValue>,
    method: &'a str,
    #[serde(default)]
    params: Params,
}

#[derive(Default, Deserialize)]
struct Params {
    arguments: Option<Arguments>,
}

#[derive(Deserialize)]
struct Arguments {
    kilobytes: usize,
    page: usize,
}

/// The pieces of the reply to `request`. None for a notification.
fn answer(request: &str) -> Option<[&str; 5]> {
    let Request { id, method, params } = serde_json::from_str(request).unwrap();
    let id = id?.get();
    Some(match (method, params.arguments) {
        ("tools/call", Some(Arguments { kilobytes, page })) => {
            results::reply(id, results::wanted(kilobytes, page))
        }
        ("initialize", _) => results::reply(id, INITIALIZE_RESULT),
        ("tools/list", _) => results::reply(id, TOOLS),
        _ => [
            r#"{"jsonrpc":"2.0","id":"#,
            id,
            r#","error":"#,
            r#"{"code":-32601,"message":"no such method"}"#,
            "}",
        ],
    })
}

pub(crate) fn command() -> [String; 2] {
    [std::env::current_exe().unwrap().to_str().unwrap().into(), ON_STDIO.into()]
}

/// Serves on standard input and output. A call with a progress token first gets as many `notes` as it asks for.
pub(crate) fn serve_stdio() -> ExitCode {
    let mut output = BufWriter::new(io::stdout().lock());
    for line in io::stdin().lines() {
        let line = line.unwrap();
        if line.contains("progressToken") {
            let params = &serde_json::from_str::<Value>(&line).unwrap()["params"];
            let notification = results::progress(&params["_meta"]["progressToken"]);
            for _ in 0..params["arguments"]["notes"].as_u64().unwrap_or(0) {
                writeln!(output, "{notification}").unwrap();
            }
        }
        if let Some(reply) = answer(&line) {
            reply.iter().chain(&["\n"]).for_each(|piece| output.write_all(piece.as_bytes()).unwrap());
            output.flush().unwrap();
        }
    }
    ExitCode::SUCCESS
}

/// Serves on a thread of its own, so that a call made directly crosses between threads like any other.
pub(crate) fn serve_http() -> SocketAddr {
    serve_on(TcpSocket::new_v4().unwrap())
}

/// The same with small send buffers, so that the kernel does not hold the results that the gateway leaves unread.
pub(crate) fn serve_http_unbuffered() -> SocketAddr {
    let socket = TcpSocket::new_v4().unwrap();
    socket.set_send_buffer_size(128 << 10).unwrap();
    serve_on(socket)
}

fn serve_on(socket: TcpSocket) -> SocketAddr {
    socket.bind(([127, 0, 0, 1], 0).into()).unwrap();
    let listener = socket.listen(1024).unwrap().into_std().unwrap();
    let address = listener.local_addr().unwrap();
    std::thread::spawn(|| {
        tokio::runtime::Builder::new_current_thread().enable_io().build().unwrap().block_on(async {
            let listener = TcpListener::from_std(listener).unwrap();
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(serve_connection(stream));
            }
        });
    });
    address
}

async fn serve_connection(stream: TcpStream) -> io::Result<()> {
    let (mut connection, mut request) = (Connection::new(stream), String::new());
    loop {
        let (head, body) = connection.read().await?;
        let is_post = head.starts_with("POST ");
        body.clone_into(&mut request);
        match is_post.then(|| answer(&request)) {
            Some(Some(reply)) => connection.write("HTTP/1.1 200 OK", &reply).await?,
            Some(None) => connection.write("HTTP/1.1 202 Accepted", &[]).await?,
            None => connection.write("HTTP/1.1 405 Method Not Allowed", &[]).await?,
        }
    }
}

/// The table that names an HTTP server `up` in a configuration.
pub(crate) fn table(address: SocketAddr) -> String {
    format!("[upstreams.up]\nurl = \"http://{address}/mcp\"\n")
}
