//! How often the default guards get in the way of ordinary work, and how many everyday secrets they hide.

mod agent;
mod cases;
mod files;
mod packages;
pub(crate) mod replay;
mod secrets;
mod tasks;
mod tools;
mod values;

use std::fs;
use std::path::Path;

use crate::project::Project;
use crate::report::Report;

/// `scripts/bench` knows what each needs.
pub(crate) const PARTS: [&str; 4] = ["files", "tools", "secrets", "tasks"];

pub(crate) async fn run(parts: &[&str]) -> Report {
    let (mut report, project) = (Report::default(), Project::new());
    for &part in parts {
        let flagged = match part {
            "files" => files::measure(&mut report, &project).await,
            "tools" => tools::measure(&mut report, &project).await,
            "secrets" => secrets::measure(&mut report, &project).await,
            _ => tasks::measure(&mut report, &project).await,
        };
        let list = Path::new(env!("CARGO_TARGET_TMPDIR")).join(format!("ordinary-{part}.txt"));
        fs::write(&list, flagged.join("\n") + "\n").unwrap();
        println!("What went wrong is listed in {}\n", list.display());
    }
    report
}
