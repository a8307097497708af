//! Keeps what servers write to their stderr, which otherwise goes to the log, for the report on those that fail.

use std::collections::{BTreeMap, VecDeque};
use std::sync::{Arc, Mutex};

use crate::logging;

/// Python ends a trace with its cause, and Node starts with it and goes on with frames, which are dropped.
const KEPT_LINES: usize = 8;

/// The last lines of each upstream's stderr. Those that speak of an error are kept the longest.
#[derive(Clone, Default)]
pub(super) struct ServerOutput(Arc<Mutex<BTreeMap<String, VecDeque<String>>>>);

impl ServerOutput {
    /// Takes over the log. Its other messages are about serving calls, and are dropped.
    pub(super) fn capture() -> Self {
        let output = Self::default();
        let sink = output.clone();
        logging::divert(Box::new(move |message| sink.add(message)));
        output
    }

    fn add(&self, message: &str) {
        let Some((upstream, line)) = message.strip_prefix('[').and_then(|rest| rest.split_once("] ")) else {
            return;
        };
        let is_frame = line.starts_with(' ') && line.trim_start().starts_with("at ");
        if let Some(mut upstreams) = self.0.lock().ok().filter(|_| !is_frame) {
            let lines = upstreams.entry(upstream.to_owned()).or_default();
            if lines.len() == KEPT_LINES {
                let oldest_plain = lines.iter().position(|line| !line.to_lowercase().contains("error"));
                lines.remove(oldest_plain.unwrap_or_default());
            }
            lines.push_back(line.trim().to_owned());
        }
    }

    pub(super) fn take(&self, upstream: &str) -> Vec<String> {
        self.0.lock().ok().and_then(|mut upstreams| upstreams.remove(upstream)).unwrap_or_default().into()
    }
}
