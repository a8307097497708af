//! Checks the registry's answer against a candidate's reports, and puts it into words.

use jiff::civil::Time;
use jiff::tz::Offset;
use jiff::{SignedDuration, Timestamp};

use super::candidate::quote;
use crate::supplies::wording::grouped;
use crate::{Consulted, Hazard, OfficialRecord, OfficialStatus, RegistryAnswer};

/// Keeps of an answer what holds for reports that end at `last`. The registry is asked by the day, so it cannot know
/// that a collapse was reported hours before the earthquake.
pub(super) fn checked(answer: RegistryAnswer, last: Timestamp) -> RegistryAnswer {
    // A report with a bare date may be from any time of that day.
    let is_bare_date = Offset::UTC.to_datetime(last).time() == Time::midnight();
    let last =
        last.checked_add(SignedDuration::from_hours(if is_bare_date { 24 } else { 0 })).unwrap_or(last);
    let is_later = |record: &OfficialRecord| record.is_cause && record.time.is_some_and(|time| time > last);
    let (later, records): (Vec<_>, Vec<_>) =
        answer.records.into_iter().map(OfficialRecord::without_misleading_figures).partition(is_later);
    match later.into_iter().next() {
        Some(cause) if records.is_empty() && answer.status == OfficialStatus::Confirmed => RegistryAnswer {
            status: OfficialStatus::without_record(&answer.sources),
            records,
            out_of_reach: Some(OfficialRecord { is_far: false, ..cause }),
            ..answer
        },
        _ => RegistryAnswer { records, ..answer },
    }
}

/// Whether the place is far from every event that confirms it.
pub(super) fn is_far(answer: &RegistryAnswer) -> bool {
    answer.status == OfficialStatus::Confirmed
        && !answer.records.is_empty()
        && answer.records.iter().all(|record| record.is_far)
}

/// The sources that gave no answer, each with why.
pub(super) fn unavailable(sources: &[Consulted]) -> Option<String> {
    let failures =
        sources.iter().filter_map(|it| Some(format!("{}: {}", it.source, it.unavailable.as_ref()?)));
    Some(quote(&failures.collect::<Vec<_>>().join("; "))).filter(|failures| !failures.is_empty())
}

/// What official records say of a `hazard` at the place, as sentences.
pub(super) fn summary(answer: &RegistryAnswer, hazard: Hazard) -> Vec<String> {
    let record = answer.records.first();
    let cited = record.map(citation).unwrap_or_default();
    let finding = match (answer.status, record) {
        (OfficialStatus::Confirmed, Some(cause)) if cause.is_cause => format!(
            "An official record of the {}{}{cited} confirms it, as the likely cause of the {}.",
            event(cause),
            distance(cause).map(|km| format!(" {km} away")).unwrap_or_default(),
            hazard.name()
        ),
        (OfficialStatus::Confirmed, _) => format!("An official record confirms it{cited}."),
        (OfficialStatus::Contradicted, _) => format!("An official record contradicts it{cited}."),
        (OfficialStatus::NoRecord, _) => "There is no official record yet.".into(),
        (OfficialStatus::Unavailable, _) => format!(
            "Official records are unavailable ({}).",
            unavailable(&answer.sources).unwrap_or("no source".into())
        ),
    };
    let remark = match (answer.status, record) {
        (OfficialStatus::Confirmed, Some(record)) if is_far(answer) => Some(doubt(record)),
        (OfficialStatus::Confirmed, Some(record)) if record.is_regional && record.distance_km.is_none() => {
            Some(
                "That record is for a whole state or country, and does not say which places were struck."
                    .into(),
            )
        }
        (OfficialStatus::Confirmed | OfficialStatus::Contradicted, _) => None,
        _ => answer.out_of_reach.as_ref().map(miss),
    };
    [finding].into_iter().chain(remark).collect()
}

fn doubt(record: &OfficialRecord) -> String {
    let how_far = distance(record).unwrap_or("far".into());
    let position = match record.hazard {
        Some(Hazard::Cyclone) => {
            "the cyclone's recorded position, which is only one point on its track".into()
        }
        _ => format!("where the {} is recorded", event(record)),
    };
    format!(
        "This place is {how_far} from {position}. Check that the reports do not mean another place of this name."
    )
}

/// Why a recorded event does not confirm the incident.
fn miss(record: &OfficialRecord) -> String {
    let (event, cited) = (event(record), citation(record));
    match (record.time, distance(record)) {
        (Some(time), _) if record.is_cause && !record.is_far => format!(
            "The {event} at {}{cited} came after the reports, so it is not the cause. If their times are local, \
             add the time zone.",
            time.strftime("%F %H:%M UTC")
        ),
        (_, Some(km)) => format!("The nearest recorded {event}{cited} is {km} away, too far to confirm it."),
        (_, None) => format!("The nearest recorded {event}{cited} is too far away to confirm it."),
    }
}

fn citation(record: &OfficialRecord) -> String {
    quote(&format!(" ({} {})", record.source, record.id))
}

fn event(record: &OfficialRecord) -> String {
    match record.hazard {
        None | Some(Hazard::Unknown) => "event".into(),
        Some(Hazard::Volcano) => "eruption".into(),
        Some(hazard) => hazard.name(),
    }
}

fn distance(record: &OfficialRecord) -> Option<String> {
    Some(format!("{} km", grouped(record.distance_km?.round() as u64)))
}
