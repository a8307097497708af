//! `wardpost audit verify`, and the heads that it reads back from an export.

use std::collections::HashMap;
use std::fs::File;
use std::io::{self, BufRead, BufReader, Read, Write};
use std::path::{Path, PathBuf};

use serde::Deserialize;
use wardpost_store::{AuditLog, ChainHead, Location, Verified};

use super::messages::count;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// An earlier `audit export`: also check that the log still holds all that it held then
    #[arg(long, value_name = "FILE")]
    against: Option<PathBuf>,
}

#[derive(Deserialize)]
struct Line {
    kind: String,
    gateway: String,
    seq: i64,
    #[serde(default)]
    hash: String,
    #[serde(default)]
    chain_number: Option<i64>,
}

pub(super) async fn run(store: &Location, Arguments { against }: Arguments) -> Result<(), Failure> {
    let read = |path: &PathBuf| {
        heads(path)
            .map_err(|cause| Failure::input(format!("{} is not an audit export: {cause}", path.display())))
    };
    let exported = against.as_ref().map(read).transpose()?.unwrap_or_default();
    let verified = AuditLog::open(store).await?.verify(&exported).await?;
    let Verified { records, chains, pruned, heads_pruned } =
        verified.map_err(|fault| Failure::job(format!("the audit log in {store} is not intact: {fault}")))?;
    let mut said = format!("intact: {} in {}", count(records, "record"), count(chains, "chain"));
    if pruned > 0 {
        said += &format!(", after {pruned} that were pruned");
    }
    if against.is_some() {
        said += &format!(
            "; it agrees with {} of the export",
            count(exported.len() as u64 - heads_pruned, "head")
        );
    }
    if heads_pruned > 0 {
        tracing::warn!(
            "{} of the export cannot be compared, because the log is pruned past it",
            count(heads_pruned, "head")
        );
    }
    writeln!(io::stdout(), "{said}").map_err(Failure::output)
}

fn heads(path: &Path) -> io::Result<Vec<ChainHead>> {
    let (mut file, mut first) = (BufReader::new(File::open(path)?), String::new());
    file.read_line(&mut first)?;
    let first = first.trim_start_matches('\u{feff}');
    let (whole, mut heads) = (first.as_bytes().chain(file), Vec::new());
    let mut places = HashMap::new();
    let mut keep = |Line { kind, gateway, seq, hash, chain_number }| {
        if kind == "head" {
            // An export without the numbers has every chain, in their order.
            let next = places.len() as i64 + 1;
            let number = chain_number.unwrap_or(*places.entry(gateway.clone()).or_insert(next));
            heads.push(ChainHead { number, gateway, seq, hash });
        }
    };
    match first
        .trim_start_matches('"')
        .strip_prefix("kind")
        .and_then(|rest| rest.trim_start_matches('"').bytes().next())
    {
        Some(separator) => {
            for line in csv::ReaderBuilder::new().delimiter(separator).from_reader(whole).deserialize() {
                keep(line?);
            }
        }
        None => {
            for line in serde_json::Deserializer::from_reader(whole).into_iter() {
                keep(line?);
            }
        }
    }
    if heads.is_empty() {
        return Err(io::Error::other("it has no chain's head; make one with `wardpost audit export`"));
    }
    Ok(heads)
}
