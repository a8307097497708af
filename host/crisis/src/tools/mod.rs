//! Our own `web_search_tool` and `official_registry_tool`, over saved files and live sources.

mod answer;
mod area;
mod error;
mod feeds;
mod fields;
mod index;
mod live;
mod lookup;
mod place_finder;
mod reach;
mod record;
mod relation;
mod saved;
mod sea;
mod search;
mod server;
mod states;
#[cfg(test)]
mod tests;
mod words;

use std::path::PathBuf;

use futures_util::future::join_all;

pub use self::error::SourceError;
use self::index::Index;
pub use self::live::LiveSource;
use self::live::{Feed, LiveClient, SearchEngine};
use self::lookup::RegistryLookup;
use self::place_finder::PlaceFinder;
use self::reach::Survey;
pub use self::saved::source_files;
use self::search::SavedPages;
use crate::{Consulted, RegistryAnswer, SearchAnswer};

/// The two tools, as an MCP server.
#[derive(Default)]
pub struct ToolServer {
    place_finder: PlaceFinder,
    records: Index,
    record_files: Vec<Consulted>,
    feeds: Vec<Feed>,
    pages: SavedPages,
    page_files: Vec<Consulted>,
    engines: Vec<SearchEngine>,
}

impl ToolServer {
    /// Reads the saved files and folders. No live source is contacted until a tool is called.
    pub fn load(official: &[PathBuf], search: &[PathBuf], live: &[LiveSource]) -> Result<Self, SourceError> {
        let (mut server, mut records) = (Self::default(), Vec::new());
        for path in official {
            records.extend(saved::read(path, feeds::read_saved)?.into_iter().flatten());
            server.record_files.push(Consulted { source: saved::name(path), unavailable: None });
        }
        server.records = Index::new(records);
        for path in search {
            let mut unavailable = None;
            for results in saved::read(path, search::read_saved)? {
                unavailable = unavailable.or(results.unavailable.clone());
                server.pages.add(results);
            }
            server.page_files.push(Consulted { source: saved::name(path), unavailable });
        }
        for source in live {
            match source.client()? {
                LiveClient::Feed(feed) => server.feeds.push(feed),
                LiveClient::SearchEngine(engine) => server.engines.push(engine),
            }
        }
        Ok(server)
    }

    async fn search(&self, query: &str, max: usize) -> SearchAnswer {
        let mut lists = vec![self.pages.find(query, max)];
        let mut sources = self.page_files.clone();
        for (source, pages) in join_all(self.engines.iter().map(|engine| engine.search(query))).await {
            sources.push(source);
            lists.push(pages);
        }
        SearchAnswer { results: search::interleave(&lists, max), sources: or_unavailable(sources, "search") }
    }

    async fn look_up(&self, lookup: &RegistryLookup) -> RegistryAnswer {
        let fetched = join_all(self.feeds.iter().map(|feed| feed.fetch(lookup))).await;
        let live = fetched.iter().flat_map(|(_, parts)| parts).map(|part| &**part);
        let indexes: Vec<&Index> = live.chain([&self.records]).collect();
        let sources = self.record_files.iter().chain(fetched.iter().map(|(source, _)| source));
        answer::registry_answer(
            &Survey { indexes: &indexes, lookup, place_finder: &self.place_finder },
            or_unavailable(sources.cloned().collect(), "official"),
        )
    }
}

/// Adds an unavailable source to an empty list, so that having no source is not reported as having no record.
fn or_unavailable(mut sources: Vec<Consulted>, flag: &str) -> Vec<Consulted> {
    if sources.is_empty() {
        let unavailable = Some(format!("no source was given with --{flag} or --live"));
        sources.push(Consulted { source: flag.into(), unavailable });
    }
    sources
}
