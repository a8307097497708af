//! Chooses one number from all that are stated. Each is a total, so they are never added.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::extract::MIN_HEAD_COUNT;
use crate::supplies::wording::grouped;

/// Two figures agree if they differ by no more than this part of the larger, as `about 5,000` and `4,800` do.
const AGREEMENT_DIVISOR: u64 = 10;

/// A lone figure that is this many times above or below what several say is taken for a slip or a lie.
pub(super) const OUTLIER_FACTOR: u64 = 10;

/// Whether two figures are close enough to be of the same people.
pub(super) fn agree(one: u64, other: u64) -> bool {
    one.abs_diff(other) <= one.max(other) / AGREEMENT_DIVISOR
}

/// One source's number.
pub(super) struct StatedFigure<'a> {
    pub(super) figure: u64,
    pub(super) time: Option<Timestamp>,
    /// The author. None if that is unknown, in which case two reports may be one person's.
    pub(super) author: Option<&'a str>,
}

#[derive(Clone, Copy)]
pub(super) struct ChosenFigure {
    pub(super) figure: u64,
    /// Whether two known sources agree on it.
    pub(super) is_corroborated: bool,
}

/// Every different figure, in the order in which each was first stated. An old toll that is repeated late stays old.
pub(super) struct Revisions(Vec<Revision>);

/// A figure's sort key: the index of the statement that it is or precedes, and its rank among those that precede the
/// same one.
type Order = (usize, u64);

struct Revision {
    chosen: ChosenFigure,
    is_repeated: bool,
}

impl Revision {
    fn is_backed(&self) -> bool {
        self.is_repeated || self.chosen.is_corroborated
    }
}

/// The newest figure that is not so far below the largest that it can only be a part of it.
fn newest_whole<'a>(
    revisions: impl DoubleEndedIterator<Item = &'a Revision> + Clone,
) -> Option<ChosenFigure> {
    let mut figures = revisions.map(|revision| revision.chosen);
    let largest = figures.clone().map(|chosen| chosen.figure).max()?;
    figures.rfind(|chosen| chosen.figure >= largest / OUTLIER_FACTOR)
}

impl Revisions {
    /// Orders the figures. `stated` is ordered by time, or as in the file where it has none. `undated` has no order
    /// at all: tolls rise, so a figure that only such a source gives is taken to have come before the first larger
    /// one.
    pub(super) fn of<'a>(mut stated: Vec<StatedFigure<'a>>, undated: Vec<StatedFigure<'a>>) -> Self {
        stated.sort_by_key(|stated| stated.time);
        let highest_so_far: Vec<u64> = (stated.iter())
            .scan(0, |highest, stated| {
                *highest = stated.figure.max(*highest);
                Some(*highest)
            })
            .collect();
        let dated = stated.iter().enumerate().map(|(index, stated)| ((index, u64::MAX), stated));
        let undated = undated.iter().map(|stated| {
            ((highest_so_far.partition_point(|highest| *highest < stated.figure), stated.figure), stated)
        });
        let (mut figures, mut attributed) = (BTreeMap::<u64, (Order, usize)>::new(), Vec::new());
        for (order, stated) in dated.chain(undated) {
            figures.entry(stated.figure).or_insert((order, 0)).1 += 1;
            attributed.extend(stated.author.map(|author| (stated.figure, author)));
        }
        // A range of figures has two authors if, in rising order, the author changes inside it.
        attributed.sort_unstable();
        let changes: Vec<_> = attributed
            .windows(2)
            .filter(|two| two[0].1 != two[1].1)
            .map(|two| (two[0].0, two[1].0))
            .collect();
        let revision = |(figure, (order, count)): (u64, (Order, usize))| {
            let (min, max) = (
                figure - figure / AGREEMENT_DIVISOR,
                figure.saturating_add(figure / (AGREEMENT_DIVISOR - 1)),
            );
            let change = changes.get(changes.partition_point(|(lower, _)| *lower < min));
            let is_corroborated = change.is_some_and(|(_, upper)| *upper <= max);
            (order, Revision { chosen: ChosenFigure { figure, is_corroborated }, is_repeated: count > 1 })
        };
        Self(figures.into_iter().map(revision).collect::<BTreeMap<_, _>>().into_values().collect())
    }

    /// The newest toll that is in line with what several say.
    pub(super) fn latest_toll(&self) -> Option<ChosenFigure> {
        let Some(backed) = newest_whole(self.0.iter().filter(|revision| revision.is_backed())) else {
            return newest_whole(self.0.iter());
        };
        let in_line = backed.figure / OUTLIER_FACTOR..=backed.figure.max(1).saturating_mul(OUTLIER_FACTOR);
        self.0.iter().map(|revision| revision.chosen).rfind(|chosen| in_line.contains(&chosen.figure))
    }

    /// Chooses the head count. Supplies follow a head count, so one that two sources agree on beats any that they do
    /// not. Of the others the largest holds, since a smaller one more often counts some of the people than corrects
    /// their number.
    pub(super) fn head_count(&self) -> Option<ChosenFigure> {
        let has_large_count = self.0.iter().any(|revision| revision.chosen.figure >= MIN_HEAD_COUNT);
        let counts =
            self.0.iter().filter(|revision| !has_large_count || revision.chosen.figure >= MIN_HEAD_COUNT);
        newest_whole(counts.clone().filter(|revision| revision.chosen.is_corroborated)).or_else(|| {
            let repeated = counts.clone().filter(|it| it.is_repeated).map(|it| it.chosen.figure).max();
            let max = repeated.map_or(u64::MAX, |figure| figure.max(1).saturating_mul(OUTLIER_FACTOR));
            counts.map(|it| it.chosen).filter(|it| it.figure <= max).max_by_key(|it| it.figure)
        })
    }

    /// The figures that two known sources agree on.
    pub(super) fn corroborated(&self) -> impl Iterator<Item = u64> {
        self.0.iter().map(|revision| revision.chosen).filter(|it| it.is_corroborated).map(|it| it.figure)
    }

    /// The last few figures, as in `85 → 183 → 1,100`, if there was more than one.
    pub(super) fn history(&self) -> Option<String> {
        let shown = self
            .0
            .iter()
            .skip(self.0.len().saturating_sub(8))
            .map(|revision| grouped(revision.chosen.figure));
        (self.0.len() > 1).then(|| shown.collect::<Vec<_>>().join(" → "))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    fn revisions(stated: &[(u64, Option<&'static str>)]) -> Revisions {
        Revisions::of(
            stated.iter().map(|&(figure, author)| StatedFigure { figure, time: None, author }).collect(),
            vec![],
        )
    }

    #[test]
    fn an_undated_page_does_not_make_a_late_toll_old_or_an_early_one_new() {
        let unsigned = |figure| StatedFigure { figure, time: None, author: None };
        for (page, history) in [(112, "20 → 112"), (50, "20 → 50 → 112"), (183, "20 → 112 → 183")] {
            let tolls = Revisions::of(vec![unsigned(20), unsigned(112)], vec![unsigned(page)]);
            assert_eq!(tolls.history().unwrap(), history);
        }
    }

    #[test]
    fn a_toll_is_revised_and_an_old_one_repeated_late_stays_old() {
        let tolls = revisions(&[20, 85, 110, 183, 85].map(|figure| (figure, None)));
        assert_eq!(tolls.latest_toll().unwrap().figure, 183);
        assert_eq!(tolls.history().unwrap(), "20 → 85 → 110 → 183");
    }

    #[test]
    fn a_lone_wild_figure_does_not_replace_what_several_say() {
        assert_eq!(revisions(&[(40, None), (40, None), (90_000, None)]).latest_toll().unwrap().figure, 40);
        assert_eq!(revisions(&[(40, None), (40, None), (1, None)]).latest_toll().unwrap().figure, 40);
    }

    #[test]
    fn a_count_of_some_of_the_people_does_not_replace_the_whole() {
        let (a, b, c, d) = (Some("a"), Some("b"), Some("c"), Some("d"));
        for (stated, people) in [
            (&[(5000, a), (3, b)][..], 5000),
            (&[(5000, a), (800, b)], 5000),
            (&[(5000, a), (3, b), (3, c)], 5000),
            (&[(5000, a), (5000, b), (200, c), (200, d)], 5000),
            (&[(5000, a), (5000, b), (3000, c), (3000, d)], 3000),
            (&[(500, None), (500, None), (90_000, a)], 500),
            (&[(3, a)], 3),
        ] {
            assert_eq!(revisions(stated).head_count().unwrap().figure, people, "{stated:?}");
        }
        assert_eq!(revisions(&[(112, a), (2, b)]).latest_toll().unwrap().figure, 112);
        assert_eq!(revisions(&[(91, a), (24, b)]).latest_toll().unwrap().figure, 24);
    }

    /// This would take an hour if the work were quadratic.
    #[test]
    fn many_close_figures_from_one_author_are_weighed() {
        let stated = Vec::from_iter((10_000_000..10_200_000).map(|figure| (figure, Some("a"))));
        assert!(!revisions(&stated).head_count().unwrap().is_corroborated);
    }

    #[test]
    fn only_two_known_authors_corroborate() {
        let is_corroborated = |stated: &[_]| revisions(stated).head_count().unwrap().is_corroborated;
        assert!(is_corroborated(&[(5000, Some("a")), (4800, Some("b"))]));
        assert!(!is_corroborated(&[(5000, Some("a")), (4800, Some("a"))]));
        assert!(!is_corroborated(&[(5000, None), (5000, None)]));
        assert!(!is_corroborated(&[(5000, Some("a")), (4000, Some("b"))]));
        assert_eq!(
            revisions(&[(500, Some("a")), (500, Some("b")), (4000, Some("c"))]).head_count().unwrap().figure,
            500
        );
    }
}
