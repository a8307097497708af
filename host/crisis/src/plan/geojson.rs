//! `plan.geojson` (RFC 7946): depots, incidents and the lanes in use.

use serde_json::{Value, json};

use super::DispatchPlan;
use crate::Point;

pub(super) fn render(plan: &DispatchPlan<'_>) -> Vec<u8> {
    let depots = plan.depots.iter().map(|depot| {
        feature(depot.point.map(point), json!({"kind": "depot", "depot": depot.depot, "items": depot.items}))
    });
    let incidents = plan.incidents.iter().map(|incident| {
        let properties = json!({
            "kind": "incident",
            "id": incident.id,
            "type": incident.hazard,
            "place": incident.place,
            "severity": incident.severity,
            "affected": incident.affected,
            "planned_for": incident.planned_for,
            "status": incident.status,
            "coverage": incident.coverage,
            "flags": incident.flags,
            "items": incident.items,
        });
        feature(Some(point(incident.point)), properties)
    });
    let lanes = plan.lanes().map(|(depot, incident, load)| {
        let items: Vec<_> = load.iter().map(|one| json!({"item": one.item, "shipped": one.quantity})).collect();
        feature(
            depot.point.map(|from| line(from, incident.point)),
            json!({"kind": "lane", "depot": depot.depot, "incident": incident.id, "km": load[0].km, "items": items}),
        )
    });
    let features: Vec<_> = depots.chain(incidents).chain(lanes).flatten().collect();
    format!("{{\"type\":\"FeatureCollection\",\"features\":[\n{}\n]}}\n", features.join(",\n")).into()
}

/// A GeoJSON feature, or None for a depot that is known only by its distances, and for its lanes.
fn feature(geometry: Option<Value>, properties: Value) -> Option<String> {
    Some(json!({"type": "Feature", "geometry": geometry?, "properties": properties}).to_string())
}

fn point(point: Point) -> Value {
    json!({"type": "Point", "coordinates": [point.lon, point.lat]})
}

/// A lane's geometry. It is split at the antimeridian, or a map would draw it the long way round the world.
fn line(from: Point, to: Point) -> Value {
    let (start, end) = ([from.lon, from.lat], [to.lon, to.lat]);
    if (to.lon - from.lon).abs() <= 180.0 {
        return json!({"type": "LineString", "coordinates": [start, end]});
    }
    let edge = 180f64.copysign(from.lon);
    let (before, after) = (180.0 - from.lon.abs(), 180.0 - to.lon.abs());
    let lat = from.lat + (to.lat - from.lat) * before / (before + after).max(f64::MIN_POSITIVE);
    json!({"type": "MultiLineString", "coordinates": [[start, [edge, lat]], [[-edge, lat], end]]})
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_lane_is_cut_at_the_antimeridian() {
        let cut = line(Point { lat: -18.0, lon: 179.0 }, Point { lat: -14.0, lon: -177.0 });
        let halves = json!([[[179.0, -18.0], [180.0, -17.0]], [[-180.0, -17.0], [-177.0, -14.0]]]);
        assert_eq!(cut, json!({"type": "MultiLineString", "coordinates": halves}));
    }
}
