//! Finds a window's run, and adds the labels of the other runs that may be the same window's.

use jiff::{SignedDuration, Timestamp};
use wardpost_store::{Error, RunState, SiblingRun, Store};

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
    match run_to_continue(&store.sibling_runs(agent).await?, window) {
        Some(shared) if window.has_same_servers(&shared) => {
            return store.window_run(agent, shared.name()).await;
        }
        Some(earlier) => store.rename_window(agent, earlier.name(), window.name()).await?,
        None => {}
    }
    store.window_run(agent, window.name()).await
}

/// The owner of the run that `window` shares, or else of the latest one that it continues.
fn run_to_continue(runs: &[SiblingRun], window: &Window) -> Option<Window> {
    let owners =
        runs.iter().filter_map(|run| Some((Window::parse(run.window.as_deref()?)?, run.last_active)));
    let fitting = owners.filter(|(other, _)| window.has_same_servers(other) || window.continues(other));
    fitting
        .max_by_key(|(other, last_active)| (window.has_same_servers(other), *last_active))
        .map(|(owner, _)| owner)
}

/// Gives the run in `state` the labels of each sibling that may be in its window. The agent's own run has no window,
/// and so shares with all of them.
pub(crate) async fn share_labels(store: &Store, state: &mut RunState) -> Result<(), Error> {
    // A window is not idle while any part of it works.
    for resting in add_labels(state) {
        Box::pin(store.keep_run_alive(&resting)).await?;
    }
    Ok(())
}

/// Returns the ids of the runs that lent labels and are due to be kept alive.
fn add_labels(RunState { run, siblings, .. }: &mut RunState) -> Vec<String> {
    let mut resting = Vec::new();
    let Some(own) = siblings.iter().find(|sibling| sibling.id == run.id) else { return resting };
    let window_of = |run: &SiblingRun| run.window.as_deref().and_then(Window::parse);
    for sibling in siblings.iter().filter(|it| it.id != own.id && !it.labels.is_empty()) {
        let theirs = window_of(sibling);
        if window_of(own).zip(theirs.as_ref()).is_some_and(|(ours, theirs)| !ours.may_share_with(theirs)) {
            continue;
        }
        run.labels.extend(sibling.labels.iter().cloned());
        let is_due = Timestamp::now().duration_since(sibling.last_active) > KEEP_ALIVE;
        if is_due && !theirs.is_some_and(|theirs| theirs.has_closed()) {
            resting.push(sibling.id.clone());
        }
    }
    run.labels.sort_unstable();
    run.labels.dedup();
    resting
}
