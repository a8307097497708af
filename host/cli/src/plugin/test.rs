//! `wardpost plugin test`: holds the real component to its data cases.

use super::print;
use super::suite::{Arguments, Suite};
use crate::Failure;

pub(super) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    let suite = Suite::open(arguments).await?;
    let (trials, mut failed) = (suite.trials(), 0);
    for trial in &trials {
        let outcome = trial.check().await;
        failed += usize::from(outcome.is_err());
        let line = match outcome {
            Ok(()) => format!("ok    {}", trial.name),
            Err(fault) => format!("FAIL  {}: {fault} ({})", trial.name, trial.location),
        };
        // The status is the verdict, so a reader that leaves early must not end the run as a success.
        match print(&line) {
            Err(Failure::OutputClosed) => {}
            printed => printed?,
        }
    }
    if failed > 0 {
        return Err(Failure::job(format!("cases failed: {failed} of {}", trials.len())));
    }
    tracing::info!("cases passed: {}", trials.len());
    Ok(())
}
