//! `wardpost doctor`: tries everything that a gateway depends on at once, and says what is wrong.

mod clients;
mod configuration;
mod hints;
mod issuer;
mod listen;
mod report;
mod secrets;
mod server_output;
mod store;
mod subject;
mod upstreams;

use std::time::Duration;

use tokio::time::timeout;

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use report::Check;
use secrets::Secrets;
use server_output::ServerOutput;
use subject::Subject;

/// Longer than the timeouts of the store, the issuer and a listing, which say better what is wrong.
const CHECK_TIMEOUT: Duration = Duration::from_secs(25);

/// Room to compile every plugin on a small machine.
const LOAD_TIMEOUT: Duration = Duration::from_secs(120);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    config: ConfigFile,
    /// Print one JSON object, with `ok` and `checks`
    #[arg(long)]
    json: bool,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    let output = ServerOutput::capture();
    let (mut checks, secrets) = match Subject::read(&arguments.config) {
        Ok(subject) => (check_all(&subject, &output).await, Secrets::of(&subject.config)),
        Err(failure) => {
            let skipped = Check::warning(
                "upstreams, issuer and store",
                "not tried, since the configuration names them",
            );
            (vec![Check::failed(configuration::NAME, failure), skipped], Secrets::default())
        }
    };
    checks.extend(clients::check());
    checks.iter_mut().for_each(|check| check.hide(&secrets));
    report::print(&checks, arguments.json)
}

async fn check_all(subject: &Subject, output: &ServerOutput) -> Vec<Check> {
    let store_and_servers = async {
        // Servers come second, because they may need the store's credentials and tokens.
        let store = within(CHECK_TIMEOUT, store::NAME, store::check(subject)).await;
        let issuer = within(CHECK_TIMEOUT, issuer::NAME, issuer::check(subject));
        (store, tokio::join!(upstreams::check(subject, output, CHECK_TIMEOUT), issuer))
    };
    let (configuration, (store, (upstreams, issuer)), listen) = tokio::join!(
        within(LOAD_TIMEOUT, configuration::NAME, configuration::check(subject)),
        store_and_servers,
        within(CHECK_TIMEOUT, listen::NAME, listen::check(subject)),
    );
    [configuration, configuration::check_variables(&subject.config), upstreams, issuer, store, listen]
        .concat()
}

async fn within(limit: Duration, name: &str, checks: impl Future<Output = Vec<Check>>) -> Vec<Check> {
    timeout(limit, checks).await.unwrap_or_else(|_| vec![Check::timed_out(name, limit)])
}
