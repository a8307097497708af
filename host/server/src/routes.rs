//! Sends each request to its frontend.

use std::net::SocketAddr;
use std::sync::Arc;

use axum::Router;
use axum::body::Body;
use axum::response::{IntoResponse, Response};
use http::{Request, StatusCode};
use hyper::body::Incoming;
use hyper::service::Service;
use hyper_util::service::TowerToHyperService;
use tokio_util::sync::CancellationToken;
use wardpost_control::Gateway;
use wardpost_http_server::{
    AllowedOrigin, HttpError, RESOURCE_METADATA, Routes, refuse_foreign, resource_metadata,
};
use wardpost_proxy::McpEndpoint;
use wardpost_quota::Quotas;

use crate::probes;

/// Every route of `wardpost serve`.
pub(crate) struct AllRoutes {
    gateway: Gateway,
    /// The address that the gateway listens on.
    address: SocketAddr,
    /// It takes nearly all of the traffic, and so is called without a router's allocations.
    mcp: Arc<McpEndpoint>,
    others: TowerToHyperService<Router>,
}

impl AllRoutes {
    /// Streams that would never end by themselves end when `closing` is cancelled.
    pub(crate) async fn new(
        gateway: &Gateway,
        address: SocketAddr,
        closing: &CancellationToken,
    ) -> Result<Self, wardpost_store::Error> {
        let quotas = Arc::<Quotas>::default();
        let others = wardpost_api::router(gateway.clone(), quotas.clone())
            .fallback(not_found)
            .merge(wardpost_admin::router(gateway.clone()).await?)
            .merge(probes::router(gateway.clone()));
        Ok(Self {
            gateway: gateway.clone(),
            address,
            mcp: McpEndpoint::start(gateway.clone(), quotas, closing.clone()),
            others: TowerToHyperService::new(others),
        })
    }
}

impl Routes for AllRoutes {
    async fn respond(self: Arc<Self>, request: Request<Incoming>) -> Response {
        let path = request.uri().path();
        // Probes and scrapers come by whatever name the platform has for us.
        if !probes::has_route(path)
            && let Err(error) =
                refuse_foreign(request.headers(), self.address, &self.gateway.generation().config().gateway)
        {
            return error.into_response();
        }
        // No page of another origin may ever read the admin's routes.
        let page = AllowedOrigin::of(&request).filter(|_| is_for_agents(path));
        let mut response = match page.as_ref().and_then(|page| page.preflight(&request)) {
            Some(preflight) => preflight,
            None => self.route(request).await,
        };
        if let Some(page) = page {
            page.share(&mut response);
        }
        response
    }
}

impl AllRoutes {
    async fn route(&self, request: Request<Incoming>) -> Response {
        let path = request.uri().path();
        if McpEndpoint::has_route(path) {
            return self.mcp.serve(request.map(Body::new)).await;
        }
        if let Some(suffix) = path.strip_prefix(RESOURCE_METADATA) {
            let generation = self.gateway.generation();
            return Box::pin(resource_metadata(&generation, request.method(), suffix, request.headers()))
                .await;
        }
        let Ok(response) = Box::pin(self.others.call(request)).await;
        response
    }
}

fn is_for_agents(path: &str) -> bool {
    McpEndpoint::has_route(path) || path.starts_with("/v1/") || path.starts_with(RESOURCE_METADATA)
}

async fn not_found() -> HttpError {
    HttpError(
        StatusCode::NOT_FOUND,
        "there is no such route; agents use /mcp, /mcp/<upstream> and /v1/evaluate".into(),
    )
}
