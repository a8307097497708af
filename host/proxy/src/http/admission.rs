//! Reads and parses the body of a POST within its agent's quota.

use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::StatusCode;
use wardpost_http_server::{HttpError, RequestBody};
use wardpost_mcp::framing::collect_body;
use wardpost_mcp::protocol::code;
use wardpost_mcp::{InvalidMessage, Message, Role};
use wardpost_model::json::Limits;
use wardpost_quota::{JudgingPermit, Permit, Quota};

use crate::http::respond;
use crate::reply::ClientBound;

/// A client's message that fits its agent's quota, and the permits that it holds.
pub(crate) struct Admitted {
    pub(crate) message: Message,
    pub(crate) slot: Option<Permit>,
    pub(crate) judging: Option<JudgingPermit>,
}

/// Reads the message in `body`. The error is the response that refuses it.
pub(crate) async fn admit(body: Body, quota: &Quota, limits: Limits) -> Result<Admitted, Box<Response>> {
    let mut permit = quota.permit();
    let read = collect_body(RequestBody::new(body, &mut permit, limits.bytes), limits).await;
    let bytes = read.map_err(|error| refused(&error, "null"))?.map_err(|error| invalid(&error))?;
    let judging = quota.start_judging(bytes.len()).await;
    let message = Message::parse(bytes, limits).map_err(|error| invalid(&error))?;

    // A cancellation or an answer may be what makes room.
    let makes_room = message.role() == Role::Response || message.method() == "notifications/cancelled";
    let slot =
        permit.try_attach_to(message.json()).and_then(|()| (!makes_room).then(|| quota.admit()).transpose());
    let slot = slot.map_err(|overload| refused(&overload.into(), message.id()))?;
    Ok(Admitted { message, slot, judging })
}

fn invalid(error: &InvalidMessage) -> Box<Response> {
    let status = if error.too_large { StatusCode::PAYLOAD_TOO_LARGE } else { StatusCode::BAD_REQUEST };
    respond::json(status, &ClientBound::unreadable(error)).into()
}

fn refused(error @ HttpError(status, cause): &HttpError, id: &str) -> Box<Response> {
    let is_overload = *status == StatusCode::TOO_MANY_REQUESTS;
    let code = if is_overload { code::INTERNAL_ERROR } else { code::INVALID_REQUEST };
    (error.advice(), respond::json(*status, &ClientBound::error(id, code, cause, None)))
        .into_response()
        .into()
}
