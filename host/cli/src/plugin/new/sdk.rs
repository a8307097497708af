//! The copy of the SDK that lets a project build with no checkout of Wardpost.

use toml::{Table, Value};

/// The SDK's sources and the WIT, each after its path in a project.
const SOURCES: &[(&str, &str)] = include!(concat!(env!("OUT_DIR"), "/sdk.rs"));

const MANIFEST: &str = include_str!("../../../../../plugins/sdk/Cargo.toml");
const WORKSPACE: &str = include_str!("../../../../../Cargo.toml");
const LICENSE: &str = include_str!("../../../../../LICENSE");

/// Holds a project to versions that are known to build. Cargo drops the entries that it does not need.
const LOCK: &str = include_str!("../../../../../Cargo.lock");

/// Each file's path in a project, and its text.
pub(super) fn files() -> Result<Vec<(&'static str, String)>, toml::de::Error> {
    let copied = SOURCES.iter().chain(&[("sdk/LICENSE", LICENSE), ("Cargo.lock", LOCK)]);
    let mut files: Vec<_> = copied.map(|&(path, text)| (path, text.to_owned())).collect();
    files.push(("sdk/crates/wardpost-sdk/Cargo.toml", manifest()?));
    Ok(files)
}

/// The SDK's own manifest, with what it takes from our workspace written out.
fn manifest() -> Result<String, toml::de::Error> {
    let (mut manifest, root): (Table, Table) = (MANIFEST.parse()?, WORKSPACE.parse()?);
    manifest.remove("lints");
    for (section, value) in &mut manifest {
        let shared = if section == "package" { "package" } else { "dependencies" };
        inherit(value, &root["workspace"][shared]);
    }
    Ok(manifest.to_string())
}

fn inherit(value: &mut Value, shared: &Value) {
    for (key, member) in value.as_table_mut().into_iter().flatten() {
        match shared.get(key).filter(|_| member.get("workspace").is_some()) {
            Some(inherited) => *member = inherited.clone(),
            None => inherit(member, shared),
        }
    }
}

#[cfg(test)]
mod tests {
    /// `inherit` replaces an entry whole, so it would lose the features of `{ workspace = true, features = […] }`.
    #[test]
    fn the_manifest_inherits_only_whole_entries_and_the_copy_none() {
        assert_eq!(
            super::MANIFEST.matches("workspace").count(),
            super::MANIFEST.matches(".workspace").count() + 1
        );
        assert!(!super::manifest().unwrap().contains("workspace"));
    }
}
