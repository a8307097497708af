//! One request to a server that is asked seldom, such as an authorization server.

use std::collections::BTreeMap;
use std::time::Duration;

use http::header::ACCEPT;
use http::{HeaderValue, Method, Request, Response};

use crate::endpoint::Endpoint;
use crate::error::{EndpointError, RequestError};

/// Metadata, key sets and tokens take a few kilobytes.
const MAX_BYTES: usize = 1 << 20;

/// For the whole exchange. Somebody is usually waiting.
const TIMEOUT: Duration = Duration::from_secs(15);

/// Why [`fetch`] got no response. Each message reads as the rest of a sentence that starts with the server's name.
#[derive(Debug, thiserror::Error)]
pub enum FetchError {
    /// The request could not be made.
    #[error("cannot be asked, because {0}")]
    Endpoint(#[from] EndpointError),
    /// It failed on its way.
    #[error(transparent)]
    Request(#[from] RequestError),
    /// The response is too long.
    #[error("answered with more than {MAX_BYTES} bytes")]
    TooLarge,
    /// The response is too late.
    #[error("did not answer within {} s", TIMEOUT.as_secs())]
    Timeout,
}

/// Sends `request`, whose URI is absolute, and reads the whole response, whatever its status. `ca_pem` holds certificates
/// to trust besides the system's.
pub async fn fetch(
    request: Request<Vec<u8>>,
    ca_pem: Option<&[u8]>,
) -> Result<Response<Vec<u8>>, FetchError> {
    let (mut head, body) = request.into_parts();
    head.headers.entry(ACCEPT).or_insert(HeaderValue::from_static("application/json"));
    let endpoint = Endpoint::new(&head.uri.to_string(), &BTreeMap::new(), ca_pem)?;
    let exchange = async {
        let is_get = head.method == Method::GET;
        let (head, body) = match endpoint.send(head.method, head.headers, body.into()).await {
            // Sites send a path that they lack to their login page, and discovery must go on to its next path.
            Err(RequestError::Redirected { status, .. })
                if is_get && matches!(status.as_u16(), 302 | 303) =>
            {
                let mut response = Response::new(Vec::new());
                *response.status_mut() = status;
                return Ok(response);
            }
            outcome => outcome?.into_parts(),
        };
        Ok(Response::from_parts(head, body.read(MAX_BYTES).await?.ok_or(FetchError::TooLarge)?))
    };
    tokio::time::timeout(TIMEOUT, exchange).await.map_err(|_| FetchError::Timeout)?
}
