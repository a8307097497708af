//! Tells whether a point is near the sea, which decides where a tsunami can start and arrive.

use std::io::Read;
use std::sync::LazyLock;

use flate2::bufread::GzDecoder;

use super::area::KM_PER_DEGREE;
use crate::Point;

const CELLS_PER_DEGREE: f64 = 10.0;
const COLUMNS: i32 = 3600;
const ROWS: i32 = 1800;

/// One bit for each cell, as `data/README.md` describes.
#[expect(clippy::expect_used, reason = "the table is compiled in, and a test reads it")]
static CELLS: LazyLock<Vec<u8>> = LazyLock::new(|| {
    let (compressed, mut cells) = (&include_bytes!("data/sea.bin.gz")[..], Vec::new());
    GzDecoder::new(compressed).read_to_end(&mut cells).expect("the table of the sea is gzip");
    cells
});

/// Whether there is sea within about `km`, give or take a cell of 11 km.
pub(super) fn is_within(point: Point, km: f64) -> bool {
    let cells = (km / KM_PER_DEGREE * CELLS_PER_DEGREE).round() as i32;
    let column = ((point.lon + 180.0) * CELLS_PER_DEGREE) as i32;
    let row = ((90.0 - point.lat) * CELLS_PER_DEGREE) as i32;
    let is_sea = |column: i32, row: i32| {
        let bit = (column.rem_euclid(COLUMNS) * ROWS + row.clamp(0, ROWS - 1)) as usize;
        CELLS.get(bit / 8).is_some_and(|byte| (byte >> (bit % 8)) & 1 == 1)
    };
    (-cells..=cells).any(|east| (-cells..=cells).any(|south| is_sea(column + east, row + south)))
}
