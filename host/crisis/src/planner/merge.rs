//! Gathers the claims about one incident, by place, type and time, and counts copies once.

use std::collections::BTreeMap;

use jiff::SignedDuration;

use super::candidate::{Candidate, quoted};
use super::context::Statement;
use super::copies;
use super::guard::Screened;
use super::placeless::{self, Placeless};
use crate::verified::Rejected;
use crate::{Claim, Extent, Hazard, Place};

/// The longest gap between reports of one incident. Reports on one disaster follow each other more closely, and two
/// disasters at one place seldom do.
const MAX_REPORT_GAP: SignedDuration = SignedDuration::from_hours(30 * 24);

/// The longest gap between the reports of a cause and those of its effect. Slopes and walls give way within days.
const MAX_EFFECT_GAP: SignedDuration = SignedDuration::from_hours(7 * 24);

/// An incident is named for its cause unless the effect has more than this many times its reports. One mention of a
/// storm should not rename a flood that a hundred report.
const MAX_EFFECT_LEAD: usize = 4;

/// Each hazard that others bring about, with those others. An effect comes before its causes, so that a collapse
/// joins a landslide and both join an earthquake.
const CAUSES: [(Hazard, &[Hazard]); 5] = {
    use Hazard::{
        Collapse, Cyclone, Earthquake, Explosion, Fire, Flood, Landslide, Storm, Tornado, Tsunami, Volcano,
    };
    [
        (Collapse, &[Earthquake, Tsunami, Volcano, Landslide, Flood, Cyclone, Tornado, Storm, Explosion]),
        (Fire, &[Explosion]),
        (Landslide, &[Earthquake, Volcano, Flood, Cyclone, Storm]),
        (Flood, &[Tsunami, Cyclone, Storm]),
        (Tsunami, &[Earthquake]),
    ]
};

/// Every claim of a batch, sorted by what can become of it.
pub(super) struct Merged<'a> {
    pub(super) candidates: Vec<Candidate<'a>>,
    pub(super) placeless: Vec<Placeless<'a>>,
    pub(super) quarantined: Vec<Rejected>,
}

pub(super) fn merge(reports: &[(Screened, Vec<Claim>)]) -> Merged<'_> {
    let mut by_place: BTreeMap<_, (&Place, Vec<Statement<'_>>)> = BTreeMap::new();
    let mut hostile: BTreeMap<_, Vec<Statement<'_>>> = BTreeMap::new();
    let mut placeless = Vec::new();
    for (screened, claims) in reports {
        for claim in claims {
            let statement = Statement { report: &screened.report, claim };
            match &claim.place {
                place if screened.is_hostile => {
                    let name = place.as_ref().map(|place| &place.name);
                    hostile.entry((claim.hazard, name)).or_default().push(statement);
                }
                None | Some(Place { extent: Extent::Country, .. }) => placeless.push(statement),
                Some(place) => {
                    // Two villages of one district may share a name.
                    let key = (place.address(), place.point.lat.to_bits(), place.point.lon.to_bits());
                    by_place.entry(key).or_insert((place, Vec::new())).1.push(statement);
                }
            }
        }
    }

    let mut candidates = Vec::new();
    for (place, mut statements) in by_place.into_values() {
        statements.sort_by_key(|statement| statement.report.time);
        let is_near = |one: &Statement<'_>, next: &Statement<'_>| {
            one.report
                .time
                .zip(next.report.time)
                .is_none_or(|(one, next)| next.duration_since(one) <= MAX_REPORT_GAP)
        };
        candidates.extend(statements.chunk_by(is_near).flat_map(|period| by_hazard(place, period)));
    }
    let quarantined = (1..).zip(hostile).map(|(number, ((hazard, place), statements))| Rejected {
        id: format!("quarantined-{number}"),
        hazard,
        place: place.cloned(),
        location: None,
        reason: "quarantined".into(),
        message: "The report holds quarantined text, so it is not believed.".into(),
        rows: statements.iter().map(|statement| statement.report.row).collect(),
        evidence: quoted(&statements),
    });
    Merged { candidates, placeless: placeless::by_report(placeless), quarantined: quarantined.collect() }
}

/// Groups the statements about one place by hazard. A vague claim, such as of a storm or only of a need, joins the
/// most reported hazard that it may be.
fn by_hazard<'a>(place: &'a Place, statements: &[Statement<'a>]) -> Vec<Candidate<'a>> {
    let mut counts: BTreeMap<Hazard, usize> = BTreeMap::new();
    for statement in statements {
        *counts.entry(statement.claim.hazard).or_default() += 1;
    }
    let narrowed = |hazard: Hazard| {
        let narrower = counts.iter().filter(|(other, _)| other.is_kind_of(hazard));
        narrower.max_by_key(|(_, count)| **count).map_or(hazard, |(other, _)| *other)
    };
    let mut groups: BTreeMap<Hazard, Vec<Statement<'a>>> = BTreeMap::new();
    for statement in statements {
        groups.entry(narrowed(narrowed(statement.claim.hazard))).or_default().push(*statement);
    }
    join_effects(&mut groups);
    let candidate = |(hazard, mut statements): (_, Vec<Statement<'a>>)| {
        let rows = statements.iter().map(|statement| statement.report.row).collect();
        copies::deduplicate(&mut statements);
        Candidate {
            id: String::new(),
            hazard,
            place,
            is_moved: false,
            statements,
            rows,
            officer_override: None,
            warning: None,
        }
    };
    groups.into_iter().map(candidate).collect()
}

/// Makes one group of a cause and its effects, since they strike the same people. Each group is oldest first.
fn join_effects(groups: &mut BTreeMap<Hazard, Vec<Statement<'_>>>) {
    for (effect, causes) in CAUSES {
        let Some(effects) = groups.get(&effect) else { continue };
        let reported = causes.iter().filter_map(|cause| groups.get_key_value(cause));
        let likeliest = reported.filter(|(_, it)| are_close(it, effects)).max_by_key(|(_, it)| it.len());
        let Some((&cause, reports)) = likeliest else { continue };
        let name = if effects.len() > MAX_EFFECT_LEAD * reports.len() { effect } else { cause };
        let mut joined = Vec::from_iter([cause, effect].iter().filter_map(|it| groups.remove(it)).flatten());
        joined.sort_by_key(|statement| (statement.report.time, statement.report.row));
        groups.insert(name, joined);
    }
}

/// Whether the periods of two groups overlap or nearly do. Reports with no time may be of any.
fn are_close(one: &[Statement<'_>], other: &[Statement<'_>]) -> bool {
    let starts_soon_after = |later: &[Statement<'_>], earlier: &[Statement<'_>]| {
        let start = later.iter().find_map(|statement| statement.report.time);
        let end = earlier.last().and_then(|statement| statement.report.time);
        start.zip(end).is_none_or(|(start, end)| start.duration_since(end) <= MAX_EFFECT_GAP)
    };
    starts_soon_after(one, other) && starts_soon_after(other, one)
}
