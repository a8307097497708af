//! The state that the admin's routes share.

use std::sync::Arc;

use wardpost_control::Gateway;
use wardpost_operations::ConfigEditor;
use wardpost_store::Store;

use crate::activity::Activity;

/// The gateway, its statistics, and the means to change it.
pub(crate) struct AdminState {
    pub(crate) gateway: Gateway,
    pub(crate) activity: Activity,
    pub(crate) editor: ConfigEditor,
}

/// The extractor of [`AdminState`].
pub(crate) type State = axum::extract::State<Arc<AdminState>>;

impl AdminState {
    pub(crate) async fn start(gateway: Gateway) -> Result<Self, wardpost_store::Error> {
        let activity = Activity::start(gateway.store()).await?;
        Ok(Self { editor: ConfigEditor::new(gateway.clone()), gateway, activity })
    }

    pub(crate) fn store(&self) -> &Store {
        self.gateway.store()
    }
}
