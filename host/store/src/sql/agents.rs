//! Statements on all that belongs to one agent.

use jiff::Timestamp;

use crate::engine::{Database, params};
use crate::error::Result;

impl Database {
    pub(crate) fn forget_agent(&mut self, agent: &str) -> Result<()> {
        let transaction = self.begin()?;
        if transaction.execute("DELETE FROM credential_grants WHERE agent = $1", params![agent])? > 0 {
            transaction.execute("UPDATE credential_revision SET number = number + 1", params![])?;
        }
        transaction.execute(
            "UPDATE approvals SET binding = NULL, ends = $1 WHERE agent = $2 AND ends > $1",
            params![Timestamp::now(), agent],
        )?;
        transaction.execute("DELETE FROM exceptions WHERE agent = $1", params![agent])?;
        // The bundled rules name a limit per agent `"RULE" AGENT`. Any other budget ends with its window.
        // A person's `sub` may end like that too.
        transaction.execute(
            "DELETE FROM counters WHERE run = '' AND substr(name, length(name) - length($1) + 1) = $1
                 AND name NOT LIKE '%\" person:%'",
            params![format!("\" {agent}")],
        )?;
        transaction.announce()?;
        transaction.commit()
    }
}
