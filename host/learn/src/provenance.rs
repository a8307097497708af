//! Tells a configuration's own records from those of others that share its store.

use std::collections::{BTreeSet, HashMap};

use wardpost_model::Judged;
use wardpost_model::config::Config;

use crate::text::{MARK, quoted};

/// Opens the comment by which a learnt file names a configuration whose calls are its own too.
const ANCESTOR: &str = "Learnt under ";

/// Which configuration each record was made under, as far as the store shows.
pub struct Provenance<'a> {
    config: &'a Config,
    /// The paths of the configurations that had each hash. Copies of a file have the same one.
    paths: HashMap<String, BTreeSet<String>>,
    own: BTreeSet<String>,
    is_borrowing: bool,
}

impl<'a> Provenance<'a> {
    /// `known` is the path and the hash of `config`, and `saved` those of each configuration that may have served.
    pub fn new(config: &'a Config, known: (String, String), saved: Vec<(String, String)>) -> Self {
        let ancestor = |line: &str| {
            let path: toml_edit::Value =
                line.strip_prefix(MARK)?.trim().strip_prefix(ANCESTOR)?.parse().ok()?;
            path.as_str().map(str::to_owned)
        };
        let mut own: BTreeSet<String> = config.source.text().lines().filter_map(ancestor).collect();
        own.insert(known.0.clone());
        // A file that has never served is a draft of one that has, and nothing says of which.
        let is_borrowing = !saved.iter().any(|(path, _)| own.contains(path));
        let mut paths: HashMap<_, BTreeSet<_>> = HashMap::new();
        for (path, sha256) in saved.into_iter().chain([known]) {
            paths.entry(sha256).or_default().insert(path);
        }
        Self { config, paths, own, is_borrowing }
    }

    /// Whether the configuration has never served, so that the calls of its agents under any other count.
    pub fn is_borrowing(&self) -> bool {
        self.is_borrowing
    }

    /// Whether `record` is of an agent that the configuration lacks, or is known to have been made under another.
    pub fn is_foreign(&self, record: &Judged) -> bool {
        let is_of_another = |paths: &BTreeSet<String>| !self.is_borrowing && paths.is_disjoint(&self.own);
        !self.config.has_caller(&record.agent)
            || self.paths.get(&record.generation_sha256).is_some_and(is_of_another)
    }

    /// Notes that `record`, which is not foreign, is learnt from.
    pub fn adopt(&mut self, record: &Judged) {
        let paths = self.paths.get(&record.generation_sha256);
        if let Some(paths) = paths.filter(|paths| paths.is_disjoint(&self.own)) {
            self.own.extend(paths.iter().cloned());
        }
    }

    /// The comments by which the learnt file will claim the same records.
    pub(crate) fn comments(&self) -> String {
        self.own.iter().map(|path| format!("{MARK} {ANCESTOR}{}\n", quoted(path))).collect()
    }
}
