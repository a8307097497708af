//! A connection is reused when that is safe, and a request that may have run is never sent again.

use std::collections::BTreeMap;

use bytes::Bytes;
use http::{HeaderMap, Method};
use tokio::io::{AsyncReadExt, AsyncWriteExt};
use tokio::net::{TcpListener, TcpStream};

use crate::{Endpoint, RequestError};

const SIZED: &str = "HTTP/1.1 200 OK\r\ncontent-length: 2\r\n\r\nok";
const CHUNKED: &str = "HTTP/1.1 200 OK\r\ntransfer-encoding: chunked\r\n\r\n1\r\no\r\n1\r\nk\r\n0\r\n\r\n";

async fn server(path: &str) -> (TcpListener, Endpoint) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}{path}", listener.local_addr().unwrap());
    (listener, Endpoint::new(&url, &BTreeMap::new(), None).unwrap().without_proxy())
}

async fn get(endpoint: &Endpoint) -> Result<Option<Vec<u8>>, RequestError> {
    endpoint.send(Method::GET, HeaderMap::new(), Bytes::new()).await?.into_body().read(2).await
}

/// Reads the head of one request, writes `response`, and returns the head.
async fn answer(stream: &mut TcpStream, response: &str) -> String {
    let mut head = String::new();
    while !head.ends_with("\r\n\r\n") {
        head.push(stream.read_u8().await.unwrap().into());
    }
    stream.write_all(response.as_bytes()).await.unwrap();
    head
}

async fn accept_and_answer(listener: &TcpListener, response: &str) -> (TcpStream, String) {
    let mut stream = listener.accept().await.unwrap().0;
    let head = answer(&mut stream, response).await;
    (stream, head)
}

#[tokio::test]
async fn one_connection_carries_request_after_request() {
    let (listener, endpoint) = server("?a=b").await;
    let (first, (mut stream, head)) = tokio::join!(get(&endpoint), accept_and_answer(&listener, SIZED));
    assert_eq!(first.unwrap().unwrap(), b"ok");
    let start = format!("GET /?a=b HTTP/1.1\r\nhost: {}\r\n", listener.local_addr().unwrap());
    assert!(head.starts_with(&start), "{head}");
    drop(listener);
    for response in [CHUNKED, SIZED, CHUNKED] {
        let (body, _) = tokio::join!(async { get(&endpoint).await.unwrap() }, answer(&mut stream, response));
        assert_eq!(body.unwrap(), b"ok");
    }
}

#[tokio::test]
async fn a_connection_that_was_closed_while_idle_is_replaced() {
    let (listener, endpoint) = server("/").await;
    for _ in 0..3 {
        let (body, (stream, _)) =
            tokio::join!(async { get(&endpoint).await.unwrap() }, accept_and_answer(&listener, SIZED));
        assert_eq!(body.unwrap(), b"ok");
        drop(stream);
        // Lets the runtime poll its sockets.
        tokio::task::yield_now().await;
    }
}

#[tokio::test]
async fn a_request_that_the_server_read_is_not_sent_again() {
    let (listener, endpoint) = server("/").await;
    let (_, (mut stream, _)) = tokio::join!(get(&endpoint), accept_and_answer(&listener, SIZED));
    // A second attempt would now fail as `Unreachable`.
    drop(listener);
    let (outcome, _) = tokio::join!(get(&endpoint), async move { answer(&mut stream, "").await });
    assert!(matches!(outcome, Err(RequestError::Disconnected)), "{outcome:?}");
}

#[tokio::test]
async fn a_cut_body_is_an_error_and_a_long_one_closes_its_connection() {
    let (listener, endpoint) = server("/").await;
    let cut = async { drop(accept_and_answer(&listener, SIZED.trim_end_matches('k')).await) };
    assert!(matches!(tokio::join!(get(&endpoint), cut).0, Err(RequestError::Disconnected)));

    let long = "HTTP/1.1 200 OK\r\ncontent-length: 1000\r\n\r\nlong";
    let (body, (mut stream, _)) = tokio::join!(get(&endpoint), accept_and_answer(&listener, long));
    assert_eq!(body.unwrap(), None);
    assert_eq!(stream.read(&mut [0]).await.unwrap(), 0);
}
