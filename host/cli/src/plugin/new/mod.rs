//! `wardpost plugin new`: writes a project that builds and passes its tests as it stands.

mod sdk;

use std::fs::{self, File};
use std::io::{self, Write};
use std::path::{self, Path, PathBuf};

use clap::builder::{PossibleValuesParser, TypedValueParser};
use wardpost_model::printable;
use wardpost_runtime::Interface;

use super::name;
use super::suite::CASES;
use crate::failure::Failure;

const MANIFEST: &str = include_str!("../../../templates/manifest.toml");

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The project's folder, which also names the plugin; no file in it is overwritten
    #[arg(value_name = "DIR")]
    folder: PathBuf,
    /// The interface that the plugin implements
    #[arg(long, value_name = "INTERFACE", default_value = "policy", value_parser = interface())]
    kind: Interface,
}

fn interface() -> impl TypedValueParser<Value = Interface> {
    PossibleValuesParser::new(Interface::ALL.map(Interface::name)).try_map(|name| {
        Interface::ALL.into_iter().find(|kind| kind.name() == name).ok_or("no such interface")
    })
}

/// The plugin's source and its cases.
fn templates(kind: Interface) -> (&'static str, &'static str) {
    macro_rules! pair {
        ($name:literal) => {
            (
                include_str!(concat!("../../../templates/", $name, ".rs")),
                include_str!(concat!("../../../templates/", $name, ".toml")),
            )
        };
    }
    match kind {
        Interface::Policy => pair!("policy"),
        Interface::DelegationRules => pair!("delegation-rules"),
        Interface::ThreatFeed => pair!("threat-feed"),
        Interface::InjectionGuard => pair!("injection-guard"),
        Interface::Allocator => pair!("allocator"),
    }
}

pub(super) fn run(&Arguments { ref folder, kind }: &Arguments) -> Result<(), Failure> {
    let full = folder.canonicalize().or_else(|_| path::absolute(folder)).map_err(Failure::input)?;
    let name = name::from(full.file_name());
    let (code, cases) = templates(kind);
    let own = [
        ("Cargo.toml", MANIFEST),
        ("src/lib.rs", code),
        (CASES, cases),
        (".gitignore", "/target\n/*.wasm\n"),
    ];
    let mut files = Vec::from(own.map(|(path, text)| (path, text.replace("{{name}}", &name))));
    files.extend(sdk::files().map_err(Failure::job)?);

    let paths = || files.iter().map(|(path, _)| folder.join(path));
    let not_a_folder = Some(folder.clone()).filter(|folder| folder.exists() && !folder.is_dir());
    if let Some(taken) = not_a_folder.or_else(|| paths().find(|path| path.symlink_metadata().is_ok())) {
        return Err(Failure::input(format!(
            "{} exists already, so nothing was written; name another folder",
            taken.display()
        )));
    }
    for (path, (_, text)) in paths().zip(&files) {
        create(&path, text)
            .map_err(|error| Failure::job(format!("cannot write {}: {error}", path.display())))?;
    }
    tracing::info!(
        "wrote the {} plugin `{name}`; its code is {}",
        kind.name(),
        folder.join("src/lib.rs").display()
    );
    // The project is there whether or not anyone reads this.
    let _ = io::stderr().write_all(next_steps(folder, &full, &name, kind).as_bytes());
    Ok(())
}

fn create(path: &Path, text: &str) -> io::Result<()> {
    path.parent().map_or(Ok(()), fs::create_dir_all)?;
    File::create_new(path)?.write_all(text.as_bytes())
}

fn next_steps(folder: &Path, full: &Path, name: &str, kind: Interface) -> String {
    let mut folder = printable(&folder.to_string_lossy());
    if !folder.chars().all(|letter| letter.is_alphanumeric() || "/._-".contains(letter)) {
        folder = format!("'{}'", folder.replace('\'', r"'\''"));
    }
    let steps = format!(
        "
  cd {folder}
  cargo test               # natively
  wardpost plugin test     # {CASES}, against the real component
  wardpost plugin build    # writes {name}.wasm; add --watch to keep it fresh
"
    );
    if kind == Interface::Allocator {
        return steps;
    }
    let source = serde_json::json!(full.join(format!("{name}.wasm")).to_string_lossy());
    format!(
        "{steps}
Then add this to wardpost.toml. A running gateway loads it, and swaps to each later build.

  [[plugins]]
  name = \"{name}\"
  source = {}
",
        printable(&source.to_string())
    )
}
