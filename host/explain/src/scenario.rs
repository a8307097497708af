//! One call in one set of circumstances, which can be changed in memory to see what it would get then.

use std::sync::Arc;

use wardpost_engine::{Previewed, Waivers};
use wardpost_generation::Generation;
use wardpost_model::config::Cases;
use wardpost_model::json::Json;
use wardpost_model::{Grounds, Payload, Principal, Run};
use wardpost_policy::{CallContext, CallRequest, Target};

use crate::document::{Edit, edited};
use crate::error::ExplainError;
use crate::explainer::Explainer;

/// A call, and all that decides about it besides the store.
#[derive(Clone)]
pub(crate) struct Scenario {
    pub(crate) generation: Arc<Generation>,
    pub(crate) agent: Principal,
    pub(crate) delegators: Vec<Principal>,
    pub(crate) chain_id: Option<String>,
    pub(crate) run: Run,
    pub(crate) target: Target,
    pub(crate) broken_pin: Option<Grounds>,
    pub(crate) arguments: Json,
    /// If there is one, it is judged and not the call.
    pub(crate) result: Option<Arc<Payload>>,
    pub(crate) waivers: Waivers,
}

impl Explainer {
    /// A call that `agent` makes for itself, in a new run.
    pub(crate) fn scenario(&self, agent: &Principal, target: Target, arguments: Json) -> Scenario {
        Scenario {
            generation: Arc::clone(&self.generation),
            agent: agent.clone(),
            delegators: Vec::new(),
            chain_id: None,
            run: Run::default(),
            target,
            broken_pin: None,
            arguments,
            result: None,
            waivers: Waivers::default(),
        }
    }

    pub(crate) async fn judge(&self, scenario: &Scenario) -> Result<Previewed, ExplainError> {
        let Scenario {
            generation,
            agent: principal,
            delegators,
            chain_id,
            mut run,
            mut target,
            broken_pin,
            arguments,
            result,
            waivers,
        } = scenario.clone();
        let arguments = Payload::new(arguments.root(), generation.config().limits).map_err(|error| {
            ExplainError::Invalid(format!("a gateway would refuse the arguments: {error}"))
        })?;
        // A gateway does not look at the pin of a tool that is not granted.
        if let Some(grounds) = broken_pin.filter(|_| generation.policy().grants(&principal, &target)) {
            target = target.refused(grounds);
        }
        // A budget with no run's id would be taken for one that lasts for a time.
        if run.id.is_empty() {
            run.id = "new".into();
        }
        let chain_id = chain_id.or_else(|| (!delegators.is_empty()).then(|| "new".into()));
        let context = CallContext { principal, run, delegators, chain_id, time: None };
        let request = CallRequest { target, arguments };
        Ok(self.preview.judge(generation.policy(), request, context, result.as_ref(), &waivers).await?)
    }

    /// `base` with `edit` made and its cases left out. None if that does not load.
    pub(crate) async fn load_edited(&self, base: &Generation, edit: &Edit) -> Option<Arc<Generation>> {
        let (source, mut inputs) = (&base.config().source, base.inputs());
        inputs.substitute(source.path(), Some(edited(source.text(), edit)?.as_bytes()));
        inputs.substitute(&Cases::beside(source.path()), None);
        self.loader.load(&mut inputs, Some(base)).await.ok().map(Arc::new)
    }

    /// The configuration's cases that `changed` fails, for which a gateway would refuse it.
    pub(crate) async fn broken_cases(&self, changed: &Arc<Generation>) -> Option<Vec<String>> {
        if Arc::ptr_eq(changed, &self.generation) {
            return None;
        }
        let path = Cases::beside(self.config().source.path());
        let file = self.generation.inputs().read(&path).await.ok()?;
        let cases = Cases::parse(&path, str::from_utf8(&file.contents).ok()?).ok()?;
        Some(changed.policy().failing_cases(&cases).await.iter().map(ToString::to_string).collect())
    }
}
