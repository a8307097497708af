//! Finds the upstream that a client of `/mcp` means by a URI.

use serde_json::json;
use wardpost_mcp::ListKind;
use wardpost_mcp::protocol::{Era, code};

use crate::context::RequestContext;
use crate::error::ProxyError;
use crate::listing::fetch::Source;
use crate::resources::claims::{Claims, Freshness, RESOURCE_LISTS};
use crate::resources::uri::{UI, qualified, unqualified};

/// Where a URI leads. The agent may yet lack the grant to go there.
pub(crate) struct Destination<'a> {
    pub(crate) upstream: &'a str,
    /// The upstream's own URI.
    pub(crate) uri: String,
    /// Whether the client gave the qualified form.
    pub(crate) is_qualified: bool,
}

/// Routes the URIs of one request. It asks only the upstreams whose resources the agent may read.
pub(crate) struct Router<'a> {
    context: &'a RequestContext,
    claims: Claims,
    has_listed_anew: bool,
}

impl<'a> Router<'a> {
    pub(crate) fn new(context: &'a RequestContext) -> Self {
        let sources =
            Source::all(&context.generation, &context.caller.principal, context.era(), ListKind::Resources);
        Self { context, claims: Claims::of(sources), has_listed_anew: false }
    }

    pub(crate) async fn route(&mut self, uri: &str) -> Result<Destination<'a>, ProxyError> {
        let upstreams = self.context.generation.upstreams();
        let (name, own, is_qualified) = match (unqualified(uri), upstreams.keys().next()) {
            (Some((name, own)), _) => (name.to_owned(), own, true),
            (None, Some(only)) if upstreams.len() == 1 => (only.clone(), uri.to_owned(), false),
            (None, _) => (self.owner(uri).await?, uri.to_owned(), false),
        };
        let (upstream, _) = upstreams.get_key_value(&name).ok_or_else(|| self.not_found(uri))?;
        Ok(Destination { upstream, uri: own, is_qualified })
    }

    async fn owner(&mut self, uri: &str) -> Result<String, ProxyError> {
        // A user interface need not be listed, if a tool's definition names it.
        let with_tools = [ListKind::Resources, ListKind::Templates, ListKind::Tools];
        let lists = if uri.starts_with(UI) { &with_tools[..] } else { &RESOURCE_LISTS };
        if self.claims.len() > 1 {
            self.claims.refresh(lists, Freshness::Recent).await;
        }
        loop {
            match (&self.claims.owners(uri)[..], &self.claims.possible_owners()[..]) {
                ([owner], _) => return Ok(owner.clone()),
                ([], [only]) => return Ok(only.name().to_owned()),
                ([], _) if self.has_listed_anew => return Err(self.not_found(uri)),
                ([], _) => {}
                (owners, _) => return Err(ambiguous(uri, owners)),
            }
            self.claims.refresh(lists, Freshness::New).await;
            self.has_listed_anew = true;
        }
    }

    fn not_found(&self, uri: &str) -> ProxyError {
        let mut reason = "resource not found: no upstream that this agent may read from offers it".to_owned();
        for source in self.claims.possible_owners() {
            if source.tenant.health().is_due(ListKind::Resources) {
                reason += &format!("; upstream `{}` is failing and could not be asked", source.name());
            }
        }
        let is_modern = self.context.era() == Era::Modern;
        let code = if is_modern { code::INVALID_PARAMS } else { code::RESOURCE_NOT_FOUND };
        ProxyError::Invalid { code, reason, data: Some(json!({"uri": uri})), status: None }
    }
}

fn ambiguous(uri: &str, owners: &[String]) -> ProxyError {
    let choices: Vec<_> = owners.iter().map(|owner| qualified(owner, uri)).collect();
    ProxyError::Invalid {
        code: code::INVALID_PARAMS,
        reason: format!("several upstreams offer this URI; use {}", choices.join(" or ")),
        data: Some(json!({"uri": uri, "choices": choices})),
        status: None,
    }
}
