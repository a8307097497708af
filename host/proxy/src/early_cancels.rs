//! Cancellations that have overtaken their request. A large request waits to be parsed, and its id is unknown until then.

use std::collections::VecDeque;
use std::hash::{BuildHasher, BuildHasherDefault, DefaultHasher};
use std::time::Instant;

use wardpost_mcp::id_key;

/// As many requests as an agent may have in flight by default.
const MAX_CANCELS: usize = 512;

/// The ids that one client has cancelled while no request had them, oldest first.
#[derive(Default)]
pub(crate) struct EarlyCancels(VecDeque<(u64, Instant)>);

impl EarlyCancels {
    /// Notes that `id` was cancelled at `time`.
    pub(crate) fn add(&mut self, id: &str, time: Instant) {
        if self.0.len() == MAX_CANCELS {
            self.0.pop_front();
        }
        self.0.push_back((hash(id), time));
    }

    /// Whether `id` was cancelled since its request `arrived`. An earlier cancellation was of another request.
    pub(crate) fn has(&self, id: &str, arrived: Instant) -> bool {
        self.0.iter().rev().take_while(|(_, time)| *time >= arrived).any(|(known, _)| *known == hash(id))
    }
}

/// An id may have a kilobyte, and an agent a thousand sessions. A collision could only cancel the client's own request.
fn hash(id: &str) -> u64 {
    BuildHasherDefault::<DefaultHasher>::new().hash_one(id_key(id))
}

#[cfg(test)]
mod tests {
    use std::time::Duration;

    use super::*;

    #[test]
    fn a_cancellation_counts_only_for_a_request_that_had_arrived() {
        let [before, cancelled, after] =
            [0, 1, 2].map(|seconds| Instant::now() + Duration::from_secs(seconds));
        let mut cancels = EarlyCancels::default();
        cancels.add(r#""\u0061""#, cancelled);
        assert!(cancels.has(r#""a""#, before));
        assert!(!cancels.has(r#""b""#, before));
        assert!(!cancels.has(r#""a""#, after));
    }
}
