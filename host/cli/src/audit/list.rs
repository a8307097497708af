//! `wardpost audit list`: streams the selected records to stdout.

use std::io::{self, Write};

use wardpost_store::{AuditLog, Error, Location};

use super::conditions::Conditions;
use super::table::Table;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Print whole records, one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    conditions: Conditions,
}

pub(super) async fn run(store: &Location, arguments: Arguments) -> Result<(), Failure> {
    let log = match AuditLog::open(store).await {
        Err(missing @ Error::Missing(_)) => {
            tracing::info!("nothing has been recorded: {missing}");
            return Ok(());
        }
        log => log?,
    };
    let mut records = log.list(arguments.conditions.into()).await?;
    let (mut table, mut found) = (Table::new(), false);
    while let Some(page) = records.next_page().await? {
        if page.is_empty() {
            continue;
        }
        found = true;
        let text = if arguments.json { page.join("\n") + "\n" } else { table.render(&page)? };
        io::stdout().write_all(text.as_bytes()).map_err(Failure::output)?;
    }
    if !found && !arguments.json {
        tracing::info!("no record in {store} matches");
    }
    Ok(())
}
