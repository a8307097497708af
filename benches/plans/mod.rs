//! Measures whole plans on real events: who gets supplies, where, and for how many people.

mod events;
mod labels;
mod planner;
mod score;

use std::path::{Path, PathBuf};
use std::{env, fs};

use self::events::EVENTS;
use self::score::{Score, Share};
use crate::report::{Report, percent};

/// The names of the events, each of which can be run alone.
pub(crate) fn parts() -> [&'static str; EVENTS.len()] {
    EVENTS.map(|event| event.name)
}

pub(crate) fn run(parts: &[&str]) -> Report {
    let mut report = Report::default();
    let data = root().join(env::var_os("WARDPOST_DATA").unwrap_or_else(|| "../shared/data".into()));
    assert!(
        data.join("crisis/reports").is_dir(),
        "{} has no crisis/reports; set WARDPOST_DATA",
        data.display()
    );

    print_row("", ["supplied", "by estimate", "right place", "right count", "places missed"].map(Into::into));
    let mut all = Score::default();
    for event in EVENTS.iter().filter(|event| parts.contains(&event.name)) {
        let (plan, labels) = (planner::plan(event, &data), labels::read(event.labels));
        let mut own = Score::default();
        for score in [&mut own, &mut all] {
            score.add(event.name, &plan.incidents, &labels);
        }
        print_score(event.name, &own);
        if plan.ran_out {
            report.fail("stock to spare");
        }
    }
    print_score("all", &all);
    println!();

    let in_percent = |share: Share| percent(share.part, share.whole);
    report.at_least("accepted incidents that get supplies", in_percent(all.supplied), "%", 80.0);
    report.figure("  of those, by an estimate", in_percent(all.estimates), "%");
    report.at_least("accepted incidents at the right place", in_percent(all.placed), "%", 90.0);
    report.at_least("head counts within a factor of two", in_percent(all.counted), "%", 80.0);
    report.figure("labelled places with harm that have no incident", in_percent(all.missed_places), "%");
    report.figure("labelled head counts that have no incident", in_percent(all.missed_figures), "%");

    let default_list = || Path::new(env!("CARGO_TARGET_TMPDIR")).join("plans.txt");
    let list = env::var_os("WARDPOST_MISSES").map_or_else(default_list, |path| root().join(path));
    fs::write(&list, all.misses.join("\n") + "\n").unwrap();
    println!("What went wrong is listed in {}", list.display());
    report
}

/// The top of the checkout, from which relative paths in the environment start.
fn root() -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../..")
}

fn print_score(name: &str, score: &Score) {
    let shares = [score.supplied, score.estimates, score.placed, score.counted, score.missed_places];
    print_row(name, shares.map(|share| format!("{} of {}", share.part, share.whole)));
}

fn print_row(name: &str, cells: [String; 5]) {
    println!("{name:<12}{}", cells.map(|cell| format!("{cell:>15}")).concat());
}
