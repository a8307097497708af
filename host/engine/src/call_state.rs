//! Loads what the store knows of a caller: its chain, its run, and whether it is suspended.

use wardpost_model::{Grounds, Principal, reason};
use wardpost_policy::{CallContext, Policy};
use wardpost_store::{Error, RunState, Store};

use crate::caller::Caller;
use crate::chain::token;
use crate::refusal::Refusal;
use crate::windows;

/// Enough for a UUID with a prefix; the name is stored.
const RUN_NAME_BYTES: usize = 128;

/// The state that a call is evaluated in, after its token and run name have been verified.
pub(crate) struct CallState {
    pub(crate) context: CallContext,
    /// Why the token or run name was rejected, in which case the context is the agent's own run; or its suspension.
    pub(crate) objection: Option<Grounds>,
    /// False if no approval or denial by a person is in force at all.
    pub(crate) may_have_approval_decision: bool,
    may_be_suspended: bool,
}

impl CallState {
    /// A suspension stops the agent, and every worker that acts for it.
    pub(crate) async fn load(store: &Store, policy: &Policy, caller: &Caller) -> Result<Self, Refusal> {
        let unavailable = |error| Refusal::unrecorded(policy, &error, false);
        let mut state = Self::verify(store, policy, caller).await.map_err(unavailable)?;
        if !state.may_be_suspended {
            return Ok(state);
        }
        let suspended = store.suspensions().await.map_err(unavailable)?;
        let agents = state.context.delegators.iter().chain([&caller.principal]).map(Principal::id);
        if let Some((agent, _)) = agents.rev().find_map(|agent| suspended.get_key_value(agent)) {
            let message = format!("the operator has suspended agent `{agent}`");
            state.objection = Some(Grounds::of_host(reason::AGENT_SUSPENDED, message));
        }
        Ok(state)
    }

    async fn verify(store: &Store, policy: &Policy, caller: &Caller) -> Result<Self, Error> {
        let agent = caller.principal.id();
        let in_run = |RunState { run, may_be_suspended, may_have_approval_decision, .. }| Self {
            context: CallContext::new(caller.principal.clone(), run),
            objection: None,
            may_be_suspended,
            may_have_approval_decision,
        };
        let may_name_runs = || policy.config().agents.get(agent).is_some_and(|agent| agent.names_runs);
        let (reason, message) = match (&caller.chain_token, &caller.run_name) {
            (None, None) => return Ok(in_run(own_run(store, caller).await?)),
            (Some(token), _) => match Box::pin(token::verify(store, token, agent)).await? {
                Ok(claims) => {
                    let mut run = store.run_by_id(&claims.run).await?;
                    windows::share_labels(store, &mut run).await?;
                    let mut state = in_run(run);
                    state.context.delegators = claims.delegators(policy.config());
                    state.context.chain_id = Some(claims.chain_id);
                    return Ok(state);
                }
                Err(fault) => (reason::CHAIN_INVALID, format!("its chain token {fault}")),
            },
            (None, Some(_)) if !may_name_runs() => (
                reason::NOT_GRANTED,
                format!("agent `{agent}` may not name its runs (names_runs); drop Wardpost-Run"),
            ),
            (None, Some(name)) if !(1..=RUN_NAME_BYTES).contains(&name.len()) => {
                (reason::TOO_LARGE, format!("a name in Wardpost-Run has 1 to {RUN_NAME_BYTES} bytes"))
            }
            (None, Some(name)) => return Ok(in_run(store.named_run(agent, name).await?)),
        };
        Ok(Self {
            objection: Some(Grounds::of_host(reason, message)),
            ..in_run(own_run(store, caller).await?)
        })
    }
}

/// The run of the caller's window, or else the agent's own.
async fn own_run(store: &Store, caller: &Caller) -> Result<RunState, Error> {
    let mut state = match &caller.window {
        Some(window) => windows::load_run(store, caller.principal.id(), window).await?,
        None => store.run(caller.principal.id()).await?,
    };
    windows::share_labels(store, &mut state).await.map(|()| state)
}
