//! Turns increments, such as "500 more homeless", into the totals that they make.

use std::collections::HashMap;

use jiff::SignedDuration;

use super::copies::is_relayed;
use super::revisions::OUTLIER_FACTOR;
use super::updates::{Field, Stated};

/// For this long, another source's increment of the same size is the same news.
const COPY_WINDOW: SignedDuration = SignedDuration::from_hours(24);
/// For this long, so is the same source's.
const REPEAT_WINDOW: SignedDuration = SignedDuration::from_hours(1);

/// Gives each increment the total that it makes with its source's last figure, or else with the incident's, and drops
/// its copies. `stated` is oldest first.
pub(super) fn as_totals(stated: Vec<Stated<'_>>, field: Field) -> Vec<Stated<'_>> {
    let mut by_author: HashMap<&str, Stated<'_>> = HashMap::new();
    let mut by_size: HashMap<u64, Stated<'_>> = HashMap::new();
    let (mut latest, mut totals) = (None::<Stated<'_>>, Vec::new());
    for mut next in stated {
        let (author, size) = (next.author, next.figure);
        let own = author.and_then(|author| by_author.get(author)).copied();
        let is_increment = field.is_increment(next.statement.claim);
        if is_increment {
            // A source whose own figure lacks the increment still has it to add.
            let has_it = |added: &Stated<'_>| own.is_none_or(|own| own.figure >= added.figure);
            if by_size.get(&size).is_some_and(|added| is_copy(&next, added) && has_it(added)) {
                continue;
            }
            next.figure = size.saturating_add(own.or(latest).map_or(0, |base| base.figure));
            by_size.insert(size, next);
        }
        if let Some(author) = author
            && own.is_none_or(|own| next.figure >= own.figure || next.replaces(&own, field))
        {
            by_author.insert(author, next);
        }
        let is_lower = latest.is_some_and(|latest| next.figure < latest.figure);
        if is_increment && is_lower && field != Field::Affected {
            continue;
        }
        let supersedes = |latest: Stated<'_>| match field {
            Field::Affected => author.is_some() && author == latest.author && next.replaces(&latest, field),
            _ => next.figure >= latest.figure / OUTLIER_FACTOR,
        };
        let has_borrowed_base = own.is_none() && latest.is_some();
        if !is_lower || latest.is_some_and(supersedes) {
            latest = Some(next);
        }
        // Such a total must not corroborate the figure that it was built on, nor one that would lower the count.
        if is_increment && (has_borrowed_base || is_lower) {
            next.author = None;
        }
        totals.push(next);
    }
    totals
}

fn is_copy(next: &Stated<'_>, added: &Stated<'_>) -> bool {
    let (report, earlier) = (next.statement.report, added.statement.report);
    let window =
        if next.author.is_some() && next.author == added.author { REPEAT_WINDOW } else { COPY_WINDOW };
    is_relayed(&report.text)
        || report.time.zip(earlier.time).is_none_or(|(time, earlier)| time.duration_since(earlier) <= window)
}
