//! `wardpost serve`: the HTTP gateway.

use std::net::SocketAddr;
use std::time::Duration;

use tokio::net::TcpListener;
use tokio::sync::oneshot;
use wardpost_control::Gateway;
use wardpost_generation::{Options, Purpose};
use wardpost_http_server::Tls;

use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::shutdown::ShutdownSignal;

/// Container runtimes kill ten seconds after they ask, and the log must be flushed before that.
const GRACE_PERIOD: Duration = Duration::from_secs(8);

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// An IP address and port to use instead of the configured ones; port 0 picks a free one
    #[arg(long, value_name = "ADDR")]
    listen: Option<SocketAddr>,
    #[command(flatten)]
    config: ConfigFile,
}

pub(crate) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    let options = Options { configuration: arguments.config.configuration(), purpose: Purpose::Serve };
    let gateway = Gateway::start(options).await?;
    let address = arguments.listen.unwrap_or(gateway.generation().config().gateway.listen);
    let tls = Tls::load(gateway.generation().config())?;
    let listener = TcpListener::bind(address).await.map_err(|error| {
        Failure::job(format!("cannot listen on {address}: {error}; choose another address with --listen"))
    })?;

    let mut stop = ShutdownSignal::listen()?;
    let (shut_down, shutdown) = oneshot::channel::<()>();
    let grace_expired = async {
        stop.recv().await;
        tracing::info!("stopping once the calls in hand are answered; signal again to stop now");
        drop(shut_down);
        let _ = tokio::time::timeout(GRACE_PERIOD, stop.recv()).await;
    };
    tokio::select! {
        served = wardpost_server::serve(gateway.clone(), listener, tls, async { drop(shutdown.await) }) => {
            served.map_err(|error| Failure::job(format!("cannot go on serving: {error}")))
        }
        () = grace_expired => {
            gateway.flush().await;
            tracing::warn!("stopped with requests still open");
            Ok(())
        }
    }
}
