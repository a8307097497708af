//! What the checks of a configuration look at.

use wardpost_policy::Policy;

use crate::upstreams::Upstreams;

/// Looks for what a loaded policy probably does not mean.
pub(crate) struct Linter<'a> {
    pub(crate) policy: &'a Policy,
    /// The upstreams that this process reaches.
    pub(crate) upstreams: &'a Upstreams,
}
