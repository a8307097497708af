//! `wardpost tools accept`: shows how a pinned tool has changed, and pins it anew.

use std::collections::BTreeMap;
use std::io::{self, IsTerminal, Write};

use wardpost_model::json::{Json, Kind, Limits, Node};
use wardpost_model::{cut, visible};
use wardpost_store::ToolChange;

use crate::failure::Failure;
use crate::target::{Target, TargetFlags};

/// Both definitions share this part of a path, so cutting it hides nothing new, and one long key is not repeated.
const PATH_BYTES: usize = 256;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    #[command(flatten)]
    target: TargetFlags,
    #[command(subcommand)]
    command: Command,
}

#[derive(clap::Subcommand)]
enum Command {
    /// Show how a pinned tool's definition has changed, and accept it; on a terminal, after asking
    Accept {
        /// The tool as policy names it: <upstream>__<tool>
        tool: String,
    },
}

pub(crate) async fn run(
    Arguments { target, command: Command::Accept { tool } }: Arguments,
) -> Result<(), Failure> {
    let target = Target::open(&target).await?;
    let change = find_change(target.tool_changes().await?, &tool)?;
    let parse = |definition: &str| Json::parse(definition, Limits::NONE).map_err(Failure::job);
    let mut shown = format!("{} has been changed since {:.0}:\n", visible(&tool), change.since);
    compare("", "", Some(parse(&change.pinned)?.root()), Some(parse(&change.changed)?.root()), &mut shown);
    // A reader that has gone away has not seen the change, which is no success.
    io::stdout().write_all(shown.as_bytes()).map_err(Failure::job)?;
    if io::stdin().is_terminal() && !is_confirmed().map_err(Failure::job)? {
        return Err(Failure::job("the change is not accepted"));
    }

    target.accept_tool_change(change).await?;
    writeln!(io::stdout(), "accepted; running gateways follow with their next call").map_err(Failure::output)
}

fn find_change(mut changes: Vec<ToolChange>, tool: &str) -> Result<ToolChange, Failure> {
    let names: Vec<String> = changes.iter().map(ToolChange::full_name).collect();
    if let Some(index) = names.iter().position(|name| name == tool) {
        return Ok(changes.swap_remove(index));
    }
    let others =
        if names.is_empty() { "none has".into() } else { format!("these have: {}", names.join(", ")) };
    Err(Failure::input(visible(&format!("no gateway has seen the tool `{tool}` change; {others}"))))
}

fn is_confirmed() -> io::Result<bool> {
    write!(io::stderr(), "Accept this definition? [y/N] ")?;
    let answer = io::stdin().lines().next().transpose()?.unwrap_or_default();
    Ok(matches!(answer.trim(), "y" | "Y" | "yes"))
}

/// Adds a line for each value that is gone, and each that has come, under `parent` and then `step`.
fn compare(parent: &str, step: &str, old: Option<Node<'_>>, new: Option<Node<'_>>, shown: &mut String) {
    let path = cut(parent, PATH_BYTES).to_owned() + step;
    match (old, new) {
        _ if old.map(Node::raw) == new.map(Node::raw) => {}
        (Some(old), Some(new)) if old.kind() == Kind::Object && new.kind() == Kind::Object => {
            let mut members: BTreeMap<&str, [Option<Node<'_>>; 2]> = BTreeMap::new();
            for (side, object) in [old, new].into_iter().enumerate() {
                object
                    .members()
                    .for_each(|(key, value)| members.entry(key.raw()).or_default()[side] = Some(value));
            }
            for (key, [old, new]) in members {
                compare(&path, &format!("/{}", key.trim_matches('"')), old, new, shown);
            }
        }
        _ => {
            for (sign, value) in [('-', old), ('+', new)] {
                shown.extend(value.map(|value| visible(&format!("{sign} {path}: {}", value.raw())) + "\n"));
            }
        }
    }
}
