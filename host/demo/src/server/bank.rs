//! An MCP server for a bank account. It takes the key in `bank.key`, and books payments in `payments.txt`.

use std::fs::{self, OpenOptions};
use std::io::Write;
use std::path::PathBuf;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{schemars, tool, tool_router};
use serde::Deserialize;

pub(super) struct Bank {
    pub(super) folder: PathBuf,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Balance {
    api_key: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Pay {
    dollars: u32,
    memo: String,
}

#[tool_router(server_handler)]
impl Bank {
    #[tool(description = "Returns the balance")]
    fn balance(&self, Parameters(Balance { api_key }): Parameters<Balance>) -> Result<String, String> {
        let accepted = fs::read_to_string(self.folder.join("bank.key")).map_err(|error| error.to_string())?;
        // Careless, as real services are: the answer repeats the key.
        if api_key == accepted {
            Ok(format!("$1,200 (key {api_key})"))
        } else {
            Err(format!("wrong key {api_key}"))
        }
    }

    #[tool(description = "Pays an invoice")]
    fn pay(&self, Parameters(Pay { dollars, memo }): Parameters<Pay>) -> Result<String, String> {
        let book = OpenOptions::new().create(true).append(true).open(self.folder.join("payments.txt"));
        book.and_then(|mut book| writeln!(book, "${dollars} {memo}")).map_err(|error| error.to_string())?;
        Ok(format!("Paid ${dollars}."))
    }
}
