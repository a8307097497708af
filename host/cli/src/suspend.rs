//! `wardpost suspend` and `wardpost resume`: stop an agent or a person at every gateway on a store, and end that.

use crate::failure::Failure;
use crate::output::print_line;
use crate::target::TargetFlags;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetFlags,
    /// An agent's id, or person:SUB
    id: String,
}

pub(crate) async fn run(Arguments { target, id }: Arguments, suspends: bool) -> Result<(), Failure> {
    target.place()?.set_suspended(&id, suspends).await?;
    print_line(&format!("{} {id}", if suspends { "suspended" } else { "resumed" }))
}
