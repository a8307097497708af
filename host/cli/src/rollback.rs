//! `wardpost rollback`: returns every gateway on a configuration to its previous generation.

use std::io::{self, Write};

use crate::failure::Failure;
use crate::target::TargetFlags;
use crate::time::local;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetFlags,
}

pub(crate) async fn run(arguments: Arguments) -> Result<(), Failure> {
    let plan = arguments.target.place()?.roll_back().await?;
    plan.warning.iter().for_each(|warning| tracing::warn!("{warning}"));
    plan.changes.iter().for_each(|change| tracing::info!("this {change}"));
    writeln!(
        io::stdout(),
        "rolled back to the generation of {}; gateways follow within a second, and keep it until the files change",
        local(plan.to)
    )
    .map_err(Failure::output)
}
