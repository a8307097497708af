//! The MCP servers that the demos put behind a gateway. They know nothing of Wardpost.

mod bank;
mod files;
mod shop;

use std::path::PathBuf;

use rmcp::{ServerHandler, ServiceExt};

use crate::error::DemoError;
use bank::Bank;
use files::Files;
pub(super) use shop::Database;
use shop::{Notify, Orders, Web};

/// A demo MCP server and its arguments.
#[derive(clap::Subcommand)]
pub enum Server {
    /// Read, write and search the files of one folder
    Files {
        /// The folder to serve
        folder: PathBuf,
        /// Append each name that is asked for to this file
        #[arg(long)]
        log: Option<PathBuf>,
    },
    /// Show a balance and make payments
    Bank {
        /// The folder with bank.key and payments.txt
        folder: PathBuf,
    },
    /// Read and create orders, and read customers
    Orders {
        /// The shop's SQLite file
        database: PathBuf,
    },
    /// Put mail in an outbox
    Notify {
        /// The shop's SQLite file
        database: PathBuf,
    },
    /// Fetch stored pages
    Web {
        /// The shop's SQLite file
        database: PathBuf,
    },
}

impl Server {
    /// Serves MCP on stdio until the client leaves.
    pub async fn run(self) -> Result<(), DemoError> {
        match self {
            Self::Files { folder, log } => serve(Files { folder, log }).await,
            Self::Bank { folder } => serve(Bank { folder }).await,
            Self::Orders { database } => serve(Orders(Database::open(database)?)).await,
            Self::Notify { database } => serve(Notify(Database::open(database)?)).await,
            Self::Web { database } => serve(Web(Database::open(database)?)).await,
        }
    }
}

async fn serve(server: impl ServerHandler) -> Result<(), DemoError> {
    let service = server.serve(rmcp::transport::stdio()).await.map_err(DemoError::failed)?;
    service.waiting().await.map(drop).map_err(DemoError::failed)
}
