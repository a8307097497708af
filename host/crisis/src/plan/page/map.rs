//! What the map shows, in the picture's units.

use serde::Serialize;

use super::labels::{self, Label, Marker};
use super::projection::{HEIGHT, Line, Projection, Scale, WIDTH, rounded};
use crate::plan::{DepotTotal, DispatchPlan};

/// The range of a marker's radius. Markers shrink as they grow in number, from what a finger can hit to what an eye
/// can see.
const LARGEST_RADIUS: f64 = 13.0;
const SMALLEST_RADIUS: f64 = 3.5;
/// The radius at which one marker would take the share of the picture that all may have together.
const SHARED_RADIUS: f64 = 110.0;
/// The font sizes of labels. The picture is scaled to the page, so a phone needs larger letters and has room for
/// fewer names.
const WIDE_LETTERS: f64 = 13.0;
const NARROW_LETTERS: f64 = 22.0;

#[derive(Serialize)]
pub(super) struct Map<'a> {
    width: f64,
    height: f64,
    meridians: Vec<Line>,
    parallels: Vec<Line>,
    scale: Scale,
    /// An SVG path.
    lanes: String,
    depots: Vec<Marker<'a>>,
    /// In the plan's order.
    incidents: Vec<Marker<'a>>,
    labels: [LabelSet; 2],
}

#[derive(Serialize)]
struct LabelSet {
    screen: &'static str,
    size: f64,
    labels: Vec<Label>,
}

/// Lays out the map, or returns None if nothing in the plan has coordinates.
pub(super) fn draw<'a>(plan: &DispatchPlan<'a>) -> Option<Map<'a>> {
    // A depot that ships nothing may be a continent away, and would shrink all that matters to a dot.
    let is_idle = |depot: &&DepotTotal<'_>| depot.items.iter().all(|item| item.shipped == 0);
    let framed = plan.depots.iter().filter(|depot| plan.shipments.is_empty() || !is_idle(depot));
    let points: Vec<_> =
        framed.filter_map(|depot| depot.point).chain(plan.incidents.iter().map(|it| it.point)).collect();
    let projection = Projection::around(&points)?;

    let radius = (SHARED_RADIUS / (points.len() as f64).sqrt()).clamp(SMALLEST_RADIUS, LARGEST_RADIUS);
    let marker = |name, point, radius| {
        let (x, y) = projection.place(point);
        Marker { name, x, y, radius: rounded(radius) }
    };
    // Size says what colour does, for those who print in grey or see few colours.
    let incidents: Vec<_> = (plan.incidents.iter())
        .map(|it| marker(it.place, it.point, radius * (1.0 - 0.11 * f64::from(it.severity as u8))))
        .collect();
    let mut depots: Vec<_> = (plan.depots.iter())
        .filter_map(|depot| Some(marker(depot.depot, depot.point?, radius.clamp(4.0, 6.0))))
        .filter(|depot| (0.0..WIDTH).contains(&depot.x) && (0.0..HEIGHT).contains(&depot.y))
        .collect();
    // A depot in a stricken town stands at the corner of that town's marker, and hides none of it.
    for depot in &mut depots {
        let covers = |it: &&Marker<'_>| (it.x - depot.x).hypot(it.y - depot.y) < it.radius;
        if let Some(town) = incidents.iter().find(covers) {
            (depot.x, depot.y) = (town.x + town.radius, town.y + town.radius);
        }
    }
    let lanes = plan.lanes().filter_map(|(depot, incident, _)| {
        let (from, to) = (projection.place(depot.point?), projection.place(incident.point));
        Some(format!("M{} {}L{} {}", from.0, from.1, to.0, to.1))
    });
    let named: Vec<_> = incidents.iter().chain(&depots).collect();
    let labels = [("wide", WIDE_LETTERS), ("narrow", NARROW_LETTERS)].map(|(screen, size)| LabelSet {
        screen,
        size,
        labels: labels::place(&named, size),
    });
    Some(Map {
        width: WIDTH,
        height: HEIGHT,
        meridians: projection.meridians(),
        parallels: projection.parallels(),
        scale: projection.scale(),
        lanes: lanes.collect(),
        depots,
        incidents,
        labels,
    })
}
