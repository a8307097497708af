//! What all the clients of one MCP frontend share.

use std::sync::{Arc, OnceLock};

use wardpost_control::Gateway;
use wardpost_engine::{Engine, Refusal};

use crate::error::ProxyError;
use crate::local_login::LocalLogin;
use crate::outage::Outage;
use crate::task_owners::TaskOwners;

/// One way in for MCP clients: `wrap`, the HTTP endpoint, or an agent inside the process.
pub(crate) struct Frontend {
    pub(crate) gateway: Gateway,
    pub(crate) task_owners: TaskOwners,
    pub(crate) outage: Arc<Outage>,
    /// Set under `wrap`, whose user is at this machine.
    pub(crate) login: OnceLock<Box<dyn LocalLogin>>,
}

impl Frontend {
    pub(crate) fn new(gateway: Gateway) -> Arc<Self> {
        Arc::new(Self {
            gateway,
            task_owners: TaskOwners::default(),
            outage: Arc::default(),
            login: OnceLock::new(),
        })
    }

    pub(crate) fn engine(&self) -> &Engine {
        self.gateway.engine()
    }

    /// `refusal` as an error. If the store caused it, the clients that listen will hear when the store is back.
    pub(crate) fn note_refusal(&self, refusal: Refusal) -> ProxyError {
        if refusal.is_outage() {
            self.outage.begin(self.gateway.store());
        }
        refusal.into()
    }
}
