//! Finds a window's run, and adds the labels of the other runs that may be the same window's.

use jiff::{SignedDuration, Timestamp};
use wardpost_store::{Error, RunState, Store};

use super::window::Window;

/// How often a run whose labels are in use elsewhere has its idle clock started again.
const KEEP_ALIVE: SignedDuration = SignedDuration::from_mins(1);

/// The current run of `window`. If it has none, it joins or takes over one that fits, or else starts one.
pub(crate) async fn load_run(store: &Store, agent: &str, window: &Window) -> Result<RunState, Error> {
    match store.find_window_run(agent, window.name()).await? {
        Some(state) => Ok(state),
        None => Box::pin(start_run(store, agent, window)).await,
    }
}

async fn start_run(store: &Store, agent: &str, window: &Window) -> Result<RunState, Error> {
    let runs = store.sibling_runs(agent).await?;
    let others =
        || runs.iter().filter_map(|run| Some((Window::parse(run.window.as_deref()?)?, run.last_active)));
    if let Some((shared, _)) = others().find(|(other, _)| window.has_same_servers(other)) {
        return store.window_run(agent, shared.name()).await;
    }
    if let Some((earlier, _)) = others().filter(|(other, _)| window.continues(other)).max_by_key(|it| it.1) {
        store.rename_window(agent, earlier.name(), window.name()).await?;
    }
    store.window_run(agent, window.name()).await
}

/// Gives the run in `state` the labels of each sibling that may be in its window. The agent's own run has no window,
/// and so shares with all of them.
pub(crate) async fn share_labels(store: &Store, state: &mut RunState) -> Result<(), Error> {
    let RunState { run, siblings, .. } = state;
    let Some(own) = siblings.iter().find(|sibling| sibling.id == run.id) else { return Ok(()) };
    let mut labelled = siblings.iter().filter(|it| it.id != own.id && !it.labels.is_empty()).peekable();
    if labelled.peek().is_none() {
        return Ok(());
    }
    let (ours, due) = (own.window.as_deref().and_then(Window::parse), Timestamp::now() - KEEP_ALIVE);
    for sibling in labelled {
        let theirs = sibling.window.as_deref().and_then(Window::parse);
        if ours.as_ref().zip(theirs.as_ref()).is_some_and(|(ours, theirs)| !ours.may_share_with(theirs)) {
            continue;
        }
        run.labels.extend(sibling.labels.iter().cloned());
        // A window is not idle while any part of it works.
        if sibling.last_active < due && !theirs.is_some_and(|theirs| theirs.has_closed()) {
            Box::pin(store.keep_run_alive(&sibling.id)).await?;
        }
    }
    run.labels.sort_unstable();
    run.labels.dedup();
    Ok(())
}
