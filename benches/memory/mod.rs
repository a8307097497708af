//! The memory that one agent's heavy load takes, and how long another agent's calls take meanwhile.

mod loads;
mod monitor;

use crate::report::Report;

pub(crate) const PARTS: [&str; 7] =
    ["long-key", "strings", "flood", "sessions", "progress", "results", "stdio-results"];

pub(crate) async fn run(parts: &[&str]) -> Report {
    let mut report = Report::default();
    let project = monitor::project().await;
    for &part in parts {
        let monitor = monitor::Monitor::start(&project).await;
        match part {
            "long-key" => loads::long_key(&mut report, &monitor).await,
            "strings" => loads::strings(&mut report, &monitor).await,
            "flood" => loads::flood(&mut report, &monitor).await,
            "sessions" => loads::sessions(&mut report, &monitor).await,
            "progress" => loads::unread_progress(&mut report, &monitor).await,
            "results" => loads::unread_results(&mut report, &monitor, "up").await,
            _ => loads::unread_results(&mut report, &monitor, "child").await,
        }
        println!();
    }
    report
}
