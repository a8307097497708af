//! The state that the admin's routes share.

use std::sync::Arc;

use wardpost_control::Gateway;
use wardpost_operations::{ConfigEditor, Operator};
use wardpost_store::Store;

use crate::activity::Activity;

/// The name under which the audit log records what is done here. The key is shared, so nothing more is known.
const OPERATOR_NAME: &str = "admin key";

/// The gateway, its statistics, and the means to change it.
pub(crate) struct AdminState {
    pub(crate) gateway: Gateway,
    pub(crate) activity: Activity,
    pub(crate) operator: Operator,
    pub(crate) editor: ConfigEditor,
}

/// The extractor of [`AdminState`].
pub(crate) type State = axum::extract::State<Arc<AdminState>>;

impl AdminState {
    pub(crate) async fn start(gateway: Gateway) -> Result<Self, wardpost_store::Error> {
        let activity = Activity::start(gateway.store()).await?;
        let operator = Operator::new(gateway.store().clone(), OPERATOR_NAME);
        Ok(Self { editor: ConfigEditor::new(gateway.clone()), gateway, activity, operator })
    }

    pub(crate) fn store(&self) -> &Store {
        self.gateway.store()
    }
}
