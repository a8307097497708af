//! Checks that the entries which run Wardpost in clients' settings can still start.

use wardpost_install::{InstalledFile, installed_files};

use super::report::Check;

pub(super) fn check() -> Vec<Check> {
    let check = |InstalledFile { client, path, entries, faults }| {
        let (name, path) = (format!("client {client}"), path.display());
        if faults.is_empty() {
            return Check::ok(&name, format!("{path} runs Wardpost for {}", entries.join(", ")));
        }
        Check::failed(&name, format!("in {path}, {}", faults.join(", and ")))
            .with_fix(format!("mend that, or run `wardpost install {client}` again"))
    };
    installed_files(&std::env::current_dir().unwrap_or_default()).into_iter().map(check).collect()
}
