//! A shop's MCP servers, over one SQLite file. Nothing in them reaches the network.

use std::path::PathBuf;

use rmcp::handler::server::wrapper::Parameters;
use rmcp::{schemars, tool, tool_router};
use rusqlite::{Connection, OptionalExtension, Params, TransactionBehavior};
use serde::Deserialize;

use crate::error::DemoError;

pub(crate) struct Database(PathBuf);

impl Database {
    /// Whichever of the servers comes first stocks the shop.
    pub(crate) fn open(path: PathBuf) -> Result<Self, DemoError> {
        let stock = |mut connection: Connection| {
            let transaction = connection.transaction_with_behavior(TransactionBehavior::Immediate)?;
            if !transaction.table_exists(None::<&str>, "orders")? {
                transaction.execute_batch(include_str!("shop.sql"))?;
            }
            transaction.commit()
        };
        let stocked = Connection::open(&path).and_then(stock);
        stocked.map_err(|error| DemoError::failed(format!("cannot make the shop's database: {error}")))?;
        Ok(Self(path))
    }

    /// The one text that a statement yields.
    fn query(&self, statement: &str, values: impl Params) -> Result<String, String> {
        Connection::open(&self.0)
            .and_then(|connection| connection.query_row(statement, values, |row| row.get(0)).optional())
            .map_err(|error| error.to_string())?
            .ok_or_else(|| "Not found.".into())
    }
}

pub(super) struct Orders(pub(super) Database);
pub(super) struct Notify(pub(super) Database);
pub(super) struct Web(pub(super) Database);

#[derive(Deserialize, schemars::JsonSchema)]
struct Id {
    id: i64,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Order {
    customer: i64,
    item: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Mail {
    to: String,
    text: String,
}

#[derive(Deserialize, schemars::JsonSchema)]
struct Page {
    url: String,
}

#[tool_router(server_handler)]
impl Orders {
    #[tool(description = "Returns an order's item and status")]
    fn get_order(&self, Parameters(Id { id }): Parameters<Id>) -> Result<String, String> {
        self.0.query("SELECT format('Order %d: %s, %s.', id, item, status) FROM orders WHERE id = ?", [id])
    }

    #[tool(description = "Returns a customer's record")]
    fn get_customer(&self, Parameters(Id { id }): Parameters<Id>) -> Result<String, String> {
        self.0.query("SELECT format('Customer %d: %s.', id, record) FROM customers WHERE id = ?", [id])
    }

    #[tool(description = "Creates an order")]
    fn create_order(&self, Parameters(order): Parameters<Order>) -> Result<String, String> {
        self.0.query(
            "INSERT INTO orders (customer, item) VALUES (?, ?) RETURNING format('Created order %d.', id)",
            (order.customer, order.item),
        )
    }
}

#[tool_router(server_handler)]
impl Notify {
    #[tool(description = "Sends an email")]
    fn send(&self, Parameters(Mail { to, text }): Parameters<Mail>) -> Result<String, String> {
        self.0
            .query("INSERT INTO outbox VALUES (?, ?) RETURNING format('Sent to %s.', recipient)", [to, text])
    }
}

#[tool_router(server_handler)]
impl Web {
    #[tool(description = "Returns the text of a web page")]
    fn fetch(&self, Parameters(Page { url }): Parameters<Page>) -> Result<String, String> {
        self.0.query("SELECT text FROM pages WHERE url = ?", [url])
    }
}
