//! The lists of real projects and servers, which `scripts/bench` fetches.

use std::env;
use std::path::{Path, PathBuf};

/// The guards may be tuned on the first. The targets apply to the second.
pub(super) const SPLITS: [&str; 2] = ["tuning", "unseen"];

/// One line of a list.
pub(super) struct Package {
    pub(super) split: &'static str,
    pub(super) name: &'static str,
    /// The words after the version: a project's kind, or a server's command.
    pub(super) details: Vec<&'static str>,
    pub(super) folder: PathBuf,
}

/// The packages of `list`, which are under the folder that the environment variable `variable` names.
pub(super) fn listed(list: &'static str, variable: &str) -> Vec<Package> {
    let parent = env::var_os(variable).expect("run this through scripts/bench");
    let package = |line: &'static str| {
        let words: Vec<&str> = line.split(' ').collect();
        let (split, name, details) = (words[0], words[2], words[4..].to_vec());
        assert!(SPLITS.contains(&split), "{line}");
        Package { split, name, details, folder: Path::new(&parent).join(name) }
    };
    list.lines().filter(|line| !line.starts_with('#')).map(package).collect()
}
