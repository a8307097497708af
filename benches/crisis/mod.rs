//! Times the optimal allocator against native solvers, weighs it against the greedy one, and plans a large batch.

mod batch;
mod outcome;
mod problem;
mod solving;

use crate::report::Report;

pub(crate) async fn run() -> Report {
    let mut report = Report::default();
    solving::measure(&mut report).await;
    println!();
    batch::measure(&mut report).await;
    report
}
