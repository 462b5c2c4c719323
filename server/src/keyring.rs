//! The tokens, links and sessions that a running hub honours.

use std::{collections::HashMap, time::Duration};

use bridge_access::{Channel, Credential, Grant, Role, Secret, SignIn};
use bridge_protocol::Error;
use parking_lot::RwLock;
use tokio_util::sync::CancellationToken;

use crate::store::Readers;

/// The owner of whatever the hub's own user does, on an open hub or with the local credentials.
/// Being the same in both is what keeps a machine's agents when its hub becomes guarded.
pub(crate) const LOCAL: &str = "local";
pub(crate) const COOKIE: &str = "agent_bridge_token";
/// A revoked token works for at most this long.
const REFRESH: Duration = Duration::from_millis(500);

/// A hash, with the kind of its secret unless that is a token. No kind passes for another.
type Key = (Option<SignIn>, String);

pub(crate) struct Keyring {
    local: Grant,
    local_hash: String,
    is_guarded: bool,
    by_hash: RwLock<HashMap<Key, Grant>>,
    /// Keeps an older reading of the table from being applied after a newer one.
    refreshing: tokio::sync::Mutex<()>,
    readers: Readers,
}

impl Keyring {
    pub(crate) fn new(readers: Readers, local_token: &Secret, is_guarded: bool) -> Self {
        Self {
            local: Grant { name: LOCAL.into(), role: Role::Operator, revoked: Default::default() },
            local_hash: local_token.hash(),
            is_guarded,
            by_hash: RwLock::default(),
            refreshing: tokio::sync::Mutex::default(),
            readers,
        }
    }

    /// Follows the tables, which `agent-bridge token` and other replicas change.
    pub(crate) async fn follow(&self) {
        loop {
            tokio::time::sleep(REFRESH).await;
            if !self.by_hash.read().is_empty() {
                // A failure is logged, and the tokens known so far stay good.
                self.refresh().await.ok();
            }
        }
    }

    pub(crate) async fn refresh(&self) -> Result<(), Error> {
        let _turn = self.refreshing.lock().await;
        let (tokens, links, sessions) = (self.readers)
            .read(|db| {
                Ok((db.tokens()?, db.sign_ins(SignIn::Link)?, db.sign_ins(SignIn::Session)?))
            })
            .await?;
        let mut by_hash = self.by_hash.write();
        let mut old = std::mem::take(&mut *by_hash);
        let mut keep = |key: Key, name: &str, role| {
            let new = || Grant { name: name.into(), role, revoked: CancellationToken::new() };
            let grant = old.remove(&key).unwrap_or_else(new);
            by_hash.insert(key, grant);
        };
        let mut holders = HashMap::from([(&*self.local_hash, (LOCAL, Role::Operator))]);
        for token in &tokens {
            holders.insert(&token.hash, (&token.name, token.role));
            keep((None, token.hash.clone()), &token.name, token.role);
        }
        for (kind, sign_ins) in [(SignIn::Link, links), (SignIn::Session, sessions)] {
            for (hash, token) in sign_ins {
                if let Some(&(name, role)) = holders.get(&*token) {
                    keep((Some(kind), hash), name, role);
                }
            }
        }
        old.values().for_each(|gone| gone.revoked.cancel());
        Ok(())
    }
}

impl bridge_access::Keyring for Keyring {
    const SIGN_IN_ROUTE: &str = "/api/session";

    fn cookie(&self) -> &str {
        COOKIE
    }

    fn hint(&self) -> &str {
        match self.is_guarded {
            true => {
                "This hub wants a token in `Authorization: Bearer`. On its machine, \
                 `agent-bridge token create NAME` makes one, and prints the line with which to join."
            }
            false => {
                "This hub wants a token in `Authorization: Bearer` from all but the user who runs \
                 it, and the system does not say that you are that user. That user makes one with \
                 `agent-bridge token create NAME`."
            }
        }
    }

    async fn grant(
        &self,
        presented: Option<Credential>,
        channel: Channel,
    ) -> Result<Option<Grant>, String> {
        if !self.is_guarded && channel.is_own_user {
            return Ok(Some(self.local.clone()));
        }
        let key = match presented {
            Some(Credential::Token(token)) => (None, token.hash()),
            Some(Credential::SignIn(kind, secret)) => (Some(kind), secret.hash()),
            None => return Ok(None),
        };
        if key.0.is_none() && key.1 == self.local_hash {
            return Ok(Some(self.local.clone()));
        }
        if !self.by_hash.read().contains_key(&key) {
            // It may have been created a moment ago.
            self.refresh().await.map_err(|error| error.message)?;
        }
        Ok(self.by_hash.read().get(&key).cloned())
    }
}
