//! Reads the audit log a page at a time, from a store or from a gateway.

use serde::Deserialize;
use serde_json::value::RawValue;
use url::form_urlencoded::Serializer;
use wardpost_store::{AuditLog, Filter, Location, Records};

use super::remote::Remote;
use crate::failure::Failure;

/// The records that pass a filter, oldest first.
pub(crate) enum Listing<'a> {
    Local(Records),
    Remote {
        gateway: &'a Remote,
        conditions: String,
        /// The query of the next page, if there is one.
        next: Option<String>,
    },
}

#[derive(Deserialize)]
struct Page {
    records: Vec<Box<RawValue>>,
    next: Option<String>,
}

impl<'a> Listing<'a> {
    pub(crate) async fn local(store: &Location, filter: Filter) -> Result<Self, wardpost_store::Error> {
        Ok(Self::Local(AuditLog::open(store).await?.list(filter).await?))
    }

    pub(crate) fn remote(gateway: &'a Remote, filter: Filter) -> Self {
        let Filter {
            agent,
            person,
            tool,
            kind,
            verdict,
            reason,
            plugin,
            call,
            disagreed,
            since,
            until,
            last,
        } = filter;
        let conditions = [
            ("agent", agent),
            ("person", person),
            ("tool", tool.map(|glob| glob.as_str().into())),
            ("kind", kind),
            ("verdict", verdict),
            ("reason", reason),
            ("plugin", plugin),
            ("call", call.map(|id| id.to_string())),
            ("disagreed", Some(disagreed.to_string())),
            ("since", since.map(|time| time.to_string())),
            ("until", until.map(|time| time.to_string())),
            ("last", last.map(|count| count.to_string())),
        ];
        let given = conditions.into_iter().filter_map(|(name, value)| Some((name, value?)));
        let conditions = Serializer::new(String::new()).extend_pairs(given).finish();
        Self::Remote { gateway, next: Some(conditions.clone()), conditions }
    }

    /// The next records, each one line of JSON; none at the end. A page may be empty.
    pub(crate) async fn next_page(&mut self) -> Result<Option<Vec<String>>, Failure> {
        match self {
            Self::Local(records) => Ok(records.next_page().await?),
            Self::Remote { gateway, conditions, next } => {
                let Some(query) = next.take() else { return Ok(None) };
                let page: Page = gateway.get(&format!("/log?{query}")).await?;
                let after = |cursor: String| {
                    Serializer::new(conditions.clone()).append_pair("cursor", &cursor).finish()
                };
                *next = page.next.map(after);
                Ok(Some(page.records.iter().map(|record| record.get().to_owned()).collect()))
            }
        }
    }
}
