//! Adds an agent to the configuration, and replaces an agent's key.

use serde_json::json;
use toml_edit::{Array, DocumentMut, Item, Key, Table, value};
use wardpost_model::sha256_hex;

use super::document::add_table;
use super::editor::{AppliedEdit, ConfigEditor, Edit};
use crate::error::OperationError;
use crate::keys::new_secret;
use crate::operator::Operator;

/// The settings of an agent to add.
pub struct NewAgent {
    /// Its id.
    pub id: String,
    /// What it is for.
    pub mission: Option<String>,
    /// The groups that it joins.
    pub groups: Vec<String>,
    /// The tools that it may call.
    pub may_call: Vec<String>,
    /// The tools that it may have others call.
    pub may_delegate: Vec<String>,
}

impl ConfigEditor {
    /// Adds an agent with a new key.
    pub async fn create_agent(
        &self,
        operator: &Operator,
        agent: NewAgent,
    ) -> Result<AppliedEdit, OperationError> {
        let (NewAgent { id, mission, groups, may_call, may_delegate }, key) = (agent, new_secret()?);
        let mut table = Table::from_iter(mission.map(|mission| ("mission", mission)));
        table["key_sha256"] = value(sha256_hex(&key));
        if !groups.is_empty() {
            table["groups"] = value(Array::from_iter(&groups));
        }
        table["may_call"] = value(Array::from_iter(&may_call));
        if !may_delegate.is_empty() {
            table["may_delegate"] = value(Array::from_iter(&may_delegate));
        }
        let edit = Edit {
            action: "agent create",
            detail: json!({"agent": id, "groups": groups, "may_call": may_call, "may_delegate": may_delegate}),
            lines: format!("[agents.{}]\n{table}", Key::new(&id)),
            key: Some(key),
            new_agent: Some(id.clone()),
        };
        let add = |document: &mut DocumentMut| {
            let taken = || OperationError::Conflict(format!("there is an agent `{id}` already"));
            add_table(document, "agents", &id, table).then_some(()).ok_or_else(taken)
        };
        self.edit(operator, edit, add).await
    }

    /// Replaces an agent's key. The file then has the key's hash, even if the old key came from a variable.
    pub async fn rotate_agent_key(
        &self,
        operator: &Operator,
        id: &str,
    ) -> Result<AppliedEdit, OperationError> {
        let key = new_secret()?;
        let hash = sha256_hex(&key);
        let lines = format!(
            "# In [agents.{}], in place of its key_env or key_sha256:\nkey_sha256 = {hash:?}",
            Key::new(id)
        );
        let edit = Edit {
            action: "agent key rotate",
            detail: json!({"agent": id}),
            lines,
            key: Some(key),
            new_agent: None,
        };
        let replace = |document: &mut DocumentMut| {
            let agent = document
                .get_mut("agents")
                .and_then(|agents| agents.as_table_like_mut()?.get_mut(id)?.as_table_like_mut());
            let agent = agent
                .ok_or_else(|| OperationError::not_found(format!("agent `{id}` in this configuration")))?;
            let mut new = toml_edit::Value::from(hash);
            let spelled = if agent.contains_key("key_env") { "key_env" } else { "key_sha256" };
            let mut name = Key::new("key_sha256");
            // The comments above and beside the old line go with the new one.
            if let Some((old_name, Item::Value(old))) = agent.get_key_value(spelled) {
                (*name.leaf_decor_mut(), *new.decor_mut()) =
                    (old_name.leaf_decor().clone(), old.decor().clone());
            }
            agent.remove("key_env");
            *agent.entry_format(&name).or_insert(Item::None) = Item::Value(new);
            Ok(())
        };
        self.edit(operator, edit, replace).await
    }
}
