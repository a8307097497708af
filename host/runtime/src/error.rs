//! The ways in which a plugin can fail to load or to answer.

use std::time::Duration;

/// Why a plugin gave no usable answer. Its instance is discarded.
#[derive(Clone, Debug, thiserror::Error)]
pub enum Failure {
    /// It panicked, overflowed its stack or broke a rule of WebAssembly.
    #[error("it trapped: {0}")]
    Trap(String),
    /// It ran for too long.
    #[error("it ran past its time limit of {} ms (timeout_ms)", .0.as_millis())]
    Deadline(Duration),
    /// It asked for too much memory.
    #[error("it went past its memory limit of {} MiB (memory_mb)", .0 >> 20)]
    Memory(usize),
    /// Its answer breaks the contract.
    #[error("its answer is malformed: {0}")]
    Malformed(String),
    /// It says itself that it cannot do the job.
    #[error("it gave up: {0}")]
    GaveUp(String),
}

impl From<wasmtime::Error> for Failure {
    fn from(error: wasmtime::Error) -> Self {
        if let Some(failure) = error.downcast_ref::<Self>() {
            return failure.clone();
        }
        match error.downcast_ref::<wasmtime::Trap>() {
            Some(wasmtime::Trap::UnreachableCodeReached) => Self::Trap("it panicked or aborted".into()),
            Some(wasmtime::Trap::StackOverflow) => Self::Trap("its stack overflowed".into()),
            // Compiled languages keep a second stack in linear memory, and overflowing that one ends here.
            Some(wasmtime::Trap::MemoryOutOfBounds) => {
                Self::Trap("it overflowed its stack or followed a bad pointer".into())
            }
            _ if error.root_cause().to_string().contains("too much data") => {
                Self::Malformed("it is larger than the host accepts".into())
            }
            _ => Self::Trap(error.root_cause().to_string()),
        }
    }
}

/// Why a plugin cannot be used.
#[derive(Debug, thiserror::Error)]
pub enum LoadError {
    /// The machine would not give wasmtime what it needs.
    #[error("the WebAssembly runtime cannot start: {0}")]
    Engine(String),
    /// It lacks WebAssembly's first four bytes.
    #[error("it is not a WebAssembly file; a plugin is a compiled .wasm component")]
    NotWasm,
    /// It was compiled and never wrapped.
    #[error("it is a core WebAssembly module, not a component; build it with `wardpost plugin build`")]
    CoreModule,
    /// It does not validate.
    #[error("it is truncated or damaged: {0}")]
    Invalid(String),
    /// It exports nothing that judges.
    #[error(
        "it is a component of another world: a plugin exports wardpost:plugin/lifecycle and a judging interface, and this exports {0}"
    )]
    OtherWorld(String),
    /// It was built for a later contract.
    #[error(
        "it exports {0}, which this version of Wardpost does not know; upgrade Wardpost or rebuild the plugin"
    )]
    UnknownInterface(String),
    /// Its imports or exports do not fit the host's.
    #[error("it does not fit the plugin contract: {0}")]
    Mismatch(String),
    /// It refused its settings or files.
    #[error("{message}")]
    Rejected {
        /// The plugin's own words.
        message: String,
        /// A JSON Pointer into its settings, or empty.
        setting: String,
        /// The byte of that setting, a string, at which the fault is.
        offset: Option<usize>,
    },
    /// It failed while it was being configured.
    #[error("it failed to start: {0}")]
    Failed(#[from] Failure),
}
