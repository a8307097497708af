//! `overrides.csv`: the incidents that an officer should settle, as a table to fill in and give to `--overrides`.

use std::cmp::Reverse;
use std::io;
use std::path::Path;

use wardpost_model::logistics::Urgency;
use wardpost_model::{inert_cell, printable};

use super::formatting::{counted, grouped};
use super::{DispatchPlan, Flag, IncidentPlan, sheet};
use crate::input::AsWritten;
use crate::supplies::People;
use crate::verified::{Doubt, Evidence, EvidenceKind, Rejected};
use crate::{Hazard, Point};

const HEADINGS: &str = "id,place,district,province,country,lat,lon,type,action,affected,households,severity,note,planned_for,question,report,as_written";

/// How pressing a row is, most pressing first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Rank {
    /// A critical or high incident with no head count.
    GraveUncounted,
    /// A place that gets nothing until it is confirmed.
    Unconfirmed,
    GraveDoubted,
    Lesser,
    Placeless,
}

struct Question<'a> {
    id: &'a str,
    /// The place, and its district, province and country.
    names: [Option<&'a str>; 4],
    point: Option<Point>,
    hazard: Hazard,
    planned_for: Option<u64>,
    question: String,
    evidence: &'a [Evidence],
}

/// The file, and how many rows it has.
pub(super) fn render(plan: &DispatchPlan<'_>) -> io::Result<(Vec<u8>, usize)> {
    let mut claims: Vec<_> = plan.admitted.rejected.iter().collect();
    // Reports with no place keep the planner's order, which is by the people that they tell of.
    claims.sort_by_key(|claim| Reverse(if claim.is_placeless() { 0 } else { claim.rows.len() }));
    // The incidents are in order of severity and size already, and the sort is stable.
    let mut rows: Vec<_> =
        plan.incidents.iter().filter_map(accepted).chain(claims.into_iter().filter_map(rejected)).collect();
    rows.sort_by(|(one, _), (other, _)| one.cmp(other));

    let mut sheet = csv::Writer::from_writer(Vec::new());
    sheet.write_record(HEADINGS.split(','))?;
    for (_, row) in &rows {
        let names = row.names.map(|name| inert_cell(name.unwrap_or_default()));
        let point = row.point.map(|it| [it.lat.to_string(), it.lon.to_string()]).unwrap_or_default();
        let report =
            row.evidence.iter().rfind(|it| it.kind == EvidenceKind::Report).map_or("", |it| &it.text);
        let rest = [
            row.planned_for.map(|people| people.to_string()).unwrap_or_default(),
            inert_cell(&row.question),
            inert_cell(&report.replace(['\n', '\r', '\t'], " ")),
            inert_cell(&AsWritten::cell(row.hazard, row.names, row.point)),
        ];
        let answers: [String; 5] = Default::default();
        let cells = [inert_cell(row.id)].into_iter().chain(names).chain(point).chain([row.hazard.name()]);
        sheet.write_record(cells.chain(answers).chain(rest))?;
    }
    Ok((sheet::finished(sheet)?, rows.len()))
}

/// Tells the officer of the file called `name` in `folder`, which has `count` rows. It holds no earlier answer, so the
/// notice names the `applied` files too.
pub(super) fn notice(count: usize, folder: &Path, name: &str, applied: &[String]) -> Option<String> {
    let kept = if name == "overrides.csv" { "" } else { " Your overrides.csv is left as it is." };
    let advice = if applied.is_empty() {
        "give it to --overrides.".into()
    } else {
        let files = applied.iter().cloned().chain([folder.join(name).display().to_string()]);
        let options = Vec::from_iter(files.map(|file| format!("--overrides {}", shell_word(&file))));
        format!("give it after your earlier answers: `{}`.", options.join(" "))
    };
    (count > 0)
        .then(|| format!("To settle {}, fill in {name} and {advice}{kept}", counted(count, "open question")))
}

/// A file's name as it is typed in a shell.
fn shell_word(file: &str) -> String {
    let is_plain = file.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter));
    if is_plain { file.into() } else { format!("'{}'", printable(file).replace('\'', r"'\''")) }
}

fn accepted<'a>(incident: &'a IncidentPlan<'_>) -> Option<(Rank, Question<'a>)> {
    let people = grouped(incident.planned_for.unwrap_or(0));
    let question = |flag: &Flag| match flag {
        Flag::HeadCountUnknown => Some(match incident.people {
            People::Estimated(_) => {
                format!("How many people are in need? The plan has an estimate of {people}.")
            }
            People::PlannedInside => "How many people are in need, besides those at places inside it?".into(),
            People::PlannedAlongside => {
                "How many people are in need, besides those already planned for here?".into()
            }
            People::Counted(_) | People::Unknown => {
                "How many people are in need? It gets nothing without a count.".into()
            }
        }),
        // Its people are counted at another incident, and the question is asked there.
        Flag::HeadCountUnverified | Flag::Doubt(Doubt::HeadCountRevised | Doubt::HeadCountFromHouseholds)
            if incident.affected == Some(0) =>
        {
            None
        }
        Flag::HeadCountUnverified => {
            Some(format!("Is the head count of {people} right? No second source gives it."))
        }
        Flag::WebOnly => Some("Did it happen? No official record confirms it.".into()),
        Flag::Doubt(Doubt::HeadCountRevised) => {
            Some("Which head count holds? A source has changed its own.".into())
        }
        Flag::Doubt(Doubt::HeadCountFromHouseholds) => Some("How many people are in those families?".into()),
        Flag::Doubt(Doubt::FarFromEvent) => Some("Is this the right place? It is far from the event.".into()),
        Flag::Estimate | Flag::Unreachable => None,
    };
    let questions: Vec<_> = incident.flags.iter().filter_map(question).collect();
    let rank = match (incident.severity, incident.affected) {
        _ if questions.is_empty() => return None,
        (Urgency::Critical | Urgency::High, None) => Rank::GraveUncounted,
        (Urgency::Critical | Urgency::High, Some(_)) => Rank::GraveDoubted,
        _ => Rank::Lesser,
    };
    let place = &incident.verified.place;
    let row = Question {
        id: incident.id,
        names: [
            Some(&place.name),
            place.district.as_deref(),
            place.province.as_deref(),
            place.country.as_deref(),
        ],
        point: Some(place.point),
        hazard: incident.hazard,
        planned_for: incident.planned_for,
        question: questions.join(" "),
        evidence: &incident.verified.evidence,
    };
    Some((rank, row))
}

fn rejected(claim: &Rejected) -> Option<(Rank, Question<'_>)> {
    let reports = counted(claim.rows.len(), "report");
    let (rank, question) = match claim.reason.as_str() {
        "quarantined" | "struck_out" | "ruling_unmatched" | "contradicted" => return None,
        "no_harm" => {
            (Rank::Lesser, format!("Is anyone in need there, and how many? No harm is told of in {reports}."))
        }
        _ if claim.id.ends_with(Rejected::OTHERS) => return None,
        _ if claim.is_placeless() => {
            (Rank::Placeless, format!("Where is it? No town or province is known for {reports}."))
        }
        _ => (
            Rank::Unconfirmed,
            format!("Did it happen, and to how many people? No record confirms {reports}."),
        ),
    };
    let (place, location) =
        (claim.place.as_deref().filter(|_| !claim.is_placeless()), claim.location.as_ref());
    let divisions = location.map(|it| [&it.district, &it.province, &it.country].map(Option::as_deref));
    let [district, province, country] = divisions.unwrap_or_default();
    let row = Question {
        id: &claim.id,
        names: [place, district, province, country],
        point: location.map(|it| it.point),
        hazard: claim.hazard,
        planned_for: None,
        question,
        evidence: &claim.evidence,
    };
    Some((rank, row))
}
