//! Projects places onto the map, and lays out its graticule and scale bar.

use serde::Serialize;

use crate::Point;

pub(super) const WIDTH: f64 = 720.0;
pub(super) const HEIGHT: f64 = 540.0;
/// Room at each edge for markers, the graticule's figures and the scale.
const MARGIN: f64 = 64.0;
/// The smallest span of the map, about 20 km, so that a single place still gets a sense of scale.
const MIN_DEGREES: f64 = 0.2;
/// The cosine of 87°. Nearer a pole the map would have no width.
const MIN_COSINE: f64 = 0.05;
/// The least spacing of grid lines: wide enough for the figures on a phone.
const MIN_GRID: f64 = 110.0;
const GRID_DEGREES: [f64; 12] = [0.05, 0.1, 0.2, 0.5, 1.0, 2.0, 5.0, 10.0, 15.0, 30.0, 45.0, 90.0];
const MAX_SCALE: f64 = 180.0;

/// An equirectangular projection that is true to scale at its middle.
pub(super) struct Projection {
    middle: Point,
    /// The picture's units in a degree of longitude, and of latitude.
    across: f64,
    down: f64,
}

#[derive(Debug, Serialize)]
pub(super) struct Line {
    at: f64,
    label: String,
}

#[derive(Serialize)]
pub(super) struct Scale {
    length: f64,
    km: u64,
}

/// The same longitude, from -180 up to 180.
fn wrapped(lon: f64) -> f64 {
    (lon + 180.0).rem_euclid(360.0) - 180.0
}

/// Rounds to a tenth, which is finer than a screen shows, and short to write.
pub(super) fn rounded(length: f64) -> f64 {
    (length * 10.0).round() / 10.0
}

impl Projection {
    /// The projection that fits all of `points`, or None if there are none.
    pub(super) fn around(points: &[Point]) -> Option<Self> {
        let mut lons: Vec<_> = points.iter().map(|point| wrapped(point.lon)).collect();
        lons.sort_by(f64::total_cmp);
        lons.push(lons.first()? + 360.0);
        // The world is cut in the widest gap between places, wherever the antimeridian is.
        let gaps = lons.windows(2).map(|pair| (pair[1] - pair[0], pair[1]));
        let (gap, west) = gaps.max_by(|one, other| one.0.total_cmp(&other.0))?;
        let lats = || points.iter().map(|point| point.lat);
        let (south, north) = (lats().reduce(f64::min)?, lats().reduce(f64::max)?);

        let middle = Point { lat: south.midpoint(north), lon: wrapped(west + (360.0 - gap) / 2.0) };
        let cosine = middle.lat.to_radians().cos().max(MIN_COSINE);
        let fit = |length: f64, degrees: f64| (length - 2.0 * MARGIN) / degrees.max(MIN_DEGREES);
        let down = fit(WIDTH, (360.0 - gap) * cosine).min(fit(HEIGHT, north - south));
        Some(Self { middle, across: down * cosine, down })
    }

    pub(super) fn place(&self, point: Point) -> (f64, f64) {
        (self.x(wrapped(point.lon - self.middle.lon)), self.y(point.lat - self.middle.lat))
    }

    fn x(&self, east_of_middle: f64) -> f64 {
        rounded(WIDTH / 2.0 + east_of_middle * self.across)
    }

    fn y(&self, north_of_middle: f64) -> f64 {
        rounded(HEIGHT / 2.0 - north_of_middle * self.down)
    }

    pub(super) fn meridians(&self) -> Vec<Line> {
        let line = |lon| Line { at: self.x(lon - self.middle.lon), label: degrees(wrapped(lon), "E", "W") };
        grid(self.middle.lon, WIDTH, self.across).map(line).collect()
    }

    pub(super) fn parallels(&self) -> Vec<Line> {
        let line = |lat| Line { at: self.y(lat - self.middle.lat), label: degrees(lat, "N", "S") };
        grid(self.middle.lat, HEIGHT, self.down).filter(|lat| lat.abs() <= 90.0).map(line).collect()
    }

    /// The scale bar: the longest round distance that fits.
    pub(super) fn scale(&self) -> Scale {
        let origin = Point { lat: 0.0, lon: 0.0 };
        let per_km = self.down / origin.km_to(Point { lat: 1.0, ..origin });
        let round = (0..5).flat_map(|power| [1, 2, 5].map(|digit| digit * 10u64.pow(power)));
        let km = round.take_while(|&km| km as f64 * per_km <= MAX_SCALE).last().unwrap_or(1);
        Scale { length: rounded(km as f64 * per_km), km }
    }
}

/// The round degrees along a side of the picture.
fn grid(middle: f64, length: f64, per_degree: f64) -> impl Iterator<Item = f64> {
    let step = GRID_DEGREES.into_iter().find(|step| step * per_degree >= MIN_GRID).unwrap_or(90.0);
    let reach = length / 2.0 / per_degree;
    let (first, last) = (((middle - reach) / step).ceil(), ((middle + reach) / step).floor());
    (first as i32..=last as i32).map(move |count| f64::from(count) * step)
}

fn degrees(angle: f64, positive: &str, negative: &str) -> String {
    let size = (angle.abs() * 100.0).round() / 100.0;
    let side = match angle > 0.0 {
        _ if size % 180.0 == 0.0 => "",
        true => positive,
        false => negative,
    };
    format!("{size}°{side}")
}

#[cfg(test)]
mod tests {
    use proptest::prelude::*;
    use proptest::test_runner::RngSeed;

    use super::*;

    #[test]
    fn neighbours_across_the_antimeridian_stay_neighbours() {
        let (west, east) = (Point { lat: -17.0, lon: 178.4 }, Point { lat: -17.0, lon: -178.6 });
        let projection = Projection::around(&[east, west]).unwrap();
        assert_eq!(
            [projection.place(west), projection.place(east)],
            [(MARGIN, 270.0), (WIDTH - MARGIN, 270.0)]
        );
        let labels: Vec<_> = projection.meridians().into_iter().map(|line| line.label).collect();
        assert_eq!(labels, ["179°E", "180°", "179°W"]);
        let Scale { length, km } = projection.scale();
        let measured = (WIDTH - 2.0 * MARGIN) / length * km as f64;
        assert!((measured - west.km_to(east)).abs() < 1.0, "{measured}");
    }

    #[test]
    fn a_single_place_is_in_the_middle_of_a_grid() {
        for point in [Point { lat: 35.3, lon: -97.5 }, Point { lat: -90.0, lon: 180.0 }] {
            let projection = Projection::around(&[point]).unwrap();
            assert_eq!(projection.place(point), (WIDTH / 2.0, HEIGHT / 2.0));
            assert!(projection.meridians().len() > 1 && projection.parallels().len() > 1);
        }
    }

    proptest! {
        #![proptest_config(ProptestConfig { rng_seed: RngSeed::Fixed(1), ..ProptestConfig::default() })]

        #[test]
        fn every_place_is_inside_the_margin(places in prop::collection::vec((-90.0..=90.0, -180.0..=180.0), 1..8)) {
            let points: Vec<_> = places.into_iter().map(|(lat, lon)| Point { lat, lon }).collect();
            let projection = Projection::around(&points).unwrap();
            for (x, y) in points.iter().map(|&point| projection.place(point)) {
                prop_assert!((MARGIN..=WIDTH - MARGIN).contains(&x) && (MARGIN..=HEIGHT - MARGIN).contains(&y));
            }
        }
    }
}
