//! The routes under `/api`.

use std::sync::Arc;

use axum::Router;
use http::StatusCode;
use wardpost_http_server::HttpError;

use crate::error::not_found;
use crate::openapi::{ApiRouter, DELETE, GET, POST, PUT};
use crate::state::AdminState;
use crate::{
    access, agents, approvals, chains, credentials, exceptions, gateways, log, overview, plugins, records,
    threats, tools,
};

pub(crate) fn router() -> Router<Arc<AdminState>> {
    let wrong_method =
        async || HttpError(StatusCode::METHOD_NOT_ALLOWED, "this route does not take that method".into());
    ApiRouter::default()
        .route(GET, "/me", access::me, "getMe", "Who asks, and with which role")
        .route(
            GET,
            "/status",
            plugins::status,
            "getStatus",
            "What is serving; it answers while the store is down",
        )
        .route(
            GET,
            "/overview",
            overview::overview,
            "getOverview",
            "Traffic over time, and what needs attention",
        )
        .route(
            GET,
            "/records",
            records::search,
            "searchRecords",
            "Audit records that meet every condition, newest first",
        )
        .route(
            GET,
            "/log",
            log::read,
            "readLog",
            "Every audit record that meets every condition, oldest first",
        )
        .route(GET, "/calls/{id}", records::call, "getCall", "The records with this `call_id`, oldest first")
        .route(GET, "/chains", chains::list, "listChains", "Delegation chains, the last active first")
        .route(
            GET,
            "/threats",
            threats::overview,
            "getThreats",
            "Threat feeds, and the indicators that matched most",
        )
        .route(
            POST,
            "/plugins/{plugin}/feeds",
            threats::subscribe,
            "subscribe",
            "Subscribe a plugin to a feed; the first download follows",
        )
        .route(
            DELETE,
            "/plugins/{plugin}/feeds/{name}",
            threats::unsubscribe,
            "unsubscribe",
            "End a subscription",
        )
        .route(
            POST,
            "/plugins/{plugin}/suppress",
            threats::suppress::<true>,
            "suppress",
            "Stop an indicator from matching",
        )
        .route(
            POST,
            "/plugins/{plugin}/unsuppress",
            threats::suppress::<false>,
            "unsuppress",
            "Let a suppressed indicator match again",
        )
        .route(GET, "/agents", agents::list, "listAgents", "Agents, with their rights and activity")
        .route(POST, "/agents", agents::create, "createAgent", "Add an agent with a new key")
        .route(POST, "/agents/{id}/key", agents::rotate_key, "rotateKey", "Replace an agent's key")
        .route(
            POST,
            "/agents/{id}/suspend",
            agents::suspend::<true>,
            "suspendAgent",
            "Deny an agent's calls, and those made for it, at every gateway",
        )
        .route(POST, "/agents/{id}/resume", agents::suspend::<false>, "resumeAgent", "End a suspension")
        .route(
            POST,
            "/agents/{id}/reset",
            agents::reset_runs,
            "resetRuns",
            "Clear an agent's labels and run budgets",
        )
        .route(
            GET,
            "/gateways",
            gateways::list,
            "listGateways",
            "Every `serve` and `wrap` process on the store",
        )
        .route(
            GET,
            "/approvals",
            approvals::list,
            "listApprovals",
            "Pending requests for approval, oldest first",
        )
        .route(GET, "/approvals/{id}", approvals::show, "getApproval", "One request, by the start of its id")
        .route(
            POST,
            "/approvals/{id}/approve",
            approvals::decide::<true>,
            "approve",
            "Let a held call run once",
        )
        .route(
            POST,
            "/approvals/{id}/deny",
            approvals::decide::<false>,
            "deny",
            "Refuse a held call; the agent is told the note",
        )
        .route(GET, "/decisions/{id}", exceptions::decision, "getDecision", "One decision")
        .route(
            POST,
            "/decisions/{id}/allow",
            exceptions::allow,
            "allow",
            "Let through what a plugin denied, held or redacted",
        )
        .route(GET, "/exceptions", exceptions::list, "listExceptions", "The exceptions in force")
        .route(DELETE, "/exceptions/{id}", exceptions::withdraw, "withdrawException", "End an exception")
        .route(
            GET,
            "/tool-changes",
            tools::list,
            "listToolChanges",
            "Pinned tools whose definitions have changed",
        )
        .route(
            POST,
            "/tool-changes/{sha256}/accept",
            tools::accept,
            "acceptToolChange",
            "Accept a changed definition",
        )
        .route(GET, "/credentials", credentials::list, "listCredentials", "Credentials, without their values")
        .route(
            PUT,
            "/credentials/{id}",
            credentials::set,
            "setCredential",
            "Add a credential, or rotate it and keep its grants and expiry",
        )
        .route(
            DELETE,
            "/credentials/{id}",
            credentials::revoke,
            "revokeCredential",
            "Revoke a credential, or one agent's grants of it",
        )
        .route(
            POST,
            "/credentials/{id}/grants",
            credentials::grant,
            "grantCredential",
            "Let an agent have a credential filled into an argument",
        )
        .route(
            GET,
            "/plugins",
            plugins::pipeline,
            "getPipeline",
            "The pipeline in order, with latency and failures",
        )
        .route(
            POST,
            "/rollback",
            plugins::roll_back,
            "rollBack",
            "Return every gateway on this configuration to its previous generation, within a second",
        )
        .finish("/openapi.json")
        .method_not_allowed_fallback(wrong_method)
        .fallback(async || not_found("such route; /api/openapi.json lists them"))
}
