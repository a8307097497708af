//! `wardpost crisis allocate`: plans for the incidents of a signed file.

use std::fs;
use std::path::PathBuf;
use std::sync::Arc;

use jiff::Timestamp;
use wardpost_crisis::Gazetteer;
use wardpost_crisis::verified::{Admitted, PublicKey};

use super::executor::{AllocationArguments, own_key};
use crate::config_file::ConfigFile;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// What `crisis verify` wrote
    verified: PathBuf,
    /// The key of the planner that signed it [default: this machine's]
    #[arg(long, value_name = "PUBLIC_KEY")]
    trust: Option<PublicKey>,
    #[command(flatten)]
    allocation: AllocationArguments,
}

pub(super) async fn run(arguments: Arguments, config: &ConfigFile) -> Result<(), Failure> {
    let Arguments { verified, trust, allocation } = arguments;
    let trusted = trust.map_or_else(|| own_key(config), Ok)?;
    let unusable = |cause: &dyn std::fmt::Display| Failure::input(format!("{}: {cause}", verified.display()));
    let text = fs::read_to_string(&verified).map_err(|error| unusable(&error))?;
    let admitted = trusted.admit(&text, Timestamp::now()).map_err(|error| unusable(&error))?;

    let gazetteer = || Gazetteer::new(area(&admitted), Vec::new()).map(Arc::new).map_err(|it| it.to_string());
    let executor = allocation.executor(config, &gazetteer, false).await?;
    executor.dispatch(&admitted, None, &[]).await?.into_result()
}

/// The country that all the incidents are in, which is where a depot's name is looked for first.
fn area(admitted: &Admitted) -> Option<&str> {
    let mut countries = admitted.incidents.iter().filter_map(|incident| incident.place.country.as_deref());
    countries.next().filter(|first| countries.all(|other| other == *first))
}
