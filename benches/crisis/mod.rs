//! Times the optimal allocator against native solvers, with and without trucks, weighs it against the greedy one, and
//! plans a large batch.

mod batch;
mod native;
mod outcome;
mod problem;
mod solving;
mod trucks;

use crate::report::Report;

pub(crate) async fn run() -> Report {
    let mut report = Report::default();
    solving::measure(&mut report).await;
    println!();
    trucks::measure(&mut report).await;
    println!();
    batch::measure(&mut report).await;
    report
}
