//! Reads search results as SearXNG and Brave give them, or as a plain list.

mod saved_pages;

use std::collections::HashSet;
use std::path::Path;

use serde_json::Value;

pub(super) use self::saved_pages::SavedPages;
use super::SourceError;
use super::fields::{Fields, decode, json, text};
use crate::SearchResult;

#[derive(Default)]
pub(super) struct Results {
    /// The query that found them.
    pub(super) query: String,
    pub(super) pages: Vec<SearchResult>,
    /// Why the search failed, if an empty result does not mean that no page exists.
    pub(super) unavailable: Option<String>,
    /// The first date that could not be read. The user can mend one in a file, but not in a live answer.
    bad_date: Option<String>,
}

pub(super) fn read_saved(path: &Path, bytes: &[u8]) -> Result<Results, SourceError> {
    let results = read(bytes).and_then(|mut results| results.bad_date.take().map_or(Ok(results), Err));
    results.map_err(|cause| SourceError::new(path.display(), cause))
}

pub(super) fn read(bytes: &[u8]) -> Result<Results, String> {
    let answer: Value = json(&decode(bytes, encoding_rs::UTF_8)?)?;
    let is_brave = answer.is("type", "search") || answer.get("web").is_some();
    let entries: Vec<&Value> = match answer.as_array().or(answer["results"].as_array()) {
        Some(list) => list.iter().collect(),
        None if is_brave => ["news", "web"].iter().flat_map(|kind| answer[kind].all("results")).collect(),
        None => {
            return Err("it is not SearXNG's or Brave's results, nor a list of title, url and snippet".into());
        }
    };
    let (mut pages, mut bad_date) = (Vec::new(), None);
    for (number, entry) in (1..).zip(entries) {
        let first = |names: &[&str]| names.iter().find_map(|name| entry.required(name).ok());
        let plain = |names: &[&str]| {
            let text = first(names).unwrap_or_default();
            if is_brave { without_markup(&text) } else { text.into() }
        };
        let dates = ["published", "publishedDate", "page_age"].map(|name| entry.time(name));
        let published = dates.iter().find_map(|date| *date.as_ref().ok()?);
        let fault = dates.into_iter().find_map(Result::err);
        bad_date = bad_date.or(fault.map(|cause| format!("result {number}: {cause}")));
        pages.push(SearchResult {
            title: plain(&["title"]),
            url: first(&["url", "link"]).ok_or_else(|| format!("result {number} has no url"))?.into(),
            snippet: plain(&["snippet", "content", "description"]),
            published,
        });
    }
    let silent: Vec<_> = answer.all("unresponsive_engines").iter().map(text).collect();
    let unavailable = (pages.is_empty() && !silent.is_empty())
        .then(|| format!("it found nothing while engines did not answer: {}", silent.join(", ")));
    let query = answer["query"].required("original").unwrap_or(answer.text("query")).into();
    Ok(Results { query, pages, unavailable, bad_date })
}

/// Removes the HTML with which Brave puts the query's words in bold.
fn without_markup(html: &str) -> String {
    let text = html.replace("<strong>", "").replace("</strong>", "");
    quick_xml::escape::unescape(&text).map_or_else(|_| text.clone(), Into::into)
}

/// The best of each list, then the second best, and so on, with no page twice.
pub(super) fn interleave(lists: &[Vec<SearchResult>], max: usize) -> Vec<SearchResult> {
    let longest = lists.iter().map(Vec::len).max().unwrap_or_default();
    let ranked = (0..longest).flat_map(|rank| lists.iter().filter_map(move |list| list.get(rank)));
    let mut seen = HashSet::new();
    ranked.filter(|page| seen.insert(&page.url)).take(max).cloned().collect()
}
