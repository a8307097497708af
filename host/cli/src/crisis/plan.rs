//! `wardpost crisis plan`: verifies and allocates, once or at every change.

use std::sync::Arc;

use jiff::Timestamp;
use wardpost_watch::{FileWatcher, Snapshot};

use super::executor::{AllocationArguments, PublishedPlan, own_key};
use super::verify::VerificationArguments;
use super::watch::{PlannerInputs, plugin_files};
use crate::config_file::ConfigFile;
use crate::failure::Failure;
use crate::shutdown::ShutdownSignal;

#[derive(clap::Args)]
pub(super) struct Arguments {
    /// Plan again whenever an input, the configuration or the allocator changes
    #[arg(long)]
    watch: bool,
    #[command(flatten)]
    verification: VerificationArguments,
    #[command(flatten)]
    allocation: AllocationArguments,
}

pub(super) async fn run(arguments: &Arguments, config: &ConfigFile) -> Result<(), Failure> {
    if !arguments.watch {
        return arguments.plan(config, &mut None, false).await?.into_result();
    }
    let mut stop = ShutdownSignal::listen()?;
    tokio::select! {
        () = stop.recv() => {}
        () = arguments.watch(config) => {}
    }
    Ok(())
}

impl Arguments {
    /// Uses the `signed` text of an earlier round while its tokens hold, and leaves this round's there.
    /// `is_watching` says that an earlier round wrote a plan.
    async fn plan(
        &self,
        config: &ConfigFile,
        signed: &mut Option<String>,
        is_watching: bool,
    ) -> Result<PublishedPlan, Failure> {
        // Verifying can take minutes, so a fault in the stock or the allocator is found before it.
        let gazetteer = || self.verification.input.gazetteer().map_err(|failure| failure.to_string());
        let executor = self.allocation.executor(config, &gazetteer, is_watching).await?;

        let key = own_key(config)?;
        let admit = |text: &str| key.admit(text, Timestamp::now());
        let text = match signed.take() {
            Some(text) if admit(&text).is_ok_and(|admitted| admitted.hard_stops.is_empty()) => text,
            _ => self.verification.run(config).await?,
        };
        let text = signed.insert(text);
        executor.dispatch(&admit(text).map_err(Failure::job)?, Some(text), &self.verification.files()).await
    }

    /// Plans at every change of an input, and never returns.
    async fn watch(&self, config: &ConfigFile) {
        let planner_files = || [self.verification.files(), plugin_files(config)].concat();
        let scan = || {
            let files = planner_files().into_iter().chain(self.allocation.files(config));
            Snapshot::of(files.chain([config.path().to_owned()]))
        };
        let (mut watcher, mut seen) = (FileWatcher::new(Arc::default()), scan());
        let (mut inputs, mut signed) = (PlannerInputs::now(planner_files(), config), None);
        let mut has_planned = false;
        loop {
            let round = self.plan(config, &mut signed, has_planned).await;
            has_planned |= round.is_ok();
            let state = if round.is_ok() { "" } else { "any previous plan stays in place; " };
            if let Err(failure) = round.and_then(PublishedPlan::into_result) {
                failure.report();
            }
            tracing::info!("{state}watching for changes");
            // A collector may keep the reports open for ever, so this does not wait for files to be closed.
            seen = watcher.changed(&seen, scan).await;
            let next = PlannerInputs::now(planner_files(), config);
            if next != inputs {
                (inputs, signed) = (next, None);
            }
        }
    }
}
