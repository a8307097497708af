//! A login whose browser comes back to a loopback port of this process (RFC 8252).

use std::net::Ipv4Addr;
use std::time::Duration;

use axum::Router;
use axum::extract::RawQuery;
use axum::response::Redirect;
use axum::routing::get;
use http::StatusCode;
use tokio::net::TcpListener;
use tokio::sync::{mpsc, oneshot};
use tokio::task::JoinHandle;
use tokio::time::timeout;
use uuid::Uuid;
use wardpost_oauth::{Error, Holder, PendingLogin, ProtectedServer, Redirection};
use wardpost_operations::Operator;

const CALLBACK_PATH: &str = "/callback";

/// How long the browser gets to read its last page.
const LAST_PAGE: Duration = Duration::from_secs(1);

/// A status and plain text.
type Page = (StatusCode, String);

/// What the authorization server answered, and the browser that waits for the outcome, if it came in one.
type Arrival = (Redirection, Option<oneshot::Sender<Page>>);

/// A login that is listening. Dropping it closes the port.
pub(super) struct LoopbackLogin {
    /// A short URL that leads to the authorization server. No other user of the machine can guess it.
    pub(super) link: String,
    pending: PendingLogin,
    operator: Operator,
    server: ProtectedServer,
    sender: mpsc::Sender<Arrival>,
    arrivals: mpsc::Receiver<Arrival>,
    stop: oneshot::Sender<()>,
    serving: JoinHandle<std::io::Result<()>>,
}

impl LoopbackLogin {
    pub(super) async fn begin(
        operator: Operator,
        server: ProtectedServer,
        holder: Holder,
    ) -> Result<Self, Error> {
        let port = server.settings().callback_port.unwrap_or(0);
        let cannot_listen = |error| Error::Unavailable(format!("cannot listen on 127.0.0.1:{port}: {error}"));
        let listener = TcpListener::bind((Ipv4Addr::LOCALHOST, port)).await.map_err(cannot_listen)?;
        let origin = format!("http://{}", listener.local_addr().map_err(cannot_listen)?);
        let pending =
            PendingLogin::begin(operator.store(), &server, holder, &format!("{origin}{CALLBACK_PATH}"))
                .await?;

        let ((sender, arrivals), (stop, stopped)) = (mpsc::channel(1), oneshot::channel());
        let (state, to_login) = (pending.state.clone(), sender.clone());
        let path = format!("/connect/{}", Uuid::new_v4().simple());
        let routes = Router::new()
            .route(&path, get(Redirect::to(&pending.url)))
            .route(CALLBACK_PATH, get(move |RawQuery(query)| receive(query, state, to_login)));
        let serving =
            axum::serve(listener, routes).with_graceful_shutdown(async { stopped.await.unwrap_or(()) });
        let serving = tokio::spawn(serving.into_future());
        Ok(Self { link: origin + &path, pending, operator, server, sender, arrivals, stop, serving })
    }

    /// The authorization URL.
    pub(super) fn url(&self) -> &str {
        &self.pending.url
    }

    /// A function that takes the address at which a browser elsewhere has ended.
    pub(super) fn paster(&self) -> impl Fn(&str) + use<> {
        let (state, sender) = (self.pending.state.clone(), self.sender.clone());
        move |line| {
            let line = line.trim().trim_matches(['"', '\'']);
            let query = line.split_once('?').map_or(line, |(_, query)| query);
            let answer = Redirection::parse(query.split('#').next().unwrap_or_default());
            if answer.state() == state && !query.contains("code_challenge=") {
                let _ = sender.try_send((answer, None));
            } else if !line.is_empty() {
                tracing::warn!(
                    "that is not where this login ends; paste the whole address that has {CALLBACK_PATH}?"
                );
            }
        }
    }

    /// Waits for the browser, and puts the connection into use.
    pub(super) async fn finish(self) -> Result<(), Error> {
        let Self { pending, operator, server, mut arrivals, stop, serving, .. } = self;
        let late = || {
            Error::Unavailable(format!(
                "nobody logged in within {} minutes",
                PendingLogin::LIFETIME.as_secs() / 60
            ))
        };
        let (answer, browser) =
            timeout(PendingLogin::LIFETIME, arrivals.recv()).await.ok().flatten().ok_or_else(late)?;
        drop(arrivals);
        let outcome =
            async { operator.connect_upstream(&server, &pending.finish(&server, &answer).await?).await }
                .await;
        if let Some(browser) = browser {
            let _ = browser.send(match &outcome {
                Ok(()) => (
                    StatusCode::OK,
                    format!("Wardpost is connected to {}. You can close this page.", server.label()),
                ),
                Err(error) => (StatusCode::BAD_REQUEST, format!("The login failed: {error}")),
            });
        }
        drop(stop);
        let _ = timeout(LAST_PAGE, serving).await;
        outcome
    }
}

/// Any web page can send a browser here, so an answer without the login's `state` does not end it.
async fn receive(query: Option<String>, state: String, to_login: mpsc::Sender<Arrival>) -> Page {
    let (answer, (browser, page)) = (Redirection::parse(&query.unwrap_or_default()), oneshot::channel());
    let stray = (StatusCode::BAD_REQUEST, "This answer belongs to no login that is under way.".into());
    if answer.state() != state || to_login.send((answer, Some(browser))).await.is_err() {
        return stray;
    }
    page.await.unwrap_or(stray)
}
