//! `wardpost plugin build`: compiles a project to a component, once or after each change.

use std::path::PathBuf;
use std::sync::Arc;

use wardpost_runtime::Runtime;
use wardpost_watch::{FileWatcher, Snapshot};

use super::cargo;
use super::source::{LoadedComponent, runtime};
use super::watch::sources;
use crate::failure::Failure;
use crate::output;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// The project
    #[arg(value_name = "DIR", default_value = ".")]
    project: PathBuf,
    /// The file to write; an existing one is replaced in one step [default: DIR/<package>.wasm]
    #[arg(short, long, value_name = "FILE")]
    output: Option<PathBuf>,
    /// Build again whenever a source file changes
    #[arg(long)]
    watch: bool,
}

pub(super) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    cargo::manifest(&arguments.project)?;
    arguments.output.as_deref().map_or(Ok(()), output::check)?;
    let runtime = runtime()?;
    if !arguments.watch {
        return build(&runtime, arguments).await;
    }
    let scan = || Snapshot::of(sources(&arguments.project));
    // Each snapshot is taken before its build, so that a save during the build is not lost.
    let (mut watcher, mut seen) = (FileWatcher::new(Arc::default()), scan());
    loop {
        if let Err(failure) = build(&runtime, arguments).await {
            let _status = failure.report();
        }
        tracing::info!("watching {} for changes", arguments.project.display());
        seen = watcher.saved(&seen, scan).await;
    }
}

async fn build(runtime: &Runtime, Arguments { project, output, .. }: &Arguments) -> Result<(), Failure> {
    let built = LoadedComponent::build(runtime, project).await?;
    let path = output.clone().unwrap_or_else(|| project.join(format!("{}.wasm", built.name)));
    output::write(&path, &built.bytes)
}
