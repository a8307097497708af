//! What `sslmode` and `sslrootcert` mean, as in libpq.

use std::path::Path;

use tokio_postgres::config::SslMode;

use super::tls::Trust;

/// How to connect.
#[derive(Debug, PartialEq, Eq)]
pub(super) struct Encryption<'a> {
    pub(super) mode: SslMode,
    /// Tried if `mode` is refused.
    pub(super) fallback: Option<SslMode>,
    pub(super) trust: Trust<'a>,
}

impl<'a> Encryption<'a> {
    /// `usual_roots` is libpq's `root.crt`, if there is one. Unlike libpq, a URL with no mode gets the strictest, unless
    /// the server `is_local`; and the `verify` modes with no file of roots use the system's, where libpq would fail.
    pub(super) fn new(
        mode: Option<&str>,
        roots: Option<&'a str>,
        usual_roots: Option<&'a Path>,
        is_local: bool,
    ) -> Result<Self, String> {
        let (mode, usual_roots) = match mode {
            Some(mode) => (mode, usual_roots),
            None if is_local && roots.is_none() => ("prefer", None),
            None => ("verify-full", None),
        };
        let (first, fallback) = match mode {
            "disable" => return Ok(Self { mode: SslMode::Disable, fallback: None, trust: Trust::Anyone }),
            "allow" => (SslMode::Disable, Some(SslMode::Require)),
            "prefer" => (SslMode::Prefer, Some(SslMode::Disable)),
            "require" | "verify-ca" | "verify-full" => (SslMode::Require, None),
            _ => {
                return Err(
                    "sslmode is one of disable, allow, prefer, require, verify-ca and verify-full".into()
                );
            }
        };
        let trust = match roots.map(Path::new).or(usual_roots) {
            _ if roots == Some("system") && mode != "verify-full" => {
                return Err(format!("sslrootcert=system needs sslmode=verify-full, not {mode}"));
            }
            _ if roots == Some("system") => Trust::System,
            Some(path) => Trust::File { path, checks_name: mode == "verify-full" },
            None if mode.starts_with("verify") => Trust::System,
            None => Trust::Anyone,
        };
        Ok(Self { mode: first, fallback, trust })
    }

    /// Whether only a server with a trusted certificate can answer.
    pub(super) fn is_verified(&self) -> bool {
        self.mode == SslMode::Require && self.trust != Trust::Anyone
    }
}
