//! Live official sources. Each is asked for a whole month, year or state, which then serves every lookup in it.

use std::sync::Arc;
use std::time::Duration;

use jiff::ToSpan;
use jiff::civil::Date;
use jiff::tz::Offset;
use url::Url;

use super::cache::{Cache, FAILURE_BACKOFF, Fetched};
use super::client::Client;
use crate::tools::feeds::{self, APPEAL_LAG, Document, EVENT_TYPES, LONG_EVENT};
use crate::tools::fields::shifted;
use crate::tools::index::Index;
use crate::tools::lookup::RegistryLookup;
use crate::tools::record::Record;
use crate::tools::relation::may_confirm;
use crate::{Consulted, Hazard};

/// The most months or years that one lookup requests: a year of reports, and the weeks before them.
const MAX_PERIODS: usize = 15;

/// The limit on pages for one period. The busiest, a month of GDACS's small fires and earthquakes, takes about 20.
const MAX_PAGES: usize = 50;

/// The limit on alerts in one CAP feed. A national weather service has fewer in force on a bad day.
const MAX_ALERTS: usize = 500;

/// The timeout for all of one lookup's requests, well within the five minutes that the gateway allows a tool.
const MAX_TIME: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Service {
    Usgs,
    Gdacs,
    Fema,
    Nws,
    Ifrc,
    Cap,
}

impl Service {
    pub(super) fn accepts(self) -> &'static str {
        match self {
            Self::Nws => "application/geo+json",
            Self::Cap => "application/cap+xml, application/xml, */*;q=0.5",
            _ => "application/json, */*;q=0.5",
        }
    }

    /// For a service that gives no `next` link: the entries on a full page, and the parameters that ask for page
    /// `number`.
    fn paging(self, number: usize) -> Option<(usize, [(&'static str, usize); 2])> {
        // USGS allows 20,000 and OpenFEMA 10,000; this many stay under 5 MB.
        let size = 5000;
        match self {
            Self::Usgs => Some((size, [("limit", size), ("offset", 1 + number * size)])),
            Self::Fema => Some((size, [("$top", size), ("$skip", number * size)])),
            Self::Gdacs => Some((100, [("pageSize", 100), ("pageNumber", 1 + number)])),
            Self::Nws | Self::Ifrc | Self::Cap => None,
        }
    }
}

pub(in crate::tools) struct Feed {
    service: Service,
    client: Client,
    cache: Cache<Index>,
}

impl Feed {
    pub(super) fn new(service: Service, client: Client) -> Self {
        Self { service, client, cache: Cache::default() }
    }

    /// Fetches the records that may match a lookup. Those that arrived count even if other requests failed.
    pub(in crate::tools) async fn fetch(&self, lookup: &RegistryLookup) -> (Consulted, Vec<Arc<Index>>) {
        let (urls, mut parts) = (self.requests(lookup), Vec::new());
        let mut unavailable =
            (urls.len() > MAX_PERIODS).then(|| "date_range is too long to ask for all of it".into());
        let gather = async {
            for url in urls.iter().take(MAX_PERIODS) {
                let (part, failure) = self.cache.get(url, self.download(url)).await;
                parts.push(part);
                unavailable = unavailable.take().or(failure);
            }
        };
        if tokio::time::timeout(MAX_TIME, gather).await.is_err() {
            let cause = format!("it took more than {} seconds to give its records", MAX_TIME.as_secs());
            unavailable = Some(self.client.back_off(FAILURE_BACKOFF, cause));
        }
        (self.client.consulted(unavailable), parts)
    }

    /// The URLs to request. There are none if the service could have no record of that hazard or place.
    fn requests(&self, lookup: &RegistryLookup) -> Vec<Url> {
        let url = |path, query: &[(&str, &str)]| self.client.url(path, query);
        let date = |time| Offset::UTC.to_datetime(time).date();
        let months = periods(date(lookup.earliest).first_of_month(), date(lookup.latest), 1);
        // These are asked by when an event began, which may be long before it is reported.
        let first_year = date(shifted(lookup.earliest, -LONG_EVENT)).first_of_year();
        let years = periods(first_year, date(shifted(lookup.latest, APPEAL_LAG)), 12);
        let is_american = lookup.state.is_some() || lookup.place.country.as_deref() == Some("US");
        let types = EVENT_TYPES.iter().filter(|(_, hazard, ..)| may_confirm(*hazard, lookup.hazard));
        let types = types.map(|(code, ..)| *code).collect::<Vec<_>>().join(";");
        match self.service {
            Service::Usgs if may_confirm(Hazard::Earthquake, lookup.hazard) => {
                let fixed = [
                    ("format", "geojson"),
                    ("minmagnitude", "4"),
                    ("includedeleted", "true"),
                    ("orderby", "time-asc"),
                ];
                let query = |(from, to): (String, String)| {
                    url(
                        "/fdsnws/event/1/query",
                        &[&fixed[..], &[("starttime", &from), ("endtime", &to)]].concat(),
                    )
                };
                months.map(query).collect()
            }
            Service::Gdacs if !types.is_empty() => {
                let query = |(from, to): (String, String)| {
                    let query = [
                        ("eventlist", &*types),
                        ("alertlevel", "Green;Orange;Red"),
                        ("fromDate", &from),
                        ("toDate", &to),
                    ];
                    url("/gdacsapi/api/events/geteventlist/SEARCH", &query)
                };
                months.map(query).collect()
            }
            Service::Fema if is_american => {
                let query = |(from, to): (String, String)| {
                    let filter = format!(
                        "incidentBeginDate ge '{from}T00:00:00.000Z' and incidentBeginDate lt '{to}T00:00:00.000Z'"
                    );
                    url(
                        "/api/open/v2/DisasterDeclarationsSummaries",
                        &[("$filter", &filter), ("$orderby", "id")],
                    )
                };
                years.map(query).collect()
            }
            Service::Ifrc => {
                let query = |(from, to): (String, String)| {
                    let [from, to] = [from, to].map(|date| format!("{date}T00:00:00Z"));
                    url(
                        "/api/v2/appeal/",
                        &[("start_date__gte", &from), ("start_date__lt", &to), ("limit", "200")],
                    )
                };
                years.map(query).collect()
            }
            // It keeps only the last week's alerts, so no dates are given.
            Service::Nws if is_american => {
                let area = lookup.state.as_ref().map(|(state, _)| ("area", *state));
                vec![url("/alerts", &[&[("status", "actual"), ("limit", "500")], area.as_slice()].concat())]
            }
            Service::Cap => vec![self.client.base.clone()],
            _ => Vec::new(),
        }
    }

    async fn download(&self, url: &Url) -> Fetched<Index> {
        let mut records = Vec::new();
        let failure = self.pages(url, &mut records).await.err();
        (Arc::new(Index::new(records)), failure)
    }

    async fn pages(&self, first: &Url, records: &mut Vec<Record>) -> Result<(), String> {
        let (mut next, mut previous) = (first.clone(), Vec::new());
        for number in 0..MAX_PAGES {
            let (mut url, paging) = (next.clone(), self.service.paging(number));
            for (name, value) in paging.iter().flat_map(|(_, query)| query) {
                url.query_pairs_mut().append_pair(name, &value.to_string());
            }
            let page = self.page(&url).await?;
            // GDACS answers with at most 100 events, and is reported to ignore requests for later pages.
            let keys: Vec<_> = page.records.iter().map(|record| record.key.clone()).collect();
            if self.service == Service::Gdacs && !keys.is_empty() && keys == previous {
                let halves = halves(first).ok_or("it gives only the first 100 events of one day")?;
                let mut outcome = Ok(());
                for half in &halves {
                    outcome = outcome.and(Box::pin(self.pages(half, records)).await);
                }
                return outcome;
            }
            previous = keys;
            records.extend(page.records);
            match (paging, page.next) {
                (Some((full, _)), _) if page.entries >= full => {}
                // The NWS gives a `next` even on its last page.
                (None, Some(link)) if page.entries > 0 => next = self.client.follow(&url, &link)?,
                _ => return self.alerts(&url, &page.links, records).await,
            }
        }
        Err(format!("it has more than {MAX_PAGES} pages"))
    }

    /// Fetches the alerts that a CAP feed links to. One that fails does not hide the others.
    async fn alerts(&self, feed: &Url, links: &[String], records: &mut Vec<Record>) -> Result<(), String> {
        let mut outcome = Ok(());
        for link in links.iter().take(MAX_ALERTS) {
            match async { self.page(&self.client.follow(feed, link)?).await }.await {
                Ok(alert) => records.extend(alert.records),
                Err(cause) => outcome = outcome.and(Err(cause)),
            }
        }
        if links.len() > MAX_ALERTS {
            Err(format!("it lists more than {MAX_ALERTS} alerts"))
        } else {
            outcome
        }
    }

    async fn page(&self, url: &Url) -> Result<Document, String> {
        self.client.get(url, &[]).await?.map_or(Ok(Document::default()), |body| feeds::read(&body))
    }
}

/// A request to GDACS as two, each for half of its days. None if it is for one day.
fn halves(url: &Url) -> Option<[Url; 2]> {
    let date = |name: &str| url.query_pairs().find(|(key, _)| key == name)?.1.parse::<Date>().ok();
    let (from, to) = (date("fromDate")?, date("toDate")?);
    let middle =
        from.checked_add(((to - from).get_days() / 2).days()).ok().filter(|middle| *middle > from)?;
    Some(["toDate", "fromDate"].map(|moved| {
        let (mut half, kept) = (url.clone(), url.query_pairs().filter(|(key, _)| key != moved));
        half.query_pairs_mut().clear().extend_pairs(kept).append_pair(moved, &middle.to_string());
        half
    }))
}

/// The first day of each run of `months`, and of the next; one more run than is ever asked for at most.
fn periods(first: Date, last: Date, months: i32) -> impl Iterator<Item = (String, String)> {
    let starts = || first.series(months.months());
    let periods = starts().take_while(move |start| *start <= last).zip(starts().skip(1));
    periods.take(MAX_PERIODS + 1).map(|(from, to)| (from.to_string(), to.to_string()))
}
