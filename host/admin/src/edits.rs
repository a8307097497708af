//! The response of the routes that edit the configuration file.

use serde::Serialize;
use utoipa::ToSchema;
use wardpost_operations::AppliedEdit;

/// A change to the configuration that is live.
#[derive(Serialize, ToSchema)]
pub(crate) struct Edited {
    /// The generation that has the change.
    generation: u64,
    /// A new agent key, shown this once.
    #[schema(required)]
    key: Option<String>,
}

impl From<AppliedEdit> for Edited {
    fn from(AppliedEdit { generation, key }: AppliedEdit) -> Self {
        Self { generation, key }
    }
}
