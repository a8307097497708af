//! Puts names beside markers, where they cover nothing.

use serde::Serialize;
use wardpost_model::abridged;

use super::projection::{HEIGHT, WIDTH, rounded};

/// How many markers are tried for a label, in order of importance. More names would hide the map.
const MAX_LABELS: usize = 80;
const NAME_CHARACTERS: usize = 24;
/// A letter's width in a sans-serif face, as a share of its size; on the generous side.
const LETTER: f64 = 0.6;
const GAP: f64 = 4.0;

/// The symbol for a depot or an incident on the map.
#[derive(Serialize)]
pub(super) struct Marker<'a> {
    pub(super) name: &'a str,
    pub(super) x: f64,
    pub(super) y: f64,
    pub(super) radius: f64,
}

#[derive(Serialize)]
pub(super) struct Label {
    /// The label's centre.
    x: f64,
    y: f64,
    text: String,
}

/// A rectangle, given by its centre and half of each side.
#[derive(Clone, Copy)]
struct Rectangle {
    x: f64,
    y: f64,
    across: f64,
    down: f64,
}

impl Rectangle {
    fn overlaps(&self, other: &Self) -> bool {
        (self.x - other.x).abs() < self.across + other.across
            && (self.y - other.y).abs() < self.down + other.down
    }

    /// Whether the rectangle is on the map and clear of the grid's labels at the top and left and the scale bar
    /// below, which are about as high as it is.
    fn is_in_view(&self) -> bool {
        let edge = 4.0 * self.down;
        (edge + self.across..WIDTH - self.across).contains(&self.x) && (edge..HEIGHT - edge).contains(&self.y)
    }
}

/// Labels in letters of `size`, for those of the markers that have room for one.
pub(super) fn place(markers: &[&Marker<'_>], size: f64) -> Vec<Label> {
    let mut taken: Vec<_> = (markers.iter())
        .map(|marker| Rectangle { x: marker.x, y: marker.y, across: marker.radius, down: marker.radius })
        .collect();
    let mut labels = Vec::new();
    for marker in markers.iter().take(MAX_LABELS) {
        let text = abridged(marker.name, NAME_CHARACTERS);
        let (across, down) = (text.chars().count() as f64 * size * LETTER / 2.0, size * 0.6);
        let (aside, above) = (marker.radius + GAP + across, marker.radius + GAP + down);
        let free = [(0.0, -above), (0.0, above), (aside, 0.0), (-aside, 0.0)]
            .map(|(right, lower)| Rectangle { x: marker.x + right, y: marker.y + lower, across, down })
            .into_iter()
            .find(|area| area.is_in_view() && !taken.iter().any(|other| area.overlaps(other)));
        if let Some(area) = free {
            taken.push(area);
            labels.push(Label { x: rounded(area.x), y: rounded(area.y), text });
        }
    }
    labels
}
