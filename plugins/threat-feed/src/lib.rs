//! Finds known-bad paths, hosts, URLs, hashes and commands in calls and results.
//!
//! The `formats` read feeds into a `catalog`. Indicators and searched text alike go through `normalize`, so a
//! `search` is a few probes of the `index` for each word, however many indicators there are.

mod catalog;
mod containers;
mod formats;
mod index;
mod indicator;
mod normalize;
mod pattern;
mod prefilter;
mod report;
mod search;
mod settings;
mod shell;
#[cfg(test)]
mod tests;

use wardpost_sdk::{Call, Configure, Hook, Rejection, Setup, ThreatFeed, ThreatMatch};

use crate::catalog::{Catalog, Loader};
use crate::search::Search;
use crate::settings::Settings;

/// The `builtin:threat-feed` plugin.
pub struct Feeds(Catalog);

impl Configure for Feeds {
    type Settings = Settings;

    fn configure(settings: Settings, setup: &mut Setup) -> Result<Self, Rejection> {
        let mut loader = Loader::new(&settings);
        if settings.curated {
            loader.load("curated", [include_bytes!("curated.json")])?;
        }
        // Each file is freed before the next is read.
        let mut files = std::mem::take(&mut setup.files).into_iter().peekable();
        while let Some(name) = files.peek().map(|file| file.name.clone()) {
            // The host gives each member of an archive the archive's name.
            let members = std::iter::from_fn(|| files.next_if(|file| file.name == name));
            loader.load(&name, members.map(|file| file.contents))?;
        }
        let catalog = loader.finish(setup);
        if catalog.index.listings.is_empty() {
            setup.unused_hooks.extend([Hook::MatchCall, Hook::MatchResult]);
        }
        Ok(Self(catalog))
    }
}

impl ThreatFeed for Feeds {
    fn match_call(&self, call: &Call) -> Vec<ThreatMatch> {
        let mut search = Search::new(&self.0);
        search.arguments(call);
        search.matches(call)
    }

    fn match_result(&self, call: &Call) -> Vec<ThreatMatch> {
        let mut search = Search::new(&self.0);
        search.result(call);
        search.matches(call)
    }
}

wardpost_sdk::export!(Feeds: ThreatFeed);
