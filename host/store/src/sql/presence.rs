//! Statements on heartbeats and suspensions.

use std::collections::BTreeMap;

use jiff::Timestamp;

use crate::engine::{Access, Database, params};
use crate::error::Result;
use crate::types::Heartbeat;

/// A gateway that was killed is shown as quiet for a day, and then forgotten.
const KEPT_MICROSECONDS: i64 = 24 * 60 * 60 * 1_000_000;

impl Database {
    pub(crate) fn write_heartbeat(&mut self, gateway: &str, facts: Option<&str>) -> Result<()> {
        let (transaction, now) = (self.begin_with(Access::Unlocked)?, Timestamp::now().as_microsecond());
        transaction.execute(
            "DELETE FROM heartbeats WHERE gateway = $1 OR seen < $2",
            params![gateway, now - KEPT_MICROSECONDS],
        )?;
        if let Some(facts) = facts {
            transaction.execute(
                "INSERT INTO heartbeats (gateway, seen, facts) VALUES ($1, $2, $3)",
                params![gateway, now, facts],
            )?;
        }
        transaction.commit()
    }

    pub(crate) fn heartbeats(&self) -> Result<Vec<Heartbeat>> {
        self.all(
            "SELECT gateway, seen, facts FROM heartbeats ORDER BY seen DESC LIMIT 1000",
            params![],
            |row| {
                let facts = serde_json::from_str(&row.get::<String>(2)?).unwrap_or_default();
                Ok(Heartbeat { gateway: row.get(0)?, seen: row.get(1)?, facts })
            },
        )
    }

    pub(crate) fn set_suspended(&mut self, agent: &str, is_suspended: bool) -> Result<()> {
        let transaction = self.begin()?;
        if is_suspended {
            let insert = "INSERT INTO suspensions (agent, since) VALUES ($1, $2) ON CONFLICT DO NOTHING";
            transaction.execute(insert, params![agent, Timestamp::now().as_microsecond()])?;
        } else {
            transaction.execute("DELETE FROM suspensions WHERE agent = $1", params![agent])?;
        }
        transaction.commit()
    }

    pub(crate) fn suspensions(&self) -> Result<BTreeMap<String, Timestamp>> {
        let select = "SELECT agent, since FROM suspensions";
        Ok(self.all(select, params![], |row| Ok((row.get(0)?, row.get(1)?)))?.into_iter().collect())
    }
}
