//! The folders or hosts that an argument named, kept within a bound, and the list that a rule makes of them.

use std::collections::BTreeMap;
use std::marker::PhantomData;

use wardpost_model::{Outcome, REDACTION_MARKER};

use crate::evidence::{Evidence, Trust};

/// Past this many, the entries are merged. If more than half are left, the argument is taken to go anywhere.
const MAX_KEPT: usize = 512;

/// The longest list that a person will still read.
const MAX_LISTED: usize = 32;

/// How the audit log opens a gap in a long value.
const CUT_MARKER: &str = "…[";

/// How often each place was named.
pub(crate) type Counts = BTreeMap<String, u64>;

/// Folders or hosts.
pub(crate) trait Place {
    /// For messages.
    const PLURAL: &str;

    /// Whether a list with `entry` allows `place`.
    fn covers(entry: &str, place: &str) -> bool;

    /// Fewer entries that cover the same places, and perhaps their neighbours.
    fn merge(counts: Counts) -> Counts;
}

/// The part of a recorded value before anything was masked or cut, and whether that is all of it.
pub(crate) fn unaltered_start(text: &str) -> (&str, bool) {
    let gap = [REDACTION_MARKER, CUT_MARKER].iter().filter_map(|marker| text.find(marker)).min();
    (gap.and_then(|gap| text.get(..gap)).unwrap_or(text), gap.is_none())
}

/// What calls of one [`Trust`] named.
#[derive(Default)]
struct Named {
    counts: Counts,
    /// Some value was none that a rule can allow, such as `~/notes`.
    has_unusable: bool,
    has_overflowed: bool,
}

/// The places that one or more arguments named.
pub(crate) struct Sightings<P> {
    /// By [`Trust`].
    named: [Named; 3],
    kind: PhantomData<P>,
}

/// The places that a rule allows.
pub(crate) struct Allowlist {
    /// Those of trusted runs come first, and no other has widened them.
    pub(crate) entries: Vec<(String, Evidence)>,
    /// What becomes of a call that names another.
    pub(crate) action: Outcome,
    /// Whether untrusted runs also gave values that are not on it, because no list can allow them.
    pub(crate) omits_untrusted: bool,
}

impl<P> Default for Sightings<P> {
    fn default() -> Self {
        Self { named: Default::default(), kind: PhantomData }
    }
}

impl<P: Place> Sightings<P> {
    pub(crate) fn add(&mut self, trust: Trust, place: String) {
        self.named[trust as usize].add::<P>(place, 1);
    }

    pub(crate) fn add_unusable(&mut self, trust: Trust) {
        self.named[trust as usize].has_unusable = true;
    }

    /// Whether a rule on this argument would stop the agent's ordinary work.
    pub(crate) fn is_unusable(&self) -> bool {
        self.named[Trust::Trusted as usize].has_unusable
    }

    pub(crate) fn absorb(&mut self, other: &Self) {
        for (ours, theirs) in self.named.iter_mut().zip(&other.named) {
            ours.has_unusable |= theirs.has_unusable;
            ours.has_overflowed |= theirs.has_overflowed;
            theirs.counts.iter().for_each(|(place, count)| ours.add::<P>(place.clone(), *count));
        }
    }

    /// The error says why no list fits.
    pub(crate) fn allowlist(&self) -> Result<Allowlist, String> {
        let [trusted, untrusted, approved] = &self.named;
        if trusted.has_unusable {
            return Err("some values are of a form that no rule can allow".into());
        }
        let (mut known, mut others) = (P::merge(trusted.counts.clone()), Counts::new());
        for (place, count) in &untrusted.counts {
            match known.iter_mut().find(|(entry, _)| P::covers(entry, place)) {
                Some((_, total)) => *total += count,
                None => _ = others.insert(place.clone(), *count),
            }
        }
        let others = P::merge(others);
        if trusted.has_overflowed || known.len() > MAX_LISTED {
            return Err(format!("it named more than {MAX_LISTED} {}", P::PLURAL));
        } else if untrusted.has_overflowed || known.len() + others.len() > MAX_LISTED {
            return Err(format!(
                "its runs labelled untrusted brought it to more than {MAX_LISTED} {}",
                P::PLURAL
            ));
        } else if known.is_empty() && others.is_empty() {
            return Err("no value is of a form that a rule can allow".into());
        }
        let entries: Vec<_> = [(known, true), (others, false)]
            .into_iter()
            .flat_map(|(counts, is_trusted)| {
                counts.into_iter().map(move |(place, count)| (place, Evidence { count, is_trusted }))
            })
            .collect();
        // Where a person has approved going outside, a denial would take that choice away.
        let is_listed = |place: &String| entries.iter().any(|(entry, _)| P::covers(entry, place));
        let asks = approved.has_unusable || approved.has_overflowed || !approved.counts.keys().all(is_listed);
        let action = if asks { Outcome::Hold } else { Outcome::Deny };
        Ok(Allowlist { entries, action, omits_untrusted: untrusted.has_unusable })
    }
}

impl Named {
    fn add<P: Place>(&mut self, place: String, count: u64) {
        if self.has_overflowed {
            return;
        }
        *self.counts.entry(place).or_default() += count;
        if self.counts.len() > MAX_KEPT {
            let merged = P::merge(std::mem::take(&mut self.counts));
            self.has_overflowed = merged.len() > MAX_KEPT / 2;
            self.counts = if self.has_overflowed { Counts::new() } else { merged };
        }
    }
}
