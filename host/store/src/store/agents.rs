//! What the store keeps under an agent's id.

use wardpost_model::credentials::Grant;

use super::handle::Store;
use crate::error::Result;

impl Store {
    /// The credential grants of `agent`, each after its credential's id.
    pub async fn grants_of(&self, agent: &str) -> Result<Vec<(String, Grant)>> {
        let credentials = self.credentials().await?.into_iter();
        let grants =
            credentials.flat_map(|it| it.grants.into_iter().map(move |grant| (it.id.clone(), grant)));
        Ok(grants.filter(|(_, grant)| grant.agent == agent).collect())
    }

    /// Ends the credential grants, runs, approvals and budgets of `agent`. Its records and any suspension stay.
    pub async fn forget_agent(&self, agent: &str) -> Result<()> {
        self.reset_runs(agent).await?;
        let agent = agent.to_owned();
        self.in_background(move |database| database.forget_agent(&agent)).await
    }
}
