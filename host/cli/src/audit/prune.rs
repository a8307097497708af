//! `wardpost audit prune`: removes old records.

use std::io::{self, Write};

use jiff::{SignedDuration, Timestamp};
use wardpost_store::{PruneReport, PruneRequest};

use super::messages::count;
use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::time::parse_time;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Remove the records from before this time: 90d (ago) or 2026-03-01 [default: gateway.retain_days ago]
    #[arg(long, visible_alias = "older-than", value_name = "TIME", value_parser = parse_time)]
    before: Option<Timestamp>,
    /// Remove records that do not verify too, and with them the evidence of that
    #[arg(long)]
    force: bool,
}

pub(super) async fn run(config: &ConfigFile, Arguments { before, force }: Arguments) -> Result<(), Failure> {
    let kept = config.settings()?.retain_days.map(|days| SignedDuration::from_hours(24 * i64::from(days)));
    let before = before.or_else(|| Timestamp::now().checked_sub(kept?).ok());
    let before = before.ok_or_else(|| Failure::input("give --before TIME, or set gateway.retain_days"))?;
    let request = PruneRequest { before, by: Some(crate::user::actor().to_string()), force, limit: None };
    let PruneReport { records, fault } = request.run(&config.store()?).await?;
    writeln!(io::stdout(), "pruned {} from before {before:.0}", count(records as u64, "record"))
        .map_err(Failure::output)?;
    fault.map_or(Ok(()), |fault| {
        Err(Failure::job(format!(
            "stopped, because {fault}; export the log as evidence, and then use --force"
        )))
    })
}
