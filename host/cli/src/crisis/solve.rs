//! `wardpost crisis solve`: runs an allocator alone on a problem in JSON.

use std::fs::File;
use std::io::{self, BufWriter, Read, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use serde::Serialize;
use wardpost_crisis::Allocator;
use wardpost_generation::load_allocator;
use wardpost_model::config::PluginSource;
use wardpost_model::logistics::{Problem, Shipment};
use wardpost_model::{cut, printable};

use crate::config_file::ConfigFile;
use crate::failure::Failure;

const DEFAULT_ALLOCATOR: &str = "allocator-greedy";

/// Room for the most lanes that a problem may have, even with each number on a line of its own.
const MAX_BYTES: u64 = 128 << 20;

/// A parser's complaint may quote a value of any length.
const CAUSE_BYTES: usize = 300;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// Depots, incidents and the lanes between them
    #[arg(value_name = "PROBLEM.json")]
    problem: PathBuf,
    #[command(flatten)]
    allocator: AllocatorArgument,
}

/// The `--allocator` argument that commands share.
#[derive(clap::Args)]
pub(super) struct AllocatorArgument {
    /// builtin:allocator-greedy, builtin:allocator-optimal or a component's path [default: the one in [crisis],
    /// else greedy]
    #[arg(long, value_name = "SOURCE")]
    allocator: Option<String>,
}

#[derive(Serialize)]
struct Solution {
    shipments: Vec<Shipment>,
    optimal: bool,
}

impl AllocatorArgument {
    pub(super) fn source(&self, config: &ConfigFile) -> Result<PluginSource, Failure> {
        if let Some(spelled) = &self.allocator {
            return Ok(spelled.clone().into());
        }
        let configured = config.load_if_any()?.and_then(|config| config.crisis.allocator);
        Ok(configured.unwrap_or_else(|| PluginSource::Builtin(DEFAULT_ALLOCATOR.into())))
    }

    pub(super) async fn load(&self, config: &ConfigFile) -> Result<Allocator, Failure> {
        load_allocator(&self.source(config)?).await.map(Allocator::new).map_err(Failure::input)
    }
}

pub(super) async fn run(arguments: &Arguments, config: &ConfigFile) -> Result<(), Failure> {
    let problem = read(&arguments.problem).map_err(|cause| {
        let cause = printable(&cause);
        Failure::input(format!("cannot read the problem {}: {cause}", arguments.problem.display()))
    })?;
    let allocator = arguments.allocator.load(config).await?;
    let allocation = allocator.solve(Arc::new(problem)).await?;
    print(&Solution { shipments: allocation.plan.shipments, optimal: allocation.is_optimal })
        .map_err(Failure::output)
}

fn read(path: &Path) -> Result<Problem, String> {
    let mut text = String::new();
    let read = File::open(path).and_then(|file| file.take(MAX_BYTES + 1).read_to_string(&mut text));
    if read.map_err(|error| error.to_string())? as u64 > MAX_BYTES {
        return Err(format!("it is larger than {} MiB", MAX_BYTES >> 20));
    }
    let text = text.trim_start_matches('\u{feff}');
    serde_json::from_str(text).map_err(|error| {
        // Tracking the path slows parsing, so only a faulty file is read that way.
        let tracked =
            serde_path_to_error::deserialize::<_, Problem>(&mut serde_json::Deserializer::from_str(text));
        let cause = tracked.err().map_or_else(|| error.to_string(), |tracked| tracked.to_string());
        cut(&cause, CAUSE_BYTES).to_owned()
    })
}

fn print(solution: &Solution) -> io::Result<()> {
    let mut output = BufWriter::new(io::stdout().lock());
    serde_json::to_writer(&mut output, solution)?;
    writeln!(output)?;
    output.flush()
}
