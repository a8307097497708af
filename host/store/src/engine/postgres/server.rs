//! Reads a `postgres://` URL.

use std::fmt;
use std::net::IpAddr;
use std::time::Duration;

use percent_encoding::percent_decode_str;
use tokio_postgres::config::{Host, SslMode};
use tokio_postgres::error::SqlState;
use tokio_postgres::tls::MakeTlsConnect;
use tokio_postgres::{Client, Config, Connection, Socket};
use tokio_postgres_rustls::MakeRustlsConnect;

use super::ssl_mode::Encryption;
use super::tls;
use crate::error::Error;

/// A connection that a firewall has dropped is noticed within a minute.
const KEEPALIVE: Duration = Duration::from_secs(20);

/// Where libpq looks for root certificates, in the user's home.
const USUAL_ROOTS: &str = ".postgresql/root.crt";

type Connected = (Client, Connection<Socket, <MakeRustlsConnect as MakeTlsConnect<Socket>>::Stream>);

/// A PostgreSQL database, and how to reach it. It shows without its password.
pub struct Server {
    config: Config,
    fallback: Option<SslMode>,
    tls: MakeRustlsConnect,
}

impl Server {
    /// The error never quotes the URL.
    pub(crate) fn parse(url: &str) -> Result<Self, String> {
        let url = url.trim();
        if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
            return Err("it does not start with postgres://".into());
        }
        // The driver knows neither of libpq's settings for verifying a server.
        let (address, query) = url.split_once('?').unwrap_or((url, ""));
        let (mut mode, mut roots, mut others) = (None, None, Vec::new());
        for setting in query.split('&').filter(|setting| !setting.is_empty()) {
            match setting.split_once('=') {
                Some(("sslmode", value)) => mode = Some(value),
                Some(("sslrootcert", value)) => roots = Some(percent_decode_str(value).decode_utf8_lossy()),
                _ => others.push(setting),
            }
        }
        let mut config: Config = format!("{address}?{}", others.join("&")).parse().map_err(|error| {
            std::error::Error::source(&error).map_or_else(String::new, ToString::to_string)
        })?;

        let is_local =
            config.get_hosts().iter().all(is_local) && config.get_hostaddrs().iter().all(IpAddr::is_loopback);
        let usual_roots =
            std::env::home_dir().map(|home| home.join(USUAL_ROOTS)).filter(|path| path.exists());
        let roots = roots.as_deref().filter(|roots| !roots.is_empty());
        let mut encryption = Encryption::new(mode, roots, usual_roots.as_deref(), is_local)?;
        if !is_local && !encryption.is_verified() {
            tracing::warn!("the store's URL does not verify who answers it; use sslmode=verify-full");
        }
        // PostgreSQL has no TLS on a Unix socket, so libpq ignores the mode there.
        if config.get_hostaddrs().is_empty()
            && config.get_hosts().iter().all(|host| matches!(host, Host::Unix(_)))
        {
            (encryption.mode, encryption.fallback) = (SslMode::Disable, None);
        }
        // The driver starts TLS only with a name.
        if config.get_hosts().is_empty() {
            for address in config.get_hostaddrs().to_vec() {
                config.host(address.to_string());
            }
        }
        let Encryption { mode, fallback, trust } = encryption;
        config.ssl_mode(mode).keepalives_idle(KEEPALIVE).keepalives_interval(KEEPALIVE).keepalives_retries(2);
        if config.get_application_name().is_none() {
            config.application_name("wardpost");
        }
        Ok(Self { config, fallback, tls: MakeRustlsConnect::new(tls::settings(trust)?) })
    }

    /// Under `allow` and `prefer`, a server that refuses one way is tried the other way.
    pub(super) async fn connect(&self) -> crate::error::Result<Connected> {
        let first = match self.config.connect(self.tls.clone()).await {
            Ok(connected) => return Ok(connected),
            Err(error) => error,
        };
        // A wrong password is no reason to send it unencrypted.
        let Some(mode) = self.fallback.filter(|_| first.code() != Some(&SqlState::INVALID_PASSWORD)) else {
            return Err(first.into());
        };
        let second = self.config.clone().ssl_mode(mode).connect(self.tls.clone()).await;
        second.map_err(|second| match (Error::from(first), Error::from(second)) {
            (Error::Unavailable(first), Error::Unavailable(second)) if first != second => {
                Error::Unavailable(format!("{first}; and then {second}"))
            }
            (first, _) => first,
        })
    }
}

fn is_local(host: &Host) -> bool {
    match host {
        Host::Tcp(name) => name == "localhost" || name.parse().is_ok_and(|ip: IpAddr| ip.is_loopback()),
        Host::Unix(_) => true,
    }
}

impl fmt::Display for Server {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        let host = match self.config.get_hosts().first() {
            Some(Host::Tcp(name)) => name.as_str(),
            Some(Host::Unix(_)) | None => "localhost",
        };
        let port = self.config.get_ports().first().unwrap_or(&5432);
        let name = self.config.get_dbname().or(self.config.get_user()).unwrap_or_default();
        write!(formatter, "postgres://{host}:{port}/{name}")
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_a_local_server_may_go_without_tls_unasked() {
        for (url, mode) in [
            ("postgres://me:secret@db.example/wardpost", SslMode::Require),
            ("postgres://me:secret@db.example/wardpost?sslmode=disable", SslMode::Disable),
            ("postgresql://me:secret@127.0.0.1:5433/wardpost?connect_timeout=3", SslMode::Prefer),
            ("postgres://me:secret@localhost/wardpost?sslmode=verify-full", SslMode::Require),
            ("postgres://me:secret@%2Frun%2Fpostgresql/wardpost?sslmode=require", SslMode::Disable),
        ] {
            let server = Server::parse(url).unwrap();
            assert_eq!(server.config.get_ssl_mode(), mode, "{url}");
            assert!(!server.to_string().contains("secret"));
        }
    }

    #[test]
    fn a_fault_is_named_without_the_password() {
        for (url, fault) in [
            ("mysql://me:secret@localhost/x", "postgres://"),
            ("postgres://me:secret@localhost/x?sslmode=on", "sslmode is one of"),
            (
                "postgres://me:secret@localhost/x?sslmode=require&sslrootcert=system",
                "needs sslmode=verify-full",
            ),
            ("postgres://me:secret@localhost/x?pool=3", "pool"),
            ("postgres://me:secret@localhost/x?sslrootcert=/no/such.pem", "/no/such.pem"),
        ] {
            let said = Server::parse(url).err().unwrap();
            assert!(said.contains(fault) && !said.contains("secret"), "{said}");
        }
    }
}
