//! Where a store is.

use std::fmt;
use std::path::PathBuf;
use std::sync::Arc;

use super::postgres::Server;
use super::sqlite::FILE;
use crate::error::{Error, Result};

/// Where a store is kept, which also decides its database engine.
#[derive(Clone)]
pub enum Location {
    /// A SQLite file in this folder.
    Folder(PathBuf),
    /// A database that a fleet shares.
    Postgres(Arc<Server>),
}

impl Location {
    /// The PostgreSQL database whose URL is in this environment variable.
    pub fn from_environment(variable: &str) -> Result<Self> {
        let url = std::env::var(variable).map_err(|_| "it is not set".to_owned());
        let server = url.and_then(|url| Server::parse(&url));
        let server = server.map_err(|cause| {
            Error::Setting(format!("{variable} must hold the store's postgres:// URL: {cause}"))
        })?;
        Ok(Self::Postgres(Arc::new(server)))
    }

    /// Whether gateways on other machines may share it.
    pub fn is_remote(&self) -> bool {
        matches!(self, Self::Postgres(_))
    }
}

impl fmt::Display for Location {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Folder(folder) => folder.join(FILE).display().fmt(formatter),
            Self::Postgres(server) => server.fmt(formatter),
        }
    }
}
