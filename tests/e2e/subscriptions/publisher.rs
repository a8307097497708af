//! A feed's server, which answers with whatever bytes the test gives it, so that they can be broken HTTP.

use tokio::io::{AsyncBufReadExt, AsyncWriteExt, BufReader};
use tokio::net::{TcpListener, TcpStream};
use tokio::sync::watch;

use crate::support::EventLog;

type Exceptions = EventLog<(String, Vec<u8>)>;

pub(crate) struct Publisher {
    pub(crate) url: String,
    /// The head of each request, in lower case.
    pub(super) requests: EventLog<String>,
    answer: watch::Sender<Vec<u8>>,
    /// Other answers, each for the requests whose head has some text.
    exceptions: Exceptions,
}

pub(crate) fn list(etag: &str, contents: impl AsRef<[u8]>) -> Vec<u8> {
    let contents = contents.as_ref();
    let head = format!("HTTP/1.1 200 OK\r\netag: \"{etag}\"\r\ncontent-length: {}\r\n\r\n", contents.len());
    [head.as_bytes(), contents].concat()
}

pub(super) fn redirect(to: &str) -> Vec<u8> {
    format!("HTTP/1.1 302 Found\r\nlocation: {to}\r\ncontent-length: 0\r\n\r\n").into()
}

impl Publisher {
    /// Leaves requests waiting until it is given an answer.
    pub(super) async fn silent() -> Self {
        Self::of(Vec::new()).await
    }

    pub(crate) async fn of(answer: Vec<u8>) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/list", listener.local_addr().unwrap());
        let publisher = Self {
            url,
            requests: EventLog::new(),
            answer: watch::Sender::new(answer),
            exceptions: EventLog::new(),
        };
        let exceptions = publisher.exceptions.clone();
        let (requests, answers) = (publisher.requests.clone(), publisher.answer.subscribe());
        tokio::spawn(async move {
            while let Ok((stream, _)) = listener.accept().await {
                tokio::spawn(respond(
                    BufReader::new(stream),
                    requests.clone(),
                    answers.clone(),
                    exceptions.clone(),
                ));
            }
        });
        publisher
    }

    pub(super) fn answer(&self, answer: Vec<u8>) {
        self.answer.send_replace(answer);
    }

    pub(super) fn answer_if(&self, text: &str, answer: Vec<u8>) {
        self.exceptions.push((text.into(), answer));
    }

    pub(super) async fn asked(&self, text: &str) -> String {
        self.requests.take(&format!("a request with {text:?}"), |head| head.contains(text)).await
    }
}

async fn respond(
    mut stream: BufReader<TcpStream>,
    requests: EventLog<String>,
    mut answers: watch::Receiver<Vec<u8>>,
    exceptions: Exceptions,
) -> Option<()> {
    let mut head = String::new();
    while stream.read_line(&mut head).await.ok()? > "\r\n".len() {}
    head.make_ascii_lowercase();
    requests.push(head.clone());
    let answer = answers.wait_for(|answer| !answer.is_empty()).await.ok()?.clone();
    let exception = exceptions.all().into_iter().rfind(|(text, _)| head.contains(text));
    let answer = exception.map_or(answer, |(_, answer)| answer);
    let held = head.lines().find_map(|line| line.strip_prefix("if-none-match: "));
    let unchanged = held.is_some_and(|etag| String::from_utf8_lossy(&answer).contains(etag));
    stream.write_all(if unchanged { b"HTTP/1.1 304 Not Modified\r\n\r\n" } else { &answer }).await.ok()
}
