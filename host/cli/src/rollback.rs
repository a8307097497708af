//! `wardpost rollback`: returns every gateway on a configuration to its previous generation.

use std::io::{self, Write};

use wardpost_operations::roll_back;

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::time::local;
use crate::user;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
}

pub(crate) async fn run(arguments: Arguments) -> Result<(), Failure> {
    let plan = roll_back(arguments.config.path().to_owned(), &user::name()).await?;
    plan.warning.iter().for_each(|warning| tracing::warn!("{warning}"));
    plan.changes.iter().for_each(|change| tracing::info!("this {change}"));
    writeln!(
        io::stdout(),
        "rolled back to the generation of {}; gateways follow within a second, and keep it until the files change",
        local(plan.to)
    )
    .map_err(Failure::output)
}
