//! Lets a source's later figure replace its own earlier one.

use std::collections::{BTreeMap, HashMap, HashSet};

use super::context::Statement;
use super::copies::is_relayed;
use super::revisions::{OUTLIER_FACTOR, Revisions, StatedFigure, agree};
use crate::extract::MIN_HEAD_COUNT;
use crate::gazetteer::fold;
use crate::{Claim, Need};

/// Words that announce a new figure for the same people.
const UPDATE_WORDS: &[&str] = &[
    "now",
    "update",
    "updated",
    "correction",
    "corrected",
    "revised",
    "recount",
    "remain",
    "ahora",
    "actualizacion",
    "correccion",
    "quedan",
    "desormais",
    "maintenant",
    "rectificatif",
    "revise",
    "ngayon",
    "pagwawasto",
    "agora",
];

/// Which of a claim's figures is followed.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum Field {
    Deaths,
    Injured,
    Affected,
    Trapped,
}

impl Field {
    pub(super) fn of(self, claim: &Claim) -> Option<u64> {
        match self {
            Self::Deaths => claim.deaths,
            Self::Injured => claim.injured,
            Self::Affected => claim.affected,
            Self::Trapped => claim.trapped,
        }
    }

    pub(super) fn is_increment(self, claim: &Claim) -> bool {
        match self {
            Self::Deaths => claim.increments.deaths,
            Self::Injured => claim.increments.injured,
            Self::Affected => claim.increments.affected,
            Self::Trapped => false,
        }
    }
}

/// A source's change of its own figure to one that does not agree with it.
pub(super) struct Update<'a> {
    pub(super) author: &'a str,
    pub(super) from: u64,
    pub(super) to: u64,
}

/// A statement that gives a figure.
#[derive(Clone, Copy)]
pub(super) struct Stated<'a> {
    pub(super) statement: Statement<'a>,
    pub(super) figure: u64,
    /// None if it is unknown, or if the report passes on someone else's.
    pub(super) author: Option<&'a str>,
}

impl<'a> Stated<'a> {
    pub(super) fn all(statements: &[Statement<'a>], field: Field) -> Vec<Self> {
        let stated = |&statement: &Statement<'a>| {
            let figure = field.of(statement.claim)?;
            let author = statement.report.source.as_deref().filter(|_| !is_relayed(&statement.report.text));
            Some(Self { statement, figure, author })
        };
        statements.iter().filter_map(stated).collect()
    }

    pub(super) fn figure(&self) -> StatedFigure<'a> {
        StatedFigure { figure: self.figure, time: self.statement.report.time, author: self.author }
    }

    /// Whether this is a new figure for the people that the same source counted `earlier`, and not one for some of
    /// them.
    pub(super) fn replaces(&self, earlier: &Self, field: Field) -> bool {
        let (Statement { report, claim }, before) = (self.statement, earlier.statement);
        let is_announced = || {
            report
                .text
                .split(|letter: char| !letter.is_alphanumeric())
                .any(|word| UPDATE_WORDS.contains(&&*fold(word)))
        };
        if self.figure >= earlier.figure {
            // The newest toll holds anyway.
            return self.figure > earlier.figure && field == Field::Affected;
        }
        if field != Field::Affected {
            return is_announced();
        }
        let mut new_needs = claim.needs.difference(&before.claim.needs).peekable();
        let signs_of_a_part = [
            self.figure < MIN_HEAD_COUNT && self.figure < earlier.figure / OUTLIER_FACTOR,
            new_needs.peek().is_some(),
            report.time.is_some() && report.time == before.report.time,
        ];
        let signs = signs_of_a_part.into_iter().filter(|sign| *sign).count();
        !new_needs.any(|need| matches!(need, Need::Medical | Need::Rescue))
            && (signs == 0 || signs == 1 && is_announced())
    }
}

/// The statements that still stand, and the updates that did away with the others. `stated` is oldest first.
pub(super) fn current<'a>(stated: &[Stated<'a>], field: Field) -> (Vec<Stated<'a>>, Vec<Update<'a>>) {
    // For each source, the statements that give its present figure.
    let mut standing: HashMap<&str, Vec<usize>> = HashMap::new();
    // For each figure that was given up, the statements that first gave it and that replaced it.
    let mut withdrawn: BTreeMap<u64, (usize, usize)> = BTreeMap::new();
    let (mut replaced, mut updates) = (HashSet::new(), Vec::new());
    for (index, later) in stated.iter().enumerate() {
        let Some(author) = later.author else { continue };
        let own = standing.entry(author).or_default();
        if let Some((&first, &last)) = own.first().zip(own.last()) {
            let from = stated[last].figure;
            if later.replaces(&stated[last], field) {
                replaced.extend(own.drain(..));
                if !agree(from, later.figure) {
                    withdrawn.insert(from, (first, index));
                    updates.push(Update { author, from, to: later.figure });
                }
            } else if later.figure < from {
                continue;
            } else if later.figure > from {
                own.clear();
            }
        }
        own.push(index);
    }
    let kept = || stated.iter().enumerate().filter(|(index, _)| !replaced.contains(index));
    let corroborated: HashSet<u64> =
        Revisions::of(kept().map(|(_, it)| it.figure()).collect(), Vec::new()).corroborated().collect();

    // Whoever repeated a figure while it stood loses it too. One who gave it first keeps it, or anyone could undo a
    // count by agreeing with it and then changing their mind.
    let is_echo = |index: usize, echo: &Stated<'_>| {
        let nearest = [withdrawn.range(..=echo.figure).next_back(), withdrawn.range(echo.figure..).next()];
        !corroborated.contains(&echo.figure)
            && nearest.into_iter().flatten().any(|(&figure, &(given, replaced))| {
                let is_in_time =
                    given < index && (index < replaced || is_relayed(&echo.statement.report.text));
                agree(figure, echo.figure) && is_in_time
            })
    };
    (kept().filter(|(index, it)| !is_echo(*index, it)).map(|(_, it)| *it).collect(), updates)
}
