//! The tools as MCP clients see them.

use rmcp::handler::server::wrapper::Parameters;
use rmcp::model::CallToolResult;
use rmcp::{schemars, tool, tool_router};
use serde::{Deserialize, Serialize};

use super::ToolServer;
use super::lookup::RegistryLookup;

/// The default number of results: one page of a search engine's.
const DEFAULT_RESULTS: usize = 10;

/// The limit on results, which keeps an answer within what a model can read.
const MAX_RESULTS: usize = 50;

/// The limit on an argument's length. It is Brave's limit on a query, and longer than any address.
const MAX_CHARACTERS: usize = 400;

#[derive(Deserialize, schemars::JsonSchema)]
struct Search {
    /// Words to look for, such as a place and a kind of disaster
    query: String,
    /// 10 if left out, and at most 50
    max_results: Option<usize>,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Lookup {
    /// A place such as "Moore, Oklahoma", a point such as "(35.34, -97.49)", or one after the other
    location: String,
    /// Such as earthquake, flood or cyclone; any kind if left out
    incident_type: Option<String>,
    /// When it was reported, such as "2013-05-20/2013-05-22"; the last 30 days if left out
    date_range: Option<String>,
}

#[tool_router(server_handler)]
impl ToolServer {
    #[tool(
        description = "Finds pages about an incident, best first, with title, url and snippet",
        annotations(read_only_hint = true)
    )]
    async fn web_search_tool(
        &self,
        Parameters(Search { query, max_results }): Parameters<Search>,
    ) -> Result<CallToolResult, String> {
        let query = bounded("query", &query)?;
        if query.is_empty() {
            return Err("query is empty".into());
        }
        answer(self.search(query, max_results.unwrap_or(DEFAULT_RESULTS).min(MAX_RESULTS)).await)
    }

    #[tool(
        description = "Looks for an incident in official records. The status is confirmed, contradicted, \
                       no_record or unavailable",
        annotations(read_only_hint = true)
    )]
    async fn official_registry_tool(
        &self,
        Parameters(Lookup { location, incident_type, date_range }): Parameters<Lookup>,
    ) -> Result<CallToolResult, String> {
        let lookup = RegistryLookup::new(
            bounded("location", &location)?,
            bounded("incident_type", &incident_type.unwrap_or_default())?,
            bounded("date_range", &date_range.unwrap_or_default())?,
            &self.place_finder,
        )?;
        answer(self.look_up(&lookup).await)
    }
}

fn bounded<'a>(name: &str, text: &'a str) -> Result<&'a str, String> {
    match text.chars().nth(MAX_CHARACTERS) {
        Some(_) => Err(format!("{name} is longer than {MAX_CHARACTERS} characters")),
        None => Ok(text.trim()),
    }
}

fn answer(answer: impl Serialize) -> Result<CallToolResult, String> {
    serde_json::to_value(answer).map(CallToolResult::structured).map_err(|error| error.to_string())
}
