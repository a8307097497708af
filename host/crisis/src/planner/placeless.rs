//! Claims that name no place that supplies could go to, and the ids by which an officer gives them one.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap, HashSet};

use wardpost_model::{cut, sha256_hex};

use super::candidate::quoted;
use super::context::Statement;
use super::copies::normalized_text;
use crate::verified::Rejected;
use crate::{Hazard, Report};

/// How many of them are listed one by one. A feed has thousands, and an officer can follow up few.
const LISTED_SINGLY: usize = 100;

/// How many hexadecimal digits of a hash are in an id. Among a million reports, two are unlikely to share that many.
const HASH_DIGITS: usize = 12;

/// What one report claims without a destination. Its exact repeats are here too.
pub(super) struct Placeless<'a> {
    pub(super) id: String,
    pub(super) statements: Vec<Statement<'a>>,
    /// The officer who rejected it.
    pub(super) struck_out_by: Option<&'a str>,
}

/// The reason code and the message.
fn reason(statement: &Statement<'_>) -> (&'static str, &'static str) {
    match statement.claim.place {
        None => (
            "no_place",
            "No known place is named that supplies could go to. An officer can add one with --places.",
        ),
        Some(_) => ("too_wide", "Only a country is named, and supplies need a destination."),
    }
}

/// An id made of the report alone, so that it is the same whatever other reports come in.
fn id(statement: &Statement<'_>) -> String {
    let Report { text, time, source, location, .. } = statement.report;
    // A spreadsheet that saves the file again may change line ends and drop seconds.
    let words = Vec::from_iter(text.split_whitespace());
    let day = time.map(|time| time.strftime("%F").to_string());
    let hash = sha256_hex(serde_json::json!([words, day, source, location]).to_string());
    format!("{}-{}", reason(statement).0.replace('_', "-"), cut(&hash, HASH_DIGITS))
}

/// Groups statements by their report. Those that tell of the most people come first, and retweets and copies last.
pub(super) fn by_report(statements: Vec<Statement<'_>>) -> Vec<Placeless<'_>> {
    let (mut all, mut indices) = (Vec::new(), HashMap::new());
    for statement in statements {
        let index = *indices.entry(id(&statement)).or_insert_with_key(|id| {
            all.push(Placeless { id: id.clone(), statements: Vec::new(), struck_out_by: None });
            all.len() - 1
        });
        all[index].statements.push(statement);
    }
    all.sort_by_cached_key(|placeless| {
        let claims = placeless.statements.iter().map(|it| it.claim);
        Reverse(claims.map(|it| (it.affected.max(it.deaths).max(it.injured), !it.needs.is_empty())).max())
    });
    let mut seen = HashSet::new();
    let is_first = |it: &Placeless<'_>| {
        it.statements.first().is_some_and(|first| seen.insert(normalized_text(&first.report.text)))
    };
    let (firsts, copies): (Vec<_>, Vec<_>) = all.into_iter().partition(is_first);
    firsts.into_iter().chain(copies).collect()
}

impl Placeless<'_> {
    pub(super) fn hazard(&self) -> Hazard {
        let mut hazards = self.statements.iter().map(|it| it.claim.hazard);
        hazards.find(|hazard| *hazard != Hazard::Unknown).unwrap_or(Hazard::Unknown)
    }

    pub(super) fn rows(&self) -> Vec<usize> {
        let mut rows = Vec::from_iter(self.statements.iter().map(|it| it.report.row));
        rows.sort_unstable();
        rows.dedup();
        rows
    }

    fn rejected(self) -> Option<Rejected> {
        let first = self.statements.first()?;
        let (reason, message) = match (self.struck_out_by, reason(first)) {
            (Some(officer), _) => ("struck_out", format!("Struck out by {officer}.")),
            (None, (reason, message)) => (reason, message.into()),
        };
        Some(Rejected {
            hazard: self.hazard(),
            place: first.claim.place.as_ref().map(|place| place.name.clone()),
            location: None,
            reason: reason.into(),
            message,
            rows: self.rows(),
            evidence: quoted(&self.statements),
            id: self.id,
        })
    }
}

/// Lists the first ones singly, and the others together by reason, type and country.
pub(super) fn rejected(all: Vec<Placeless<'_>>) -> Vec<Rejected> {
    let (struck, mut open): (Vec<_>, Vec<_>) = all.into_iter().partition(|it| it.struck_out_by.is_some());
    let mut others: BTreeMap<String, Vec<Statement<'_>>> = BTreeMap::new();
    for statement in open.drain(LISTED_SINGLY.min(open.len())..).flat_map(|it| it.statements) {
        let (reason, hazard) = (reason(&statement).0.replace('_', "-"), statement.claim.hazard.name());
        let country = statement.claim.place.as_ref().map(|it| format!("-{}", it.key())).unwrap_or_default();
        others.entry(format!("{reason}-{hazard}{country}{}", Rejected::OTHERS)).or_default().push(statement);
    }
    open.sort_by_key(|it| it.statements.first().map(reason));
    let others = others.into_iter().map(|(id, statements)| Placeless { id, statements, struck_out_by: None });
    struck.into_iter().chain(open).chain(others).filter_map(Placeless::rejected).collect()
}
