//! Stores gateways' heartbeats and agents' suspensions.

use std::collections::BTreeMap;

use jiff::Timestamp;
use serde_json::Value;

use super::handle::Store;
use crate::error::Result;
use crate::types::Heartbeat;

impl Store {
    /// Publishes this process's status, or with none, removes it because the process is stopping.
    pub async fn write_heartbeat(&self, facts: Option<Value>) -> Result<()> {
        let (gateway, facts) = (self.gateway_id().to_owned(), facts.map(|facts| facts.to_string()));
        self.in_background(move |database| database.write_heartbeat(&gateway, facts.as_deref())).await
    }

    /// The heartbeats of the last day, newest first.
    pub async fn heartbeats(&self) -> Result<Vec<Heartbeat>> {
        self.read(|database| database.heartbeats()).await
    }

    /// Stops or restores every call of `agent`, at every gateway.
    pub async fn set_suspended(&self, agent: &str, is_suspended: bool) -> Result<()> {
        let agent = agent.to_owned();
        self.in_background(move |database| database.set_suspended(&agent, is_suspended)).await
    }

    /// The agents that are suspended, and since when.
    pub async fn suspensions(&self) -> Result<BTreeMap<String, Timestamp>> {
        self.read(|database| database.suspensions()).await
    }
}
