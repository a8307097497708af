//! `wardpost plugin test`: holds the real component to its data cases.

use super::suite::{Arguments, Suite};
use crate::failure::Failure;
use crate::output::print_line;

pub(super) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    let suite = Suite::open(arguments).await?;
    let (cases, mut failed) = (suite.cases(), 0);
    for case in &cases {
        let outcome = case.check().await;
        failed += usize::from(outcome.is_err());
        let line = match outcome {
            Ok(()) => format!("ok    {}", case.name),
            Err(fault) => format!("FAIL  {}: {fault} ({})", case.name, case.location),
        };
        // The status is the verdict, so a reader that leaves early must not end the run as a success.
        match print_line(&line) {
            Err(Failure::OutputClosed) => {}
            printed => printed?,
        }
    }
    if failed > 0 {
        return Err(Failure::job(format!("cases failed: {failed} of {}", cases.len())));
    }
    tracing::info!("cases passed: {}", cases.len());
    Ok(())
}
