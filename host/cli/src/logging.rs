//! Writes each event to stderr as one line, with control characters escaped so that no text can forge a line.

use std::fmt;
use std::sync::OnceLock;

use jiff::Timestamp;
use serde_json::json;
use tracing::field::Field;
use tracing::{Event, Level, Subscriber};
use tracing_subscriber::filter::Targets;
use tracing_subscriber::fmt::format::Writer;
use tracing_subscriber::fmt::{FmtContext, FormatEvent, FormatFields};
use tracing_subscriber::layer::SubscriberExt;
use tracing_subscriber::registry::LookupSpan;
use tracing_subscriber::util::SubscriberInitExt;
use wardpost_model::printable;

#[derive(Clone, Copy, clap::ValueEnum)]
pub(crate) enum Format {
    /// Lines for people
    Text,
    /// One object a line, with `time`, `level` and `message`
    Json,
}

/// Takes a message in place of stderr.
type Sink = Box<dyn Fn(&str) + Send + Sync>;

static DIVERSION: OnceLock<Sink> = OnceLock::new();

/// From now on, gives each message but errors to `sink` and not to stderr.
pub(crate) fn divert(sink: Sink) {
    let _ = DIVERSION.set(sink);
}

pub(crate) fn start(format: Format) {
    // Reporting a failed write would panic when stderr is closed, and take the gateway down.
    let lines = tracing_subscriber::fmt::layer().log_internal_errors(false).with_writer(std::io::stderr);
    tracing_subscriber::registry()
        .with(lines.event_format(format))
        .with(Targets::new().with_target("wardpost", Level::INFO))
        .init();
}

impl<S, N> FormatEvent<S, N> for Format
where
    S: Subscriber + for<'a> LookupSpan<'a>,
    N: for<'a> FormatFields<'a> + 'static,
{
    fn format_event(&self, _: &FmtContext<'_, S, N>, mut line: Writer<'_>, event: &Event<'_>) -> fmt::Result {
        let level = match *event.metadata().level() {
            Level::ERROR => "error",
            Level::WARN => "warning",
            _ => "info",
        };
        let mut text = String::new();
        event.record(&mut |field: &Field, value: &dyn fmt::Debug| {
            text += &match field.name() {
                "message" => format!(" {value:?}"),
                name => format!(" {name}={value:?}"),
            };
        });
        let message = printable(text.strip_prefix(' ').unwrap_or(&text));
        if let Some(sink) = DIVERSION.get().filter(|_| level != "error") {
            sink(&message);
            return Ok(());
        }
        match (self, level) {
            (Self::Json, _) => {
                writeln!(line, "{}", json!({"time": Timestamp::now(), "level": level, "message": message}))
            }
            // Our name comes first, because a client may gather what all its servers write.
            (Self::Text, "info") => writeln!(line, "wardpost: {message}"),
            (Self::Text, _) => writeln!(line, "wardpost: {level}: {message}"),
        }
    }
}
