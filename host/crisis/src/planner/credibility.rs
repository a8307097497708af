//! The credibility of each web publisher.

use std::collections::HashMap;

use url::Url;

/// The default credibilities, which are our own estimates. The longest matching suffix of a host decides.
const DEFAULTS: [(f64, &str); 4] = [
    (
        0.9,
        "gov mil int europa.eu gov.uk gov.au gc.ca govt.nz go.jp gov.ph gov.in gov.tr gdacs.org un.org unocha.org ifrc.org icrc.org",
    ),
    (
        0.8,
        "reuters.com apnews.com afp.com bbc.com bbc.co.uk unicef.org wfp.org unhcr.org msf.org redcross.org",
    ),
    (
        0.7,
        "aljazeera.com theguardian.com nytimes.com washingtonpost.com npr.org cnn.com dw.com france24.com abc.net.au rnz.co.nz nhk.or.jp",
    ),
    (
        0.1,
        "x.com twitter.com facebook.com instagram.com tiktok.com youtube.com reddit.com t.me medium.com substack.com blogspot.com wordpress.com github.io pastebin.com",
    ),
];

/// The credibility of an unlisted publisher. It takes six of them to get an incident accepted without a record.
const UNLISTED: f64 = 0.4;

/// A table from endings of host names to a number from 0 to 1.
#[derive(Clone, Debug)]
pub struct Credibility(HashMap<String, f64>);

impl Credibility {
    /// The defaults, with the officer's `entries` over them. The publisher `*` stands for all that are not listed.
    pub fn new(entries: impl IntoIterator<Item = (String, f64)>) -> Self {
        let defaults =
            DEFAULTS.iter().flat_map(|(value, hosts)| hosts.split(' ').map(|host| (host.into(), *value)));
        let entries = entries.into_iter().map(|(name, value)| (Self::ending(&name), value));
        Self([("*".into(), UNLISTED)].into_iter().chain(defaults).chain(entries).collect())
    }

    /// The ending of host names that a publisher stands for, however it is written.
    pub(crate) fn ending(publisher: &str) -> String {
        let host = host_of(publisher).as_deref().unwrap_or(publisher).to_lowercase();
        host.trim_start_matches("www.").trim_start_matches('.').to_owned()
    }

    /// Who publishes `url`, and how far they are believed. Hosts under one registered domain are one publisher.
    pub(super) fn of(&self, url: &str) -> Option<(String, f64)> {
        let host = host_of(url)?;
        let endings = std::iter::successors(Some(&*host), |host| Some(host.split_once('.')?.1));
        let value = endings.chain(["*"]).find_map(|ending| self.0.get(ending))?;
        Some((psl::domain_str(&host).unwrap_or(&host).to_owned(), *value))
    }
}

fn host_of(url: &str) -> Option<String> {
    Some(Url::parse(url).ok()?.host_str()?.trim_end_matches('.').to_owned())
}
