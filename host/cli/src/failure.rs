//! The error type of every command, its exit status, and how other crates' errors map to it.

use std::fmt::{self, Display};
use std::io::{self, IsTerminal, Write};
use std::process::ExitCode;

use miette::{GraphicalReportHandler, GraphicalTheme};
use wardpost_crisis::AllocationError;
use wardpost_crisis::plan::PublishError;
use wardpost_demo::DemoError;
use wardpost_generation::LoadError;
use wardpost_install::InstallError;
use wardpost_model::config::ConfigError;
use wardpost_oauth::Error as OAuthError;
use wardpost_operations::OperationError;
use wardpost_store::Error as StoreError;

/// A command's error. Its variant says who is at fault, which decides the exit status.
#[derive(Debug)]
pub(crate) enum Failure {
    /// A check or a job failed: status 1.
    Job(String),
    /// The usage or the input is wrong: status 2.
    Input(String),
    /// The configuration is wrong: status 2.
    Config(ConfigError),
    /// The reader of stdout has closed it, as `head` does: status 0.
    OutputClosed,
}

impl Failure {
    pub(crate) fn job(message: impl Display) -> Self {
        Self::Job(message.to_string())
    }

    pub(crate) fn input(message: impl Display) -> Self {
        Self::Input(message.to_string())
    }

    /// Converts the error of a login or a logout. `what` says what could not be done.
    pub(crate) fn oauth(what: &str, error: OAuthError) -> Self {
        match error {
            OAuthError::Store(error) => error.into(),
            OAuthError::Setting(_) => Self::input(format!("{what}: {error}")),
            OAuthError::Unusable(_) | OAuthError::Unavailable(_) | OAuthError::Refused { .. } => {
                Self::job(format!("{what}: {error}"))
            }
        }
    }

    /// Converts an error in writing to stdout.
    pub(crate) fn output(error: io::Error) -> Self {
        match error.kind() {
            io::ErrorKind::BrokenPipe => Self::OutputClosed,
            _ => Self::Job(format!("cannot write the output: {error}")),
        }
    }

    /// Prints the error, and returns the exit status.
    pub(crate) fn report(self) -> ExitCode {
        let (message, status) = match self {
            Self::OutputClosed => return ExitCode::SUCCESS,
            Self::Job(message) => (message, 1),
            Self::Input(message) => (message, 2),
            // A log gets no excerpt, because the line at fault may hold a secret.
            Self::Config(error) if !io::stderr().is_terminal() => (error.to_string(), 2),
            Self::Config(error) => {
                show_with_excerpt(&error);
                return ExitCode::from(2);
            }
        };
        tracing::error!("{message}");
        ExitCode::from(status)
    }
}

impl Display for Failure {
    fn fmt(&self, formatter: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Job(message) | Self::Input(message) => message.fmt(formatter),
            Self::Config(error) => error.fmt(formatter),
            Self::OutputClosed => formatter.write_str("the output is closed"),
        }
    }
}

impl From<ConfigError> for Failure {
    fn from(error: ConfigError) -> Self {
        Self::Config(error)
    }
}

impl From<LoadError> for Failure {
    fn from(error: LoadError) -> Self {
        match error {
            LoadError::Config(error) => Self::Config(error),
            LoadError::Cases(_)
            | LoadError::Unreadable { .. }
            | LoadError::UnreadableFile { .. }
            | LoadError::Unfinished { .. }
            | LoadError::NotUtf8(_)
            | LoadError::NoHome => Self::input(error),
            LoadError::Store(error) => error.into(),
            LoadError::AdminKey { .. } | LoadError::Runtime(_) => Self::job(error),
        }
    }
}

impl From<StoreError> for Failure {
    fn from(error: StoreError) -> Self {
        match error {
            StoreError::NewerFormat { .. } | StoreError::Setting(_) => Self::input(error),
            StoreError::MasterKey(_)
            | StoreError::Missing(_)
            | StoreError::Open { .. }
            | StoreError::TooManyLabels
            | StoreError::Unavailable(_) => Self::job(error),
        }
    }
}

impl From<OperationError> for Failure {
    fn from(error: OperationError) -> Self {
        match error {
            OperationError::Invalid(_) | OperationError::NotFound(_) => Self::input(error),
            OperationError::UnknownApproval { ref store, .. } => Self::input(format!("{error} in {store}")),
            OperationError::UnknownDecision { ref store, .. } => {
                Self::input(format!("{error} in {store}; give the same --config as the gateway has"))
            }
            OperationError::StaleToolChange
            | OperationError::OwnCall(_)
            | OperationError::Conflict(_)
            | OperationError::ManualEdit(_)
            | OperationError::Random(_) => Self::job(error),
            OperationError::Load(error) => error.into(),
            OperationError::Store(error) => error.into(),
        }
    }
}

impl From<AllocationError> for Failure {
    fn from(error: AllocationError) -> Self {
        match error {
            AllocationError::Problem(_) => Self::input(error),
            AllocationError::Failed { .. } | AllocationError::Refused { .. } => Self::job(error),
        }
    }
}

impl From<PublishError> for Failure {
    fn from(error: PublishError) -> Self {
        match error {
            PublishError::Record(error) => error.into(),
            PublishError::Write(error) => Self::job(error),
        }
    }
}

impl From<InstallError> for Failure {
    fn from(error: InstallError) -> Self {
        match error {
            InstallError::NoHome | InstallError::NoProjectSettings(_) | InstallError::Unusable { .. } => {
                Self::input(error)
            }
            InstallError::ChangedMeanwhile(_)
            | InstallError::Unwritable { .. }
            | InstallError::PartlyWritten { .. } => Self::job(error),
        }
    }
}

impl From<DemoError> for Failure {
    fn from(error: DemoError) -> Self {
        match error {
            DemoError::Failed(message) => Self::Job(message),
            DemoError::Input(message) => Self::Input(message),
            DemoError::Output(error) => Self::output(error),
            DemoError::Store(error) => error.into(),
        }
    }
}

fn show_with_excerpt(error: &ConfigError) {
    let handler = GraphicalReportHandler::new_themed(GraphicalTheme::default()).with_wrap_lines(false);
    let mut report = String::new();
    // The message is written first, so a failure can only cost the excerpt.
    let _ = handler.render_report(&mut report, error);
    let _ = io::stderr().write_all(report.as_bytes());
}
