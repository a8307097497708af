//! The role that each operation of the API needs.

use axum::extract::{Request, State};
use axum::middleware::Next;
use axum::response::Response;
use wardpost_http_server::HttpError;
use wardpost_model::config::Role;

use crate::access::Admin;

/// The role for the operation with this id. One that is not listed needs the highest.
///
/// So does `allow`. An approver decides the calls that the policy holds for a person, while an exception overrules the
/// policy's own denial.
pub(crate) fn needed_for(operation: &str) -> Role {
    match operation {
        "getApproval" | "getCall" | "getDecision" | "getDescription" | "getMe" | "getOverview"
        | "getPipeline" | "getStatus" | "getThreats" | "listAgents" | "listApprovals" | "listChains"
        | "listCredentials" | "listExceptions" | "listGateways" | "listToolChanges" | "readLog"
        | "searchRecords" => Role::View,
        "approve" | "deny" => Role::Approve,
        _ => Role::Administer,
    }
}

/// Middleware that lets through only those who have the role `needed`.
pub(crate) async fn require(
    State(needed): State<Role>,
    admin: Admin,
    request: Request,
    next: Next,
) -> Result<Response, HttpError> {
    admin.require(needed)?;
    Ok(next.run(request).await)
}
