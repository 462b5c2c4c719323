//! The tokens, links and sessions that a running hub honours.

use std::{collections::HashMap, sync::Arc, time::Duration};

use bridge_access::{Channel, Credential, Denial, Secret, SignIn};
use bridge_core::{Principal, Quotas};
use bridge_protocol::Error;
use dashmap::DashMap;
use parking_lot::RwLock;
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{
    Config, TokenInfo,
    account::{Account, Budget},
    grant::Grant,
    store::Readers,
};

/// A token that is revoked or has expired keeps its connections for at most this long.
const REFRESH_PERIOD: Duration = Duration::from_millis(500);

/// The hash of a secret, with its kind unless it is a token. The kind keeps a link or a session
/// from being accepted as anything else.
type Key = (Option<SignIn>, String);

pub(crate) struct Keyring {
    /// Browsers share cookies between the ports of a host, so each hub has a name of its own for its cookie.
    cookie: String,
    local_token: TokenInfo,
    local: Grant,
    is_guarded: bool,
    by_hash: RwLock<HashMap<Key, Grant>>,
    /// Keeps an older reading of the table from being applied after a newer one.
    refreshing: tokio::sync::Mutex<()>,
    accounts: Accounts,
}

/// One account for each token's name, which its sessions and its later secrets share.
struct Accounts {
    by_name: DashMap<Arc<str>, Arc<Account>>,
    quotas: Quotas,
    budget: Arc<Budget>,
    readers: Readers,
}

impl Accounts {
    fn grant(&self, token: &TokenInfo) -> Grant {
        let name: Arc<str> = token.name.as_str().into();
        let open = || Account::new(name.clone(), self.quotas, self.budget.clone());
        let account = self.by_name.entry(name.clone()).or_insert_with(open).clone();
        let (owner, scope) = (token.owner.as_str().into(), token.scope.clone());
        Grant {
            principal: Principal { token: name, owner, scope },
            role: token.role,
            expires_at: token.expires_at,
            revoked: CancellationToken::new(),
            readers: self.readers.on_behalf_of(account.clone()),
            account,
        }
    }
}

impl Keyring {
    pub(crate) fn new(
        config: &Config,
        readers: Readers,
        local_secret: &Secret,
        is_guarded: bool,
        hub: Uuid,
    ) -> Self {
        let (quotas, budget) = (config.quotas, Budget::new(config.memory_budget).into());
        let accounts = Accounts { by_name: DashMap::new(), quotas, budget, readers };
        let local_token = TokenInfo::local(local_secret);
        Self {
            cookie: format!("agent_bridge_{:.12}", hub.simple().to_string()),
            local: accounts.grant(&local_token),
            local_token,
            is_guarded,
            by_hash: RwLock::default(),
            refreshing: tokio::sync::Mutex::default(),
            accounts,
        }
    }

    /// Reloads the tokens and sessions now and then, because `agent-bridge token` and other
    /// replicas change them. This never returns.
    pub(crate) async fn keep_fresh(&self) {
        loop {
            tokio::time::sleep(REFRESH_PERIOD).await;
            if self.by_hash.read().is_empty() {
                continue;
            }
            let has_expired = |grant: &&Grant| grant.expired_at().is_some();
            self.by_hash.read().values().filter(has_expired).for_each(|it| it.revoked.cancel());
            if let Err(error) = self.refresh().await {
                tracing::debug!("the tokens known so far stay valid: {error}");
            }
        }
    }

    pub(crate) async fn refresh(&self) -> Result<(), Error> {
        let _refreshing = self.refreshing.lock().await;
        let (tokens, links, sessions) = (self.accounts.readers)
            .read(|db| {
                Ok((db.tokens()?, db.sign_ins(SignIn::Link)?, db.sign_ins(SignIn::Session)?))
            })
            .await?;
        let mut by_hash = self.by_hash.write();
        let mut old = std::mem::take(&mut *by_hash);
        let mut keep = |key: Key, token: &TokenInfo| {
            let grant = old.remove(&key).unwrap_or_else(|| self.accounts.grant(token));
            by_hash.insert(key, grant);
        };
        let mut holders = HashMap::from([(&*self.local_token.hash, &self.local_token)]);
        for token in &tokens {
            holders.insert(&token.hash, token);
            keep((None, token.hash.clone()), token);
        }
        for (kind, sign_ins) in [(SignIn::Link, links), (SignIn::Session, sessions)] {
            for (hash, token) in sign_ins {
                if let Some(token) = holders.get(&*token) {
                    keep((Some(kind), hash), token);
                }
            }
        }
        old.values().for_each(|gone| gone.revoked.cancel());
        Ok(())
    }
}

impl bridge_access::Keyring for Keyring {
    type Grant = Grant;

    const SIGN_IN_ROUTE: &str = "/api/session";

    fn cookie(&self) -> &str {
        &self.cookie
    }

    fn hint(&self) -> &str {
        if self.is_guarded {
            "This hub wants a token in `Authorization: Bearer`. On its machine, \
                 `agent-bridge token create NAME` makes one, and prints the line with which to join."
        } else {
            "This hub wants a token in `Authorization: Bearer` from all but the user who runs \
                 it, and the system does not say that you are that user. That user makes one with \
                 `agent-bridge token create NAME`."
        }
    }

    async fn grant(
        &self,
        presented: Option<Credential>,
        channel: Channel,
    ) -> Result<Grant, Denial> {
        if self.is_guarded || !channel.is_own_user {
            return self.grant_for(presented.ok_or(Denial::Unknown)?).await;
        }
        // The hub's own user needs no token. One that is another person's or for some projects still means that.
        let Some(token @ Credential::Token(_)) = presented else { return Ok(self.local.clone()) };
        match self.grant_for(token).await {
            Ok(grant) if grant.principal.owner != self.local.principal.owner => Ok(grant),
            Ok(grant) if !grant.principal.scope.is_unlimited() => Ok(grant),
            Ok(_) | Err(Denial::Unknown) => Ok(self.local.clone()),
            Err(denial @ (Denial::Lapsed(_) | Denial::Unavailable(_))) => Err(denial),
        }
    }
}

impl Keyring {
    async fn grant_for(&self, credential: Credential) -> Result<Grant, Denial> {
        let key = match credential {
            Credential::Token(token) => (None, token.hash()),
            Credential::SignIn(kind, secret) => (Some(kind), secret.hash()),
        };
        if key.0.is_none() && key.1 == self.local_token.hash {
            return Ok(self.local.clone());
        }
        if !self.by_hash.read().contains_key(&key) {
            // The credential may have been created since the last refresh.
            self.refresh().await.map_err(|error| Denial::Unavailable(error.message))?;
        }
        let grant = self.by_hash.read().get(&key).cloned().ok_or(Denial::Unknown)?;
        match grant.expired_at() {
            None => Ok(grant),
            Some(end) => Err(Denial::Lapsed(format!(
                "The token {:?} expired on {}. Ask whoever runs the hub for a new one.",
                grant.principal.token,
                end.format("%F at %R UTC")
            ))),
        }
    }
}
