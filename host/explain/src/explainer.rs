//! The generation and the store that questions are answered from.

use std::sync::Arc;

use wardpost_engine::{Broker, Preview};
use wardpost_generation::{Generation, Loader};
use wardpost_model::config::{Config, suggestion};
use wardpost_model::{AuditRecord, Person, Principal, Run};
use wardpost_store::{AuditLog, Filter, Store};

use crate::error::ExplainError;

/// Answers questions as the gateway that serves one generation would.
pub struct Explainer {
    pub(crate) loader: Loader,
    pub(crate) generation: Arc<Generation>,
    pub(crate) preview: Preview,
    /// What the reader of any answer must know.
    pub(crate) notes: Vec<String>,
}

impl Explainer {
    /// `loader` has made `generation`. Every answer will have the `notes`.
    pub async fn new(
        loader: Loader,
        generation: Generation,
        store: Option<Store>,
        notes: Vec<String>,
    ) -> Result<Self, ExplainError> {
        let vault = match &store {
            Some(store) => Broker::start(store.clone(), loader.vault.clone()).await?.vault(),
            None => Arc::default(),
        };
        Ok(Self { loader, generation: Arc::new(generation), preview: Preview { store, vault }, notes })
    }

    /// The configuration that serves.
    pub fn config(&self) -> &Config {
        self.generation.config()
    }

    pub(crate) fn check_agent(&self, id: &str) -> Result<(), ExplainError> {
        let agents = &self.config().agents;
        if self.config().has_caller(id) {
            return Ok(());
        }
        let known = || agents.keys().map(String::as_str);
        let mut hint = suggestion(id, known());
        if hint.is_empty() && !agents.is_empty() {
            hint = format!("; its agents are {}", Vec::from_iter(known()).join(", "));
        }
        Err(ExplainError::Invalid(format!(
            "{} has no agent `{id}`{hint}",
            self.config().source.path().display()
        )))
    }

    /// Who `id` is. A person is in `groups` or, if none is given, in those of their last call.
    pub(crate) async fn principal(
        &self,
        id: &str,
        groups: Vec<String>,
        notes: &mut Vec<String>,
    ) -> Result<Principal, ExplainError> {
        let Some(sub) = Person::sub_in(id) else {
            self.check_agent(id)?;
            return match groups.is_empty() {
                true => Ok(Principal::agent(id)),
                false => {
                    Err(ExplainError::Invalid(format!("--group is for a person, and `{id}` is an agent")))
                }
            };
        };
        let supposed = self.generation.policy().suppose_person(sub, groups).map_err(ExplainError::Invalid)?;
        if !supposed.groups.is_empty() {
            return Ok(supposed.into());
        }
        let unknown = || {
            ExplainError::Invalid(format!("the log has no call of `{id}`, so give their groups with --group"))
        };
        let last = self.last_seen(id).await?.ok_or_else(unknown)?;
        notes.push("The person's groups are those of their last call. Suppose others with --group.".into());
        Ok(last.under(self.config()).into())
    }

    /// The person `id` as their last record has them.
    async fn last_seen(&self, id: &str) -> Result<Option<Person>, ExplainError> {
        let Some(store) = &self.preview.store else { return Ok(None) };
        let filter = Filter { agent: Some(id.into()), last: Some(1), ..Filter::default() };
        let mut records = AuditLog::open(store.location()).await?.list(filter).await?;
        while let Some(page) = records.next_page().await? {
            if let Some(AuditRecord { event, .. }) =
                page.last().and_then(|line| serde_json::from_str(line).ok())
            {
                return Ok(event.judged().and_then(|judged| judged.person.clone()));
            }
        }
        Ok(None)
    }

    /// The run that the next call of `agent` would join: the `preferred` one if that goes on, or else the one that
    /// called last. It has the labels of all the agent's windows. If there is none, it has no id.
    pub(crate) async fn current_run(
        &self,
        agent: &str,
        preferred: Option<&str>,
    ) -> Result<Run, ExplainError> {
        let Some(store) = &self.preview.store else { return Ok(Run::default()) };
        let runs = store.sibling_runs(agent).await?;
        let chosen = runs.iter().max_by_key(|run| (Some(run.id.as_str()) == preferred, run.last_active));
        let mut labels: Vec<String> = runs.iter().flat_map(|run| run.labels.clone()).collect();
        labels.sort_unstable();
        labels.dedup();
        Ok(Run { id: chosen.map(|run| run.id.clone()).unwrap_or_default(), labels })
    }
}
