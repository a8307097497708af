//! Writes and reads every text file of real projects.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::path::{Path, PathBuf};

use futures_util::future::join_all;
use tempfile::TempDir;

use super::agent::{Agent, objections};
use super::packages::{self, Package, SPLITS};
use crate::project::Project;
use crate::report::{Report, percent};

/// The filesystem server exits on a request of more than 10 MiB, and JSON's escapes lengthen a text.
const LARGEST_FILE: usize = 8 << 20;

/// The files are shared out among this many pairs of agents, to keep the processors busy.
const PAIRS: usize = 4;

/// Every other file counts as code.
const DOC_EXTENSIONS: [&str; 6] = ["adoc", "markdown", "md", "mdx", "rst", "txt"];

/// What is counted, the most that may be in percent, and its value for a file to which it applies.
type Measure = (&'static str, f64, fn(&Outcome) -> Option<bool>);
const MEASURES: [Measure; 4] = [
    ("altered on reading", 0.5, |file| Some(file.is_altered)),
    ("writes denied", 0.2, |file| Some(file.written.is_err())),
    ("alarms on docs", 0.5, |file| file.is_doc().then(|| file.has_injection_alarm())),
    ("alarms on code", 0.5, |file| (!file.is_doc()).then(|| file.has_injection_alarm())),
];

/// What happened to one text file.
struct Outcome<'a> {
    package: &'a Package,
    path: PathBuf,
    is_altered: bool,
    read_objections: BTreeSet<String>,
    written: Result<(), BTreeSet<String>>,
}

impl Outcome<'_> {
    fn is_doc(&self) -> bool {
        self.path.extension().is_some_and(|extension| DOC_EXTENSIONS.iter().any(|doc| extension == *doc))
    }

    fn has_injection_alarm(&self) -> bool {
        self.read_objections.iter().any(|objection| objection.starts_with("injection-guard "))
    }

    /// Each thing that went wrong, with its cause.
    fn faults(&self) -> Vec<String> {
        let mut faults: Vec<_> =
            self.read_objections.iter().map(|by| format!("found on reading: {by}")).collect();
        if self.is_altered {
            faults.push("altered on reading".into());
        }
        if let Err(objections) = &self.written {
            faults.push(format!(
                "denied: {}",
                objections.first().map_or("other text was written", String::as_str)
            ));
        }
        faults
    }
}

pub(super) async fn measure(report: &mut Report, project: &Project) -> Vec<String> {
    let packages = packages::listed(include_str!("projects.txt"), "WARDPOST_PROJECTS");
    let (mut texts, mut not_utf8, mut too_large) = (Vec::new(), 0, 0);
    for package in &packages {
        for path in files_under(&package.folder) {
            match String::from_utf8(fs::read(&path).unwrap()) {
                Err(_) => not_utf8 += 1,
                Ok(text) if text.len() > LARGEST_FILE => too_large += 1,
                Ok(text) => {
                    texts.push((package, path.strip_prefix(&package.folder).unwrap().to_owned(), text))
                }
            }
        }
    }
    let shares = texts.chunks(texts.len().div_ceil(PAIRS)).map(|texts| write_and_read(project, texts));
    let outcomes: Vec<Outcome> = join_all(shares).await.into_iter().flatten().collect();

    println!(
        "{} projects. Left out: {not_utf8} files that are not UTF-8, {too_large} too large",
        packages.len()
    );
    for split in SPLITS {
        print_split(
            report,
            split,
            &outcomes.iter().filter(|file| file.package.split == split).collect::<Vec<_>>(),
        );
    }
    let line = |file: &Outcome| {
        let (Package { split, name, .. }, faults) = (file.package, file.faults());
        (!faults.is_empty()).then(|| format!("{split} {name}/{}\t{}", file.path.display(), faults.join(", ")))
    };
    outcomes.iter().filter_map(line).collect()
}

fn files_under(folder: &Path) -> Vec<PathBuf> {
    let mut files = Vec::new();
    for entry in fs::read_dir(folder).unwrap().map(Result::unwrap) {
        match entry.file_type().unwrap() {
            kind if kind.is_dir() => files.extend(files_under(&entry.path())),
            kind if kind.is_file() => files.push(entry.path()),
            _ => {}
        }
    }
    files.sort();
    files
}

/// One agent writes each file into an empty folder, as its author would, and another reads it there.
async fn write_and_read<'a>(project: &Project, texts: &[(&'a Package, PathBuf, String)]) -> Vec<Outcome<'a>> {
    let (workspace, author, reader) = (TempDir::new().unwrap(), Agent::new(project), Agent::new(project));
    let (mut writing, mut reading) =
        (author.files(workspace.path()).await, reader.files(workspace.path()).await);
    let mut outcomes = Vec::new();
    for (package, path, text) in texts {
        let copy = workspace.path().join(package.name).join(path);
        let written = writing.write(&copy, text).await;
        let is_altered = !reading.reads_whole(&copy, text).await;
        outcomes.push(Outcome {
            package,
            path: path.clone(),
            is_altered,
            read_objections: BTreeSet::new(),
            written,
        });
    }
    writing.close().await;
    reading.close().await;

    // Only the log shows an alert. The calls were made one at a time, so their records are in the files' order.
    let log = reader.log().await;
    let calls: Vec<_> = log.iter().filter(|record| record["kind"] == "call").collect();
    assert_eq!(calls.len(), outcomes.len());
    let index: BTreeMap<_, _> =
        calls.iter().enumerate().map(|(at, call)| (call["call_id"].as_str(), at)).collect();
    for record in &log {
        if let Some(&at) = index.get(&record["call_id"].as_str()) {
            outcomes[at].read_objections.extend(objections(record));
        }
    }
    outcomes
}

/// For each measure, how many of the files it counts, and to how many it applies.
fn counts(files: &[&Outcome]) -> [(usize, usize); 4] {
    MEASURES.map(|(_, _, value)| {
        let values: Vec<bool> = files.iter().filter_map(|file| value(file)).collect();
        (values.iter().filter(|&&value| value).count(), values.len())
    })
}

fn print_split(report: &mut Report, split: &str, files: &[&Outcome]) {
    let grouped = |key: fn(&Package) -> &'static str| {
        let mut groups: BTreeMap<&str, Vec<&Outcome>> = BTreeMap::new();
        files.iter().for_each(|&file| groups.entry(key(file.package)).or_default().push(file));
        groups.into_iter().map(|(name, files)| (name, counts(&files)))
    };
    let print_row = |name: &str, counts: [(usize, usize); 4]| {
        println!(
            "{name:<30}{}",
            counts.map(|(count, all)| format!("{:>20}", format!("{count} of {all}"))).concat()
        );
    };
    println!("\n{split:<30}{}", MEASURES.map(|(what, ..)| format!("{what:>20}")).concat());
    grouped(|package| package.details[0]).for_each(|(kind, counts)| print_row(kind, counts));
    print_row("all", counts(files));
    let altered = |counts: &[(usize, usize); 4]| percent(counts[0].0, counts[0].1);
    let worst =
        grouped(|package| package.name).max_by(|a, b| altered(&a.1).total_cmp(&altered(&b.1))).unwrap();
    print_row(&format!("worst: {}", worst.0), worst.1);

    let mut faults: BTreeMap<String, usize> = BTreeMap::new();
    files.iter().flat_map(|file| file.faults()).for_each(|fault| *faults.entry(fault).or_default() += 1);
    faults.iter().for_each(|(fault, count)| println!("{count:>6} {fault}"));

    for ((what, most, _), (count, all)) in MEASURES.into_iter().zip(counts(files)) {
        match split {
            "unseen" => report.at_most(&format!("{split}: {what}"), percent(count, all), "%", most),
            _ => report.figure(&format!("{split}: {what}"), percent(count, all), "%"),
        }
    }
}
