//! `wardpost crisis tools`: the search and registry tools as a stdio MCP server.

use std::path::PathBuf;

use rmcp::ServiceExt;
use wardpost_crisis::{LiveSource, ToolServer, source_files};

use crate::failure::Failure;

#[derive(Clone, Default, clap::Args)]
pub(crate) struct Sources {
    /// Saved records of USGS, GDACS, OpenFEMA, CAP, the NWS or IFRC GO, or a folder of them; repeatable
    #[arg(long, value_name = "FILE")]
    pub(crate) official: Vec<PathBuf>,
    /// Saved search results, or a folder of them; repeatable
    #[arg(long, value_name = "FILE")]
    pub(crate) search: Vec<PathBuf>,
    /// Also ask usgs, gdacs, fema, nws, ifrc, brave (key in BRAVE_API_KEY), searxng=URL or cap=URL; repeatable
    #[arg(long, value_name = "NAME[=URL]")]
    pub(crate) live: Vec<LiveSource>,
}

impl Sources {
    /// The same flags again, for a child in any folder.
    pub(crate) fn arguments(&self) -> Vec<String> {
        let absolute = |path: &PathBuf| std::path::absolute(path).unwrap_or_else(|_| path.clone());
        let official = self.official.iter().map(|path| format!("--official={}", absolute(path).display()));
        let search = self.search.iter().map(|path| format!("--search={}", absolute(path).display()));
        official.chain(search).chain(self.live.iter().map(|source| format!("--live={source}"))).collect()
    }

    /// The saved files, with those in folders.
    pub(crate) fn files(&self) -> Vec<PathBuf> {
        let paths = self.official.iter().chain(&self.search);
        paths.flat_map(|path| source_files(path).unwrap_or_else(|_| vec![path.clone()])).collect()
    }

    /// Fails as the server would on starting.
    pub(crate) fn check(&self) -> Result<(), Failure> {
        self.load().map(drop)
    }

    fn load(&self) -> Result<ToolServer, Failure> {
        ToolServer::load(&self.official, &self.search, &self.live).map_err(Failure::input)
    }
}

pub(crate) async fn run(sources: &Sources) -> Result<(), Failure> {
    let service = sources.load()?.serve(rmcp::transport::stdio()).await.map_err(Failure::job)?;
    service.waiting().await.map(drop).map_err(Failure::job)
}
