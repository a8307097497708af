//! Builds the bundled plugins from `plugins/`, and writes the table that embeds them.

use std::error::Error;
use std::fmt::Write;
use std::path::{Path, PathBuf};
use std::process::Command;
use std::{env, fs};

const TARGET: &str = "wasm32-unknown-unknown";

fn main() -> Result<(), Box<dyn Error>> {
    let root = Path::new(&env::var("CARGO_MANIFEST_DIR")?).join("../..").canonicalize()?;
    let out = PathBuf::from(env::var("OUT_DIR")?);

    let mut names = Vec::new();
    for entry in fs::read_dir(root.join("plugins"))? {
        let folder = entry?.path();
        if folder.join("Cargo.toml").exists() {
            names.extend(folder.file_name().and_then(|name| name.to_str()).map(str::to_owned));
        }
    }
    // These two are libraries.
    names.retain(|name| name != "sdk" && name != "shell");
    names.sort();
    for input in ["plugins", "wit", "Cargo.toml", "Cargo.lock"] {
        println!("cargo::rerun-if-changed={}", root.join(input).display());
    }

    // OUT_DIR is <target>/<profile>/build/<package>/out. One folder beside the profiles serves checks, tests and
    // releases alike, and has its own lock: sharing the outer build's would deadlock.
    let target_dir = out.ancestors().nth(4).unwrap_or(&out).join("bundled-plugins");

    let mut table = String::from("&[");
    for name in &names {
        compile(&root, &target_dir, name)?;
        let module = target_dir.join(format!("{TARGET}/plugin/wardpost_{}.wasm", name.replace('-', "_")));
        let component =
            wit_component::ComponentEncoder::default().validate(true).module(&fs::read(module)?)?.encode()?;
        let path = out.join(format!("{name}.wasm"));
        fs::write(&path, component)?;
        write!(table, "({name:?}, include_bytes!({path:?})),")?;
    }
    Ok(fs::write(out.join("bundled.rs"), table + "]")?)
}

/// One at a time and as a `cdylib` alone, because cargo leaves out link-time optimisation if it also makes an `rlib`.
fn compile(root: &Path, target_dir: &Path, name: &str) -> Result<(), Box<dyn Error>> {
    let status = Command::new(env::var("CARGO")?)
        .current_dir(root)
        .args(["rustc", "--locked", "--lib", "--crate-type=cdylib", "--profile=plugin", "--target", TARGET])
        .arg(format!("--package=wardpost-{name}"))
        .arg("--target-dir")
        .arg(target_dir)
        .env("CARGO_BUILD_BUILD_DIR", target_dir)
        // The host's flags, such as target-cpu, mean nothing here.
        .env("CARGO_ENCODED_RUSTFLAGS", "-Ctarget-feature=+simd128")
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("CLIPPY_ARGS")
        .status()?;
    if !status.success() {
        return Err(
            format!("the bundled plugins did not build; they need `rustup target add {TARGET}`").into()
        );
    }
    Ok(())
}
