//! Sends a request with an account's OAuth token, and once more if the server wants a newer one.

use std::sync::Arc;

use ::http::header::AUTHORIZATION;
use ::http::{HeaderMap, Response};
use wardpost_http_client::{Body, RequestError};

use crate::error::UpstreamError;
use crate::oauth::{AccessToken, Account, Rejection};

/// `exchange` makes the request with the headers that it is given, in a session that began under the account's `login`.
pub(super) async fn send<F: Future<Output = Result<Response<Body>, RequestError>>>(
    account: Option<&Arc<dyn Account>>,
    login: u64,
    headers: HeaderMap,
    exchange: impl Fn(HeaderMap) -> F,
) -> Result<Response<Body>, UpstreamError> {
    // The paths with a token are boxed, so that the future of a call without one has no room for them.
    if let Some(account) = account.filter(|account| account.may_have_token()) {
        return Box::pin(send_with_token(account, login, headers, exchange)).await;
    }
    let response = exchange(headers).await?;
    let Some((account, rejection)) = account.zip(Rejection::of(&response, None)) else { return Ok(response) };
    drop(response);
    account.clone().replacement(rejection).await?;
    // The headers were not kept, but the caller sends a request again that was turned away unread.
    Err(UpstreamError::SessionLost)
}

async fn send_with_token<F: Future<Output = Result<Response<Body>, RequestError>>>(
    account: &Arc<dyn Account>,
    login: u64,
    headers: HeaderMap,
    exchange: impl Fn(HeaderMap) -> F,
) -> Result<Response<Body>, UpstreamError> {
    // Another login may be another user's, so the caller must send the request again in a new session.
    let check_login =
        || if account.login_number() == login { Ok(()) } else { Err(UpstreamError::SessionLost) };
    let token = account.clone().token().await?;
    check_login()?;
    let response = exchange(with_token(headers.clone(), token.as_ref())).await?;
    let Some(rejection) = Rejection::of(&response, token.as_ref()) else { return Ok(response) };
    drop(response);

    let token = account.clone().replacement(rejection).await?;
    check_login()?;
    let response = exchange(with_token(headers, Some(&token))).await?;
    match Rejection::of(&response, Some(&token)) {
        Some(rejection) => Err(account.clone().give_up(rejection).await),
        None => Ok(response),
    }
}

fn with_token(mut headers: HeaderMap, token: Option<&AccessToken>) -> HeaderMap {
    headers.extend(token.map(|token| (AUTHORIZATION, token.header.clone())));
    headers
}
