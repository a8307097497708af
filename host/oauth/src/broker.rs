//! Gives upstreams their accounts, and tells those of logins that other processes have made.

use std::any::Any;
use std::sync::{Arc, Weak};
use std::time::Duration;

use parking_lot::Mutex;
use tokio::sync::broadcast;
use tokio::time::timeout;
use wardpost_mcp::Upstream;
use wardpost_mcp::oauth::{Account, OAuthSpec, TokenSource};
use wardpost_store::{Location, Store};

use crate::account::StoredAccount;
use crate::connection::REVISION;
use crate::error::Error;
use crate::server::ProtectedServer;
use crate::shared::{LoginChange, Shared};

/// How soon clients hear of a login. A request that needs a token asks the store itself.
const POLL: Duration = Duration::from_millis(500);

/// How long the end of the process waits for a refresh. Container runtimes kill ten seconds after they ask.
const LAST_REFRESHES: Duration = Duration::from_secs(8);

/// The OAuth accounts of one process. Clones share them.
#[derive(Clone, Default)]
pub struct TokenBroker {
    shared: Arc<Shared>,
    accounts: Arc<Mutex<Vec<Weak<StoredAccount>>>>,
}

/// The accounts of one upstream.
struct Accounts {
    broker: TokenBroker,
    server: Arc<ProtectedServer>,
    upstream: String,
}

impl TokenSource for Accounts {
    fn account(&self, agent: &str) -> Arc<dyn Account> {
        let account = Arc::new(StoredAccount::new(
            self.broker.shared.clone(),
            self.server.clone(),
            &self.upstream,
            agent,
        ));
        self.broker.accounts.lock().push(Arc::downgrade(&account));
        account
    }
}

/// The OAuth settings of `upstream`, if it may be sent tokens.
pub fn protected_server(upstream: &Upstream) -> Option<Arc<ProtectedServer>> {
    let source: &dyn Any = upstream.spec().oauth.as_ref()?.source.as_ref();
    Some(source.downcast_ref::<Accounts>()?.server.clone())
}

impl TokenBroker {
    /// Gives it a gateway's store.
    pub fn use_store(&self, store: Store) {
        let _ = self.shared.store.set(store);
    }

    /// Says where the store is, for it to open if it has been given none when an upstream asks for a token.
    pub fn locate_store(&self, location: Location) {
        let _ = self.shared.location.set(location);
    }

    /// What gets the tokens for `server`, whose name in policy is `upstream`.
    pub fn spec(&self, upstream: &str, server: ProtectedServer) -> OAuthSpec {
        OAuthSpec {
            fingerprint: server.fingerprint(),
            is_personal: server.settings.per_person,
            source: Arc::new(Accounts {
                broker: self.clone(),
                server: server.into(),
                upstream: upstream.into(),
            }),
        }
    }

    /// Subscribes to the logins and logouts of the accounts that are in use.
    pub fn changes(&self) -> broadcast::Receiver<LoginChange> {
        self.shared.changes.subscribe()
    }

    /// Follows the logins in `store` for ever. While no HTTP upstream is in use, it asks the store nothing.
    pub async fn follow(&self, store: &Store) {
        let (mut seen, mut changes) = (None, store.changes());
        loop {
            changes.wait(POLL).await;
            if !self.accounts_in_use().is_empty()
                && let Ok(revision) = store.secret(REVISION).await.map(|secret| secret.map(|it| it.version))
                && revision != seen
                && self.catch_up().await
            {
                seen = revision;
            }
        }
    }

    /// Has each account read the store now. False if that is down.
    pub async fn catch_up(&self) -> bool {
        for account in self.accounts_in_use() {
            if let Err(Error::Store(wardpost_store::Error::Unavailable(_))) = account.load().await {
                return false;
            }
        }
        true
    }

    fn accounts_in_use(&self) -> Vec<Arc<StoredAccount>> {
        let mut accounts = self.accounts.lock();
        accounts.retain(|account| account.strong_count() > 0);
        accounts.iter().filter_map(Weak::upgrade).filter(|account| account.is_loaded()).collect()
    }

    /// Waits until the refreshes under way are in the store, since the process is about to end.
    pub async fn flush(&self) {
        let _ = timeout(LAST_REFRESHES, self.shared.refreshing.write()).await;
    }
}
