//! Joins the pages of a TAXII 2.1 collection into one envelope.

use std::collections::{BTreeMap, HashSet};

use serde_json::value::RawValue;
use url::Url;
use wardpost_model::sha256_hex;

use crate::error::{DownloadError, MAX_BYTES};

/// Why a feed is stale if [`is_incomplete`] holds for it.
pub(crate) const TOO_MANY_PAGES: &str = "its TAXII server has more pages than could be followed";

/// Servers give 100 to 1,000 objects a page, so this is about as much as fits in a download.
const MAX_PAGES: usize = 1000;

/// How an envelope starts if not all of its pages could be had.
const INCOMPLETE: &str = r#"{"more":true,"objects":["#;

struct Envelope<'a> {
    objects: Vec<&'a RawValue>,
    more: bool,
    next: Option<String>,
}

impl<'a> Envelope<'a> {
    fn parse(body: &'a [u8]) -> Option<Self> {
        let members: BTreeMap<String, &RawValue> = serde_json::from_slice(body).ok()?;
        let member =
            |key: &str| members.get(key).copied().map(RawValue::get).filter(|value| *value != "null");
        let objects = match member("objects") {
            Some(objects) => serde_json::from_str(objects).ok()?,
            // An empty envelope leaves them out.
            None if members.keys().all(|key| ["more", "next", "objects"].contains(&key.as_str())) => {
                Vec::new()
            }
            None => return None,
        };
        let next =
            member("next").map(|next| serde_json::from_str::<String>(next).unwrap_or_else(|_| next.into()));
        Some(Self {
            objects,
            more: member("more") == Some("true"),
            next: next.filter(|next| !next.is_empty()),
        })
    }
}

/// Whether these are joined pages that lack the last.
pub(crate) fn is_incomplete(contents: &[u8]) -> bool {
    contents.starts_with(INCOMPLETE.as_bytes())
}

/// What to do after a page.
pub(crate) enum Step {
    /// The first answer has no further pages, and stands as it is.
    Single(Vec<u8>),
    /// Ask for this page next.
    Next(Url),
    /// All that could be had.
    Joined(Vec<u8>),
}

pub(crate) struct Pages {
    /// That of the first page.
    url: Url,
    /// Separated by commas, one a line.
    objects: String,
    /// The hash of each page. A server may use one `next` for all of them, so only a page that repeats shows a loop.
    seen: HashSet<String>,
}

impl Pages {
    pub(crate) fn new(url: Url) -> Self {
        Self { url, objects: String::new(), seen: HashSet::new() }
    }

    /// Takes the next page, with its `X-TAXII-Date-Added-Last` header.
    pub(crate) fn add(&mut self, body: Vec<u8>, added_last: Option<String>) -> Result<Step, DownloadError> {
        let is_first = self.seen.is_empty();
        let Some(page) = Envelope::parse(&body).filter(|page| page.more || !is_first) else {
            return if is_first {
                Ok(Step::Single(body))
            } else {
                Err(DownloadError::Page(self.seen.len() + 1))
            };
        };
        if !self.seen.insert(sha256_hex(&body)) {
            return Ok(self.join(INCOMPLETE));
        }
        for object in page.objects {
            self.objects.push_str(if self.objects.is_empty() { "\n" } else { ",\n" });
            self.objects.push_str(object.get());
        }
        if self.objects.len() > MAX_BYTES {
            return Err(DownloadError::Large);
        }
        let cursor = page.next.map(|next| ("next", next)).or(added_last.map(|time| ("added_after", time)));
        Ok(match cursor.filter(|_| self.seen.len() < MAX_PAGES) {
            _ if !page.more => self.join(r#"{"objects":["#),
            Some((name, value)) => Step::Next(self.url_with(name, &value)),
            None => self.join(INCOMPLETE),
        })
    }

    fn join(&self, start: &str) -> Step {
        Step::Joined(format!("{start}{}\n]}}", self.objects).into_bytes())
    }

    /// The other parameters stay as they are spelled, since a server may compare them with those of the first request.
    fn url_with(&self, name: &str, value: &str) -> Url {
        let pairs = self.url.query().unwrap_or_default().split('&');
        let kept: Vec<_> = pairs.filter(|pair| pair.split('=').next() != Some(name)).collect();
        let mut url = self.url.clone();
        url.set_query(Some(&kept.join("&")));
        url.query_pairs_mut().append_pair(name, value);
        url
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn endless_pages_end_as_an_incomplete_envelope() {
        let mut pages = Pages::new(Url::parse("https://taxii.example/objects/").unwrap());
        let mut add = |number| {
            let page = format!(r#"{{"more": true, "next": "same", "objects": [{{"id": "{number}"}}]}}"#);
            pages.add(page.into(), None).unwrap()
        };
        assert!(
            (1..MAX_PAGES)
                .all(|number| matches!(add(number), Step::Next(url) if url.query() == Some("next=same")))
        );
        let Step::Joined(joined) = add(MAX_PAGES) else { panic!("it goes on") };
        assert!(is_incomplete(&joined));
        assert_eq!(Envelope::parse(&joined).unwrap().objects.len(), MAX_PAGES);
    }
}
