//! `wardpost check`: loads a configuration as a gateway would, and starts nothing.

use wardpost_generation::check_commands;
use wardpost_generation::{Generation, LoadError, Options, Purpose};

use crate::config_file::ConfigFile;
use crate::failure::Failure;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    let options = Options { configuration: arguments.config.configuration(), purpose: Purpose::Inspect };
    let generation = match Generation::load(options).await {
        Err(LoadError::Cases(failures)) => {
            failures.iter().for_each(|failure| tracing::error!("{failure}"));
            return Err(Failure::job(format!(
                "a gateway would refuse this configuration (failing cases: {})",
                failures.len()
            )));
        }
        loaded => loaded?,
    };
    check_commands(generation.config()).map_err(LoadError::from)?;
    for (entry, plugin) in generation.policy().plugins() {
        tracing::info!("plugin `{}` loads; its sha256 is {}", entry.name, plugin.component().sha256());
    }
    generation.log_warnings();
    let config = generation.config();
    tracing::info!(
        "{} is valid (agents: {}, upstreams: {}, plugins: {}, cases passed: {})",
        config.source.path().display(),
        config.agents.len(),
        config.upstreams.len(),
        config.plugins.len(),
        generation.cases_passed()
    );
    Ok(())
}
