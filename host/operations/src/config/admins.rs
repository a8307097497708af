//! Adds a named key to a configuration file.

use serde_json::json;
use toml_edit::{Array, DocumentMut, Key, Table, value};
use wardpost_model::config::{Config, Role};
use wardpost_model::sha256_hex;

use super::document::{add_table, edited};
use super::draft::Draft;
use super::editor::Edit;
use crate::error::OperationError;
use crate::keys::new_secret;
use crate::operator::Operator;

/// A named key that no configuration has yet.
pub struct NewNamedKey {
    name: String,
    role: Role,
    agents: Vec<String>,
    key: String,
}

impl NewNamedKey {
    /// Makes a key for `name`, whose own calls are those of `agents`.
    pub fn new(name: String, role: Role, agents: Vec<String>) -> Result<Self, OperationError> {
        Ok(Self { name, role, agents, key: new_secret()? })
    }

    /// The key itself, which no file keeps.
    pub fn key(&self) -> &str {
        &self.key
    }

    /// Its table, as lines of TOML.
    pub fn lines(&self) -> String {
        format!("[admins.{}]\n{}", Key::new(&self.name), self.table())
    }

    fn table(&self) -> Table {
        let mut table = Table::from_iter([("role", self.role.as_str())]);
        table["key_sha256"] = value(sha256_hex(&self.key));
        if !self.agents.is_empty() {
            table["agents"] = value(Array::from_iter(&self.agents));
        }
        table
    }
}

impl Operator {
    /// Adds `new` to the file of `config`. Gateways take it up with their next reload.
    pub async fn add_named_key(&self, config: &Config, new: &NewNamedKey) -> Result<(), OperationError> {
        let (path, old, NewNamedKey { name, role, agents, .. }) =
            (config.source.path(), config.source.text(), new);
        let taken =
            || OperationError::Conflict(format!("there is a key `{name}` already; remove its table first"));
        let add = |document: &mut DocumentMut| {
            add_table(document, "admins", name, new.table()).then_some(()).ok_or_else(taken)
        };
        let text = edited(path, old, add)?;
        let detail = json!({"name": name, "role": role, "agents": agents});
        let edit = Edit { action: "keys new", detail, lines: new.lines(), key: None, new_agent: None };
        let unwritable = |error| format!("{} cannot be written: {error}", path.display());
        let draft = match Draft::new(path, &text) {
            Ok(draft) => draft,
            Err(error) => return Err(edit.by_hand(unwritable(error))),
        };
        self.record(edit.action, edit.detail.clone()).await?;
        if let Err(error) = draft.replace(old) {
            edit.record_abandoned(self).await;
            return Err(edit.by_hand(unwritable(error)));
        }
        Ok(())
    }
}
