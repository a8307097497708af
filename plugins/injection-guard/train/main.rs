//! Trains and evaluates the injection guard's model.
//!
//! `train DATA` writes `src/weights.bin` and `src/harm-weights.bin`. `train DATA --evaluate` prints the figures, and `--errors` adds the
//! texts behind those that may be tuned on.

mod carriers;
mod corpus;
mod error;
mod evaluate;
mod examples;
mod fit;
mod planting;
mod projects;
mod random;
mod text;

use std::path::Path;
use std::process::ExitCode;

use corpus::CRATE;
use error::Fallible;

fn main() -> ExitCode {
    run().unwrap_or_else(|error| {
        eprintln!("train: {error}");
        ExitCode::from(2)
    })
}

fn run() -> Fallible<ExitCode> {
    let arguments: Vec<_> = std::env::args().skip(1).collect();
    match arguments.iter().map(String::as_str).collect::<Vec<_>>()[..] {
        [data] => {
            let training = fit::Training::new(&corpus::load(Path::new(data))?);
            std::fs::write(Path::new(CRATE).join("src/harm-weights.bin"), training.harms.fit(None))?;
            std::fs::write(Path::new(CRATE).join("src/weights.bin"), training.weights)?;
            Ok(ExitCode::SUCCESS)
        }
        [data, flag @ ("--evaluate" | "--errors")] => {
            let is_met = evaluate::report(&corpus::load(Path::new(data))?, flag == "--errors");
            Ok(ExitCode::from(u8::from(!is_met)))
        }
        _ => Err("usage: train DATA [--evaluate | --errors]".into()),
    }
}
