//! Builds statements that insert several rows.

/// Over a network, rows go this many to a statement. Each smaller count is a statement to keep prepared.
pub(super) const ROWS_PER_TRIP: usize = 64;

/// `($1, $2), ($3, $4)`, for two rows of two.
pub(super) fn tuples(rows: usize, width: usize) -> String {
    let row = |index| {
        (1..=width).map(|column| format!("${}", index * width + column)).collect::<Vec<_>>().join(", ")
    };
    (0..rows).map(|index| format!("({})", row(index))).collect::<Vec<_>>().join(", ")
}
