//! Every statement, in SQL that both engines share.

mod agents;
mod approvals;
mod chains;
mod credentials;
mod digest;
mod generations;
mod ledger;
mod pins;
mod presence;
mod pruning;
mod records;
mod runs;
mod search;
mod signing_keys;

/// Over a network, rows go this many to a statement. Each smaller count is a statement to keep prepared.
const ROWS_PER_TRIP: usize = 64;

/// `($1, $2), ($3, $4)`, for two rows of two.
fn tuples(rows: usize, width: usize) -> String {
    let row = |index| {
        (1..=width).map(|column| format!("${}", index * width + column)).collect::<Vec<_>>().join(", ")
    };
    (0..rows).map(|index| format!("({})", row(index))).collect::<Vec<_>>().join(", ")
}
