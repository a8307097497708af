//! `wardpost init`: writes a first configuration, its agent's key, and the cases of any ready policies.

mod catalog;
mod identity;
mod import;
mod placeholders;
mod ready;
mod variables;
mod wrapped;

use std::fs::{self, DirBuilder};
use std::io::{self, Write};
use std::os::unix::fs::DirBuilderExt;
use std::path::{Path, PathBuf};

use tempfile::NamedTempFile;
use wardpost_model::config::{Cases, FIRST_KEY_FILE};
use wardpost_model::sha256_hex;
use wardpost_operations::new_secret;

use crate::config_file::DEFAULT_NAME;
use crate::failure::Failure;
use crate::guards;
use import::Imported;
use ready::AppliedPolicy;

const TEMPLATE: &str = include_str!("template.toml");

const CASES_HEADER: &str = "\
# What wardpost.toml must decide. `wardpost check` runs these, and a gateway refuses a configuration that fails one.
# So when you change a rule, a grant or an upstream on purpose, change or remove its cases too.
version = 1
";

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The folder to write into; it is created if need be
    #[arg(value_name = "DIR", default_value = ".")]
    folder: PathBuf,
    /// Import the servers of an MCP client's JSON file, the one with `mcpServers`
    #[arg(long, value_name = "FILE")]
    from: Option<PathBuf>,
    /// Apply no ready policy to the imported servers
    #[arg(long, requires = "from")]
    no_policies: bool,
}

pub(crate) fn run(arguments: &Arguments) -> Result<(), Failure> {
    let config = arguments.folder.join(DEFAULT_NAME);
    let (key_folder, key_name) = FIRST_KEY_FILE.split_once('/').unwrap_or_default();
    let keys = arguments.folder.join(key_folder);
    let key_file = keys.join(key_name);
    if let Some(taken) = [&config, &key_file].into_iter().find(|path| path.symlink_metadata().is_ok()) {
        let taken = taken.display();
        return Err(Failure::input(format!("{taken} already exists; move it away or name another folder")));
    }
    let upstreams = arguments.from.as_deref().map(import::read).transpose()?.unwrap_or_default();
    let policies = if arguments.no_policies { Vec::new() } else { ready::apply_all(&upstreams)? };
    let key = new_secret()?;
    let text = configuration(&key, &upstreams, &policies);

    let unwritable =
        |error| Failure::job(format!("cannot write into {}: {error}", arguments.folder.display()));
    fs::create_dir_all(&arguments.folder).map_err(unwritable)?;
    create_key_folder(&keys).map_err(unwritable)?;
    create_private(&keys, key_name, &format!("{key}\n")).map_err(unwritable)?;
    create_private(&arguments.folder, DEFAULT_NAME, &text).map_err(|error| {
        // Left behind, the key would stop the next attempt.
        let _ = fs::remove_file(&key_file);
        unwritable(error)
    })?;

    tracing::info!("wrote {}", config.display());
    if !policies.is_empty() {
        write_cases(&arguments.folder, &policies);
    }
    tracing::info!("wrote {}, the bearer key of the agent `assistant`", key_file.display());
    tracing::info!("next: `wardpost check`, then `wardpost serve`, in that folder or with --config");
    Ok(())
}

fn configuration(key: &str, upstreams: &[Imported], policies: &[AppliedPolicy]) -> String {
    let mut grants: Vec<String> = upstreams.iter().map(|upstream| format!("{}__*", upstream.name)).collect();
    if grants.is_empty() {
        grants.push("*:read".to_owned());
    }
    let tables = upstreams.iter().map(|upstream| {
        let policy = policies.iter().find(|policy| policy.upstream == upstream.name);
        format!("{}{}\n", upstream.table, policy.map_or("", |policy| &policy.upstream_tables))
    });
    // Imported text goes in last, so that nothing in it is taken for a blank to fill.
    format!("{TEMPLATE}{}", guards::tables(&guards::DEFAULT).trim_start())
        .replace("@KEY_SHA256@", &sha256_hex(key))
        .replace("[\"@GRANTS@\"]", &toml::Value::from(grants).to_string())
        .replace("#@RULES@\n", &policies.iter().map(|policy| policy.rules.as_str()).collect::<String>())
        .replace("#@UPSTREAMS@\n", &tables.collect::<String>())
}

/// The configuration works without its cases, so a failure is only a warning.
fn write_cases(folder: &Path, policies: &[AppliedPolicy]) {
    let name = Cases::beside(Path::new(DEFAULT_NAME));
    let cases: String = policies.iter().map(|policy| policy.cases.as_str()).collect();
    let path = folder.join(&name);
    match create_private(folder, &name.to_string_lossy(), &format!("{CASES_HEADER}{cases}")) {
        Ok(()) => tracing::info!("wrote {}, the test cases of the ready policies", path.display()),
        Err(error) => {
            tracing::warn!("the ready policies' cases are not written to {}: {error}", path.display())
        }
    }
}

/// A folder of our own making also keeps itself out of Git.
fn create_key_folder(folder: &Path) -> io::Result<()> {
    if folder.is_dir() {
        return Ok(());
    }
    DirBuilder::new().mode(0o700).create(folder)?;
    fs::write(folder.join(".gitignore"), "*\n")
}

/// The file appears whole, with mode 0600, and never in the place of another.
fn create_private(folder: &Path, name: &str, text: &str) -> io::Result<()> {
    let mut file = NamedTempFile::new_in(folder)?;
    file.write_all(text.as_bytes())?;
    file.persist_noclobber(folder.join(name))?;
    Ok(())
}
