//! A file's text as an agent sees it, together with what each of its markers hides.

use std::cmp::Reverse;
use std::ops::Range;

use crate::markers::MarkerKind;

/// A part of a text that a guard or the vault hides.
#[derive(Clone)]
pub struct Span {
    /// Its bytes in the text.
    pub range: Range<usize>,
    /// What stands in for it.
    pub marker: String,
    /// False for text that is kept from the agent only so that it is not obeyed.
    pub is_secret: bool,
}

/// A text with markers, and what they hide. It has no `Debug`, so that it cannot reach a log.
#[derive(Clone, Default)]
pub struct Masked {
    pub(crate) view: String,
    /// In order, and apart from each other.
    pub(crate) hidden: Vec<Hidden>,
}

#[derive(Clone)]
pub(crate) struct Hidden {
    /// Where its marker is in the view.
    pub(crate) marker: Range<usize>,
    pub(crate) text: String,
    /// The parts of `text` that are secrets. A quarantined block may have some inside it.
    pub(crate) secrets: Vec<Range<usize>>,
}

/// Converts offsets between a view and its true text.
pub(crate) struct OffsetMap {
    /// Each marker's range in the view, and its text's range in the true text.
    ranges: Vec<[Range<usize>; 2]>,
}

/// `text[range]`, for a range that was found in `text`.
pub(crate) fn part(text: &str, range: Range<usize>) -> &str {
    text.get(range).unwrap_or_default()
}

impl Masked {
    /// Hides `spans` of `text`. Those that overlap merge and take the first one's marker, as in a result.
    pub fn new(text: &str, mut spans: Vec<Span>) -> Self {
        spans.sort_by_key(|span| (span.range.start, Reverse(span.range.end)));
        let (mut masked, mut copied, mut start) = (Self::default(), 0, 0);
        for Span { range, marker, is_secret } in spans {
            if range.start >= copied {
                masked.view += part(text, copied..range.start);
                let at = masked.view.len();
                masked.view += &marker;
                masked.hidden.push(Hidden {
                    marker: at..masked.view.len(),
                    text: String::new(),
                    secrets: Vec::new(),
                });
                (start, copied) = (range.start, range.start);
            }
            if let Some(hidden) = masked.hidden.last_mut() {
                hidden.text += part(text, copied..range.end);
                hidden.secrets.extend(is_secret.then(|| range.start - start..range.end - start));
            }
            copied = copied.max(range.end);
        }
        masked.view += part(text, copied..text.len());
        masked
    }

    /// The text that an agent is given.
    pub fn view(&self) -> &str {
        &self.view
    }

    /// How many markers hide something.
    pub fn hidden_count(&self) -> usize {
        self.hidden.len()
    }

    /// The true text.
    pub fn reveal(&self) -> String {
        let (mut text, mut copied) = (String::with_capacity(self.view.len()), 0);
        for hidden in &self.hidden {
            text.extend([part(&self.view, copied..hidden.marker.start), &hidden.text]);
            copied = hidden.marker.end;
        }
        text + part(&self.view, copied..self.view.len())
    }

    /// Where the secrets are in the true text.
    pub fn secrets(&self) -> Vec<Range<usize>> {
        let starts = self.offsets().ranges.into_iter().map(|[_, truth]| truth.start);
        let placed = self.hidden.iter().zip(starts).flat_map(|(hidden, start)| {
            hidden.secrets.iter().map(move |secret| start + secret.start..start + secret.end)
        });
        placed.collect()
    }

    /// Moves `spans` of the view to the true text. One that ends inside a marker takes all that it hides.
    pub fn reveal_spans(&self, spans: &mut [Span]) {
        let offsets = self.offsets();
        for Span { range, .. } in spans {
            let start = offsets.convert(range.start, 0).unwrap_or_else(|inside| inside.start);
            *range = start..offsets.convert(range.end, 0).unwrap_or_else(|inside| inside.end);
        }
    }

    /// Where the view has markers of this kind that hide nothing.
    pub(crate) fn hollow_markers(&self, kind: MarkerKind) -> impl Iterator<Item = Range<usize>> {
        kind.spans_in(&self.view)
            .filter(|span| self.hidden.binary_search_by_key(&span.start, |it| it.marker.start).is_err())
    }

    pub(crate) fn offsets(&self) -> OffsetMap {
        let (mut in_view, mut in_truth) = (0, 0);
        let ranges = self.hidden.iter().map(|hidden| {
            let start = in_truth + hidden.marker.start - in_view;
            (in_view, in_truth) = (hidden.marker.end, start + hidden.text.len());
            [hidden.marker.clone(), start..in_truth]
        });
        OffsetMap { ranges: ranges.collect() }
    }

    /// The part of this at `range` of the view, which must split no marker.
    pub(crate) fn slice(&self, range: Range<usize>) -> Self {
        let first = self.hidden.partition_point(|hidden| hidden.marker.start < range.start);
        let inside = self.hidden.iter().skip(first).take_while(|hidden| hidden.marker.end <= range.end);
        let moved = inside.map(|hidden| Hidden {
            marker: hidden.marker.start - range.start..hidden.marker.end - range.start,
            ..hidden.clone()
        });
        Self { hidden: moved.collect(), view: part(&self.view, range.clone()).to_owned() }
    }

    pub(crate) fn append(&mut self, Self { view, hidden }: Self) {
        let shift = self.view.len();
        self.view += &view;
        let moved = |it: Hidden| Hidden { marker: it.marker.start + shift..it.marker.end + shift, ..it };
        self.hidden.extend(hidden.into_iter().map(moved));
    }
}

impl OffsetMap {
    /// Whether `range` of the view takes each marker whole or not at all.
    pub(crate) fn splits_nothing(&self, range: &Range<usize>) -> bool {
        self.convert(range.start, 0).is_ok() && self.convert(range.end, 0).is_ok()
    }

    /// Where `range` of the true text is in the view, unless it takes only a part of some hidden text.
    pub(crate) fn in_view(&self, range: Range<usize>) -> Option<Range<usize>> {
        Some(self.convert(range.start, 1).ok()?..self.convert(range.end, 1).ok()?)
    }

    /// From the view (0) to the true text, or from that (1) to the view. An offset inside a marker or its text has
    /// no counterpart, and gives the whole range on the other side.
    fn convert(&self, offset: usize, from: usize) -> Result<usize, Range<usize>> {
        let before = self.ranges.partition_point(|pair| pair[from].start < offset);
        let Some(pair) = before.checked_sub(1).map(|last| &self.ranges[last]) else { return Ok(offset) };
        let (here, there) = (&pair[from], &pair[1 - from]);
        offset.checked_sub(here.end).map(|past| there.end + past).ok_or_else(|| there.clone())
    }
}
