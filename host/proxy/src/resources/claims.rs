//! Which upstreams claim a URI: by listing it, by having linked to it, or with a template.

use std::sync::Arc;

use futures_util::future::join_all;
use wardpost_mcp::{ListKind, Listing};

use crate::listing::fetch::{LONG_WAIT, SHORT_WAIT, Source};
use crate::resources::template::{Matcher, example};
use crate::resources::uri::looks_qualified;

/// The lists that say which resources an upstream has.
pub(crate) const RESOURCE_LISTS: [ListKind; 2] = [ListKind::Resources, ListKind::Templates];

/// Which remembered lists will do. Only the last waits long, or for an upstream that is known to be down.
#[derive(Clone, Copy)]
pub(crate) enum Freshness {
    Any,
    Recent,
    New,
}

/// The claims of the upstreams whose resources one agent may read.
pub(crate) struct Claims(Vec<Claimant>);

struct Claimant {
    source: Source,
    matcher: Matcher,
}

impl Claimant {
    fn listing(&self, kind: ListKind) -> Option<Arc<Listing>> {
        self.source.tenant.offerings().listing(kind)
    }

    /// Whether it has given out exactly `uri`. A completion refers to a template in this way.
    fn names(&self, uri: &str) -> bool {
        let tenant = &self.source.tenant;
        RESOURCE_LISTS.into_iter().any(|kind| self.listing(kind).is_some_and(|listing| listing.has(uri)))
            || tenant.offerings().has_linked(uri)
            || tenant.last_listed().is_some_and(|tools| tools.links_to(uri))
    }

    fn has_template_for(&mut self, uri: &str) -> bool {
        let templates = self.listing(ListKind::Templates);
        templates.is_some_and(|all| all.keys().any(|template| self.matcher.matches(template, uri)))
    }

    fn overlaps(&mut self, template: &str) -> bool {
        let [resources, templates] = RESOURCE_LISTS.map(|kind| self.listing(kind));
        self.has_template_for(&example(template))
            || resources.is_some_and(|all| all.keys().any(|uri| self.matcher.matches(template, uri)))
            || templates
                .is_some_and(|all| all.keys().any(|own| self.matcher.matches(template, &example(own))))
    }
}

impl Claims {
    /// As far as they are remembered.
    pub(crate) fn of(sources: Vec<Source>) -> Self {
        Self(sources.into_iter().map(|source| Claimant { source, matcher: Matcher::default() }).collect())
    }

    pub(crate) fn len(&self) -> usize {
        self.0.len()
    }

    /// Asks for those lists of these `kinds` that are not remembered with this `freshness`.
    pub(crate) async fn refresh(&self, kinds: &[ListKind], freshness: Freshness) {
        let mut listings = Vec::new();
        for Claimant { source, .. } in &self.0 {
            for &kind in kinds {
                let (is_known, is_recent) = match kind {
                    ListKind::Tools => [source.tenant.last_listed().is_some(); 2].into(),
                    _ => (
                        source.tenant.offerings().listing(kind).is_some(),
                        source.tenant.offerings().is_fresh(kind),
                    ),
                };
                let is_down = source.tenant.health().is_due(ListKind::Tools);
                match freshness {
                    Freshness::New => listings.push(source.list(kind, LONG_WAIT)),
                    Freshness::Any if is_known => {}
                    _ if is_recent || is_down => {}
                    _ => listings.push(source.list(kind, SHORT_WAIT)),
                }
            }
        }
        join_all(listings).await;
    }

    /// The upstreams that name `uri`, or if none does, those with a template for it.
    pub(crate) fn owners(&mut self, uri: &str) -> Vec<String> {
        let name = |claimant: &Claimant| claimant.source.name().to_owned();
        let named: Vec<_> = self.0.iter().filter(|claimant| claimant.names(uri)).map(name).collect();
        if !named.is_empty() {
            return named;
        }
        self.0
            .iter_mut()
            .filter_map(|claimant| claimant.has_template_for(uri).then(|| name(claimant)))
            .collect()
    }

    /// The upstreams that have resources, or have not yet said whether they do.
    pub(crate) fn possible_owners(&self) -> Vec<&Source> {
        let may_have =
            |claimant: &&Claimant| claimant.listing(ListKind::Resources).is_none_or(|it| it.is_declared);
        self.0.iter().filter(may_have).map(|claimant| &claimant.source).collect()
    }

    /// Whether `uri`, which `upstream` names, could lead to another.
    pub(crate) fn is_named_by_another(&self, upstream: &str, uri: &str) -> bool {
        looks_qualified(uri) || self.0.iter().any(|other| other.source.name() != upstream && other.names(uri))
    }

    /// Whether a link of `upstream` to `uri` would lead to another, or take the URI from another's template.
    pub(crate) fn is_contested(&mut self, upstream: &str, uri: &str) -> bool {
        let is_named = self.0.iter().any(|own| own.source.name() == upstream && own.names(uri));
        self.is_named_by_another(upstream, uri)
            || (!is_named && self.others(upstream).any(|other| other.has_template_for(uri)))
    }

    /// Whether an expansion of the `template` of `upstream` is seen to be another's too.
    pub(crate) fn overlaps_another(&mut self, upstream: &str, template: &str) -> bool {
        looks_qualified(template) || self.others(upstream).any(|other| other.overlaps(template))
    }

    fn others<'a>(&'a mut self, upstream: &'a str) -> impl Iterator<Item = &'a mut Claimant> {
        self.0.iter_mut().filter(move |other| other.source.name() != upstream)
    }
}
