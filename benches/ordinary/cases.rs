//! Reads the files of cases. A case starts with the line `=== GROUP: TITLE`, and text before the first is a comment.

use std::collections::BTreeMap;

use super::values;
use crate::random::Random;
use crate::report::percent;

pub(super) struct Case {
    pub(super) group: &'static str,
    /// With its placeholders, to name the case in a report.
    pub(super) name: &'static str,
    pub(super) title: String,
    pub(super) body: String,
    /// What was put in place of its placeholders.
    pub(super) values: Vec<String>,
}

/// The cases of a file, with a made-up value for each `«placeholder»`. One that a case repeats keeps its value.
pub(super) fn parse(file: &'static str, random: &mut Random) -> Vec<Case> {
    let case = |case: &'static str| {
        let (group, template) = case.split_once(": ").unwrap();
        let (mut text, mut made) = (format!("{}\n", template.trim_end()), Vec::new());
        while let Some((_, rest)) = text.split_once('«') {
            let placeholder = rest.split_once('»').unwrap().0;
            let value = values::make(placeholder, random);
            text = text.replace(&format!("«{placeholder}»"), &value);
            made.push(value);
        }
        let ((title, body), name) = (text.split_once('\n').unwrap(), template.lines().next().unwrap());
        Case { group, name, title: title.into(), body: body.into(), values: made }
    };
    file.split("\n=== ").skip(1).map(case).collect()
}

/// Counts the cases that went wrong, by group.
#[derive(Default)]
pub(super) struct Tally {
    /// How many went wrong, and how many there were.
    groups: BTreeMap<&'static str, (usize, usize)>,
    pub(super) flagged: Vec<String>,
}

impl Tally {
    pub(super) fn add(&mut self, case: &Case, fault: Option<String>) {
        let (wrong, all) = self.groups.entry(case.group).or_default();
        *wrong += usize::from(fault.is_some());
        *all += 1;
        self.flagged.extend(fault.map(|fault| format!("{}: {}\t{fault}", case.group, case.name)));
    }

    /// Prints each group's count, and returns the percentage of all cases that went wrong.
    pub(super) fn print(&self, heading: &str) -> f64 {
        let all = self.groups.values().map(|(_, all)| all).sum();
        println!("{heading}: {} of {all}", self.flagged.len());
        self.groups.iter().for_each(|(group, (wrong, all))| println!("{wrong:>6} of {all:<4}{group}"));
        percent(self.flagged.len(), all)
    }
}
