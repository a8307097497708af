//! `wardpost plugin inspect`: says what a component is, without running it.

use std::io::{self, Write};
use std::path::PathBuf;

use serde_json::json;

use super::source::{LoadedComponent, runtime};
use crate::failure::Failure;
use crate::output::print_line;

#[derive(clap::Args)]
pub(crate) struct Arguments {
    /// A .wasm file, builtin:NAME, or a project to build
    source: PathBuf,
    /// Print one JSON object
    #[arg(long)]
    json: bool,
}

pub(super) async fn run(arguments: &Arguments) -> Result<(), Failure> {
    let LoadedComponent { bytes, component, .. } =
        LoadedComponent::open(&runtime()?, &arguments.source).await?;
    let interfaces: Vec<_> = component.interfaces().iter().map(|interface| interface.name()).collect();
    let (imports, sha256, size) = (component.imports(), component.sha256(), bytes.len());
    if arguments.json {
        let facts = json!({ "interfaces": interfaces, "imports": imports, "sha256": sha256, "size": size });
        return writeln!(io::stdout(), "{facts}").map_err(Failure::output);
    }
    print_line(&format!("interfaces  {}", interfaces.join(", ")))?;
    for (index, import) in imports.iter().enumerate() {
        print_line(&format!("{:<12}{import}", if index == 0 { "imports" } else { "" }))?;
    }
    print_line(&format!("sha256      {sha256}"))?;
    print_line(&format!("size        {size} bytes"))
}
