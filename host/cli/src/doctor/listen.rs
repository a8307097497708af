//! Checks that `serve` could listen on its address, or is listening there already.

use std::io;
use std::net::SocketAddr;
use std::time::Duration;

use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};
use tokio::time::timeout;
use wardpost_http_server::Tls;

use super::report::Check;
use super::subject::Subject;

pub(super) const NAME: &str = "listen";

/// A gateway on this machine answers in milliseconds.
const ANSWER_TIMEOUT: Duration = Duration::from_secs(3);

/// Past the headers and the first metric.
const ANSWER_BYTES: u64 = 4096;

pub(super) async fn check(subject: &Subject) -> Vec<Check> {
    // `wrap` and `hook` do not listen.
    if subject.is_default {
        return Vec::new();
    }
    let (address, tls) = (subject.config.gateway.listen, Tls::load(&subject.config));
    let fix = "set another `listen` in [gateway]";
    let listen = match TcpListener::bind(address).await {
        Ok(_) => Check::ok(NAME, format!("{address} is free")),
        Err(error) if error.kind() != io::ErrorKind::AddrInUse => {
            Check::failed(NAME, format!("cannot listen on {address}: {error}")).with_fix(fix)
        }
        Err(_) if subject.config.gateway.tls_cert.is_some() => Check::warning(
            NAME,
            format!("{address} is in use, which is right only if this gateway is running"),
        ),
        Err(_) if is_gateway(address).await => Check::ok(NAME, format!("a gateway is running on {address}")),
        Err(_) => Check::failed(NAME, format!("{address} is in use by another program")).with_fix(fix),
    };
    let certificate = match tls {
        Ok(tls) => tls.map(|_| Check::ok("tls", "the certificate and its key load")),
        Err(error) => Some(Check::failed("tls", error)),
    };
    [listen].into_iter().chain(certificate).collect()
}

/// Asks over a socket of its own, since the shared client would go through a proxy for all but loopback addresses.
async fn is_gateway(address: SocketAddr) -> bool {
    let mut answer = Vec::new();
    let asking = async {
        let mut stream = TcpStream::connect(address).await?;
        stream.write_all(b"GET /metrics HTTP/1.0\r\nHost: localhost\r\n\r\n").await?;
        stream.take(ANSWER_BYTES).read_to_end(&mut answer).await
    };
    let _ = timeout(ANSWER_TIMEOUT, asking).await;
    String::from_utf8_lossy(&answer).contains("# HELP wardpost_")
}
