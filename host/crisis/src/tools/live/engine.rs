//! SearXNG and Brave. One page of either holds more results than a planner uses, so only one is asked for.

use std::sync::Arc;

use super::advice::{self, Advice};
use super::cache::Cache;
use super::client::Client;
use crate::tools::search::{self, Results};
use crate::{Consulted, SearchResult};

pub(in crate::tools) struct SearchEngine {
    client: Client,
    path: &'static str,
    options: &'static [(&'static str, &'static str)],
    advice: &'static [Advice],
    cache: Cache<Vec<SearchResult>>,
}

impl SearchEngine {
    pub(super) fn searxng(client: Client) -> Self {
        let advice = advice::SEARXNG;
        Self { client, path: "/search", options: &[("format", "json")], advice, cache: Cache::default() }
    }

    pub(super) fn brave(client: Client) -> Self {
        // 20 is the most that it gives, and its spelling corrections would replace the names of small towns.
        let options = &[("count", "20"), ("spellcheck", "false"), ("text_decorations", "false")];
        Self { client, path: "/res/v1/web/search", options, advice: advice::BRAVE, cache: Cache::default() }
    }

    pub(in crate::tools) async fn search(&self, query: &str) -> (Consulted, Vec<SearchResult>) {
        // To SearXNG a word that starts with one of these picks an engine, a language or a redirect.
        let words = query.split_whitespace().map(|word| word.trim_start_matches(['!', ':', '<']));
        let query = words.collect::<Vec<_>>().join(" ");
        let url = self.client.url(self.path, &[&[("q", query.as_str())], self.options].concat());
        let fetch = async {
            let body = self.client.get(&url, self.advice).await;
            match body.and_then(|body| body.map_or(Ok(Results::default()), |body| search::read(&body))) {
                Ok(results) => (Arc::new(results.pages), results.unavailable),
                Err(cause) => (Arc::default(), Some(cause)),
            }
        };
        let (pages, unavailable) = self.cache.get(&url, fetch).await;
        (self.client.consulted(unavailable), pages.to_vec())
    }
}
