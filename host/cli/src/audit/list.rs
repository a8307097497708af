//! `wardpost audit list`: streams the selected records to stdout.

use std::io::{self, Write};

use wardpost_store::Error;

use super::conditions::Conditions;
use super::table::Table;
use crate::failure::Failure;
use crate::target::{Listing, Place};

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Print whole records, one JSON object a line
    #[arg(long)]
    json: bool,
    #[command(flatten)]
    conditions: Conditions,
}

pub(super) async fn run(place: &Place<'_>, arguments: Arguments) -> Result<(), Failure> {
    let filter = arguments.conditions.into();
    let (mut records, store) = match place {
        Place::Remote(gateway) => (Listing::remote(gateway, filter), gateway.to_string()),
        Place::Local(config) => {
            let store = config.store()?;
            match Listing::local(&store, filter).await {
                Err(missing @ Error::Missing(_)) => {
                    tracing::info!("nothing has been recorded: {missing}");
                    return Ok(());
                }
                records => (records?, store.to_string()),
            }
        }
    };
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
