//! The upstream's Streamable HTTP side, with sessions in the older era.

use std::convert::Infallible;
use std::sync::Arc;

use axum::body::{Body, to_bytes};
use axum::http::{Method, Request, StatusCode};
use axum::response::{IntoResponse, Response};
use futures_util::stream;
use hyper::body::Incoming;
use hyper::server::conn::http1;
use hyper::service::service_fn;
use hyper_util::rt::TokioIo;
use tokio::net::TcpStream;
use tokio::sync::mpsc;
use tokio_rustls::TlsAcceptor;
use tokio_rustls::rustls::ServerConfig;
use tokio_rustls::rustls::pki_types::PrivatePkcs8KeyDer;

use super::{Output, Received, State};
use crate::support::{Era, Message};

/// A new self-signed certificate for the loopback address in PEM, and the acceptor that presents it.
pub(super) fn self_signed_acceptor() -> (String, TlsAcceptor) {
    let made = rcgen::generate_simple_self_signed(["127.0.0.1".to_owned()]).unwrap();
    let key = PrivatePkcs8KeyDer::from(made.signing_key.serialize_der());
    #[expect(deprecated, reason = "a loopback test server needs no post-quantum key exchange")]
    let provider = tokio_rustls::rustls::crypto::ring::default_provider();
    let config = ServerConfig::builder_with_provider(provider.into())
        .with_safe_default_protocol_versions()
        .unwrap()
        .with_no_client_auth()
        .with_single_cert(vec![made.cert.der().clone()], key.into());
    (made.cert.pem(), Arc::new(config.unwrap()).into())
}

pub(super) async fn serve(socket: TcpStream, tls: Option<TlsAcceptor>, state: &State) {
    let service = service_fn(|request| async { Ok::<_, Infallible>(respond(request, state).await) });
    let server = http1::Builder::new();
    match tls {
        None => drop(server.serve_connection(TokioIo::new(socket), service).await),
        Some(tls) => {
            if let Ok(socket) = tls.accept(socket).await {
                drop(server.serve_connection(TokioIo::new(socket), service).await);
            }
        }
    }
}

async fn respond(request: Request<Incoming>, state: &State) -> Response {
    let (head, body) = request.into_parts();
    let message = Message::new(&to_bytes(Body::new(body), usize::MAX).await.unwrap_or_default(), None);
    let mut new_session = None;
    if state.era == Era::Older {
        let mut behaviour = state.behaviour.lock();
        match head.headers.get("mcp-session-id").map(|id| id.to_str().unwrap()) {
            None if message.method() == "initialize" => {
                behaviour.sessions_opened += 1;
                let id = format!("session-{}", behaviour.sessions_opened);
                behaviour.sessions.insert(id.clone());
                new_session = Some(id);
            }
            None => return (StatusCode::BAD_REQUEST, "no session").into_response(),
            Some(id) if !behaviour.sessions.contains(id) => return StatusCode::NOT_FOUND.into_response(),
            Some(id) if head.method == Method::DELETE => {
                behaviour.sessions.remove(id);
                return StatusCode::OK.into_response();
            }
            Some(_) => {}
        }
    }
    let (sender, mut outputs) = mpsc::unbounded_channel();
    if head.method == Method::GET && state.era == Era::Older {
        state.listen(sender, None);
        return events(None, outputs);
    }
    if head.method != Method::POST {
        return StatusCode::METHOD_NOT_ALLOWED.into_response();
    }
    let is_request = message.get("id").is_some() && !message.method().is_empty();
    state.handle(Received { message, era: state.era, sender, headers: head.headers });
    if !is_request {
        return StatusCode::ACCEPTED.into_response();
    }
    let mut response = match outputs.recv().await {
        Some(Output::Answer(body)) => ([("content-type", "application/json")], body).into_response(),
        Some(Output::Status(status)) => {
            (StatusCode::from_u16(status).unwrap(), "<h1>Sorry</h1>").into_response()
        }
        first => events(first, outputs),
    };
    if let Some(id) = new_session {
        response.headers_mut().insert("mcp-session-id", id.parse().unwrap());
    }
    response
}

fn events(first: Option<Output>, rest: mpsc::UnboundedReceiver<Output>) -> Response {
    let events = stream::unfold((first, rest), |(first, mut rest)| async {
        let output = if first.is_some() { first } else { rest.recv().await }?;
        let data = match output {
            Output::Message(data) => data,
            Output::Answer(data) => {
                rest.close();
                data
            }
            Output::Status(_) => return None,
        };
        let lines = data.split(|&byte| byte == b'\n').flat_map(|line| [b"data: ", line, b"\n"]);
        let event = lines.chain([b"\n".as_slice()]).collect::<Vec<_>>().concat();
        Some((Ok::<_, Infallible>(event), (None, rest)))
    });
    ([("content-type", "text/event-stream")], Body::from_stream(events)).into_response()
}
