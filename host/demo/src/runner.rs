//! Runs the chosen demos, and cleans up after them.

use std::sync::Arc;

use clap::ValueEnum;
use wardpost_chat::Model;

use crate::error::DemoError;
use crate::fixture::Fixture;
use crate::name::Demo;
use crate::report::Report;
use crate::{crisis, delegation, gateway};

/// Which demos to run, and how.
pub struct Options {
    /// The demo to run, or None for all.
    pub demo: Option<Demo>,
    /// Whether to print one JSON object in place of text.
    pub json: bool,
    /// Whether to leave the gateways running until shutdown.
    pub keep_running: bool,
    /// The model that drives the delegation demo's agents, which are otherwise scripted.
    pub model: Option<Arc<Model>>,
    /// The environment variable that holds the model's key. The gateways do not inherit it.
    pub model_key_variable: &'static str,
}

/// Runs the demos and prints their report. `shutdown` interrupts them, or ends the gateways that were left running.
pub async fn run(options: Options, shutdown: impl Future<Output = ()>) -> Result<(), DemoError> {
    let mut shutdown = std::pin::pin!(shutdown);
    // The fixtures outlive the demos, so that they are cleaned up however those end.
    let mut fixtures = Vec::new();
    let outcome = tokio::select! {
        outcome = run_each(&options, &mut fixtures) => outcome,
        () = &mut shutdown => Err(DemoError::failed("the demo was interrupted")),
    };
    let keep_running = outcome.is_ok() && options.keep_running;
    if keep_running || matches!(outcome, Err(DemoError::Failed(_) | DemoError::Store(_))) {
        fixtures.iter().for_each(Fixture::show_log);
    }
    if keep_running {
        shutdown.await;
    }
    for fixture in fixtures {
        fixture.close().await;
    }
    outcome
}

async fn run_each(options: &Options, fixtures: &mut Vec<Fixture>) -> Result<(), DemoError> {
    let mut report = Report::new(options.json);
    for &demo in options.demo.as_ref().map_or(Demo::value_variants(), std::slice::from_ref) {
        let fixture = fixtures.push_mut(Fixture::new(options.model_key_variable)?);
        report.begin(demo);
        match demo {
            Demo::Gateway => gateway::run(fixture, &mut report).await?,
            Demo::Delegation => delegation::run(fixture, &mut report, options.model.as_ref()).await?,
            Demo::Crisis => crisis::run(fixture, &mut report, options.keep_running).await?,
        }
        if options.keep_running {
            report.left_running(fixture.running());
        }
    }
    report.finish()
}
