//! Making and ending tokens, sign-in links and sessions. It needs only the store, whether or not
//! a hub runs on it.

use anyhow::ensure;
use bridge_access::{Role, Secret, SignIn};
use bridge_core::fold;
use bridge_protocol::{Error, Name};

use crate::{
    Storage,
    address::Address,
    keyring::LOCAL,
    store::{Store, TokenInfo},
};

pub(crate) const TOKEN_PREFIX: &str = "abt_";
const OPERATOR: &str = "operator";
/// Set by the first guarded start.
const HUB_URL: &str = "hub_url";

/// Its calls block, and must not be made on an async runtime's thread.
pub struct Tokens(Store);

impl Tokens {
    pub fn open(storage: &Storage) -> anyhow::Result<Self> {
        Store::open(storage).map(Self)
    }

    pub fn list(&self) -> anyhow::Result<Vec<TokenInfo>> {
        Ok(self.0.tokens()?)
    }

    /// Whether a hub that wants tokens has ever started on this store.
    pub fn has_guarded_a_hub(&self) -> anyhow::Result<bool> {
        Ok(self.0.fact(HUB_URL)?.is_some())
    }

    /// The command that lets another machine in, at the address of the hub's last start.
    pub fn join_line(&self, token: &Secret) -> anyhow::Result<String> {
        let Address { url, pin, .. } = Address::load(&self.0)?;
        let pin = pin.map(|pin| format!(" --pin {pin}")).unwrap_or_default();
        Ok(format!("agent-bridge join {}{pin} --token {}", shlex::try_quote(&url)?, token.reveal()))
    }

    /// Notes a guarded start. The first ever returns a sign-in link, so that a person can get in;
    /// a later one must not bring back a token that was revoked.
    pub fn note_guarded_start(&self) -> anyhow::Result<Option<Vec<String>>> {
        let is_first = self.0.add_fact(HUB_URL, &Address::load(&self.0)?.url)?;
        is_first.then(|| self.link(None)).transpose()
    }

    /// A new sign-in link, at each of the hub's addresses. Without a name it is for the token
    /// `operator`, which is made if need be, and whose secret nobody sees.
    pub fn link(&self, name: Option<&Name>) -> anyhow::Result<Vec<String>> {
        let operator: Name = OPERATOR.parse()?;
        if name.is_none() {
            self.insert(&operator, Role::Operator)?;
        }
        let name = name.unwrap_or(&operator);
        let token = self.list()?.into_iter().find(|token| fold(&token.name) == fold(name));
        let code = self.sign_in(SignIn::Link, &token.ok_or_else(|| unknown(name))?.hash)?;
        let Address { url, local_url, .. } = Address::load(&self.0)?;
        let urls = [url].into_iter().chain(local_url);
        Ok(urls.map(|url| format!("{url}/#token={}", code.reveal())).collect())
    }

    /// A new link's code or a new session, which stands for the token with this hash.
    pub(crate) fn sign_in(&self, kind: SignIn, token_hash: &str) -> anyhow::Result<Secret> {
        let secret = kind.generate();
        self.0.insert_sign_in(kind, &secret.hash(), token_hash)?;
        Ok(secret)
    }

    /// Trades a link's code for a session, unless the link is used or has expired.
    pub(crate) fn redeem(&self, code: &Secret) -> anyhow::Result<Option<Secret>> {
        let session = SignIn::Session.generate();
        Ok(self.0.redeem_link(&code.hash(), &session.hash())?.then_some(session))
    }

    pub(crate) fn sign_out(&self, session: &Secret) -> anyhow::Result<()> {
        Ok(self.0.delete_sign_in(&session.hash())?)
    }

    /// The secret is not stored, so this is the only sight of it.
    pub fn create(&self, name: &Name, role: Role) -> anyhow::Result<Secret> {
        ensure!(
            !name.eq_ignore_ascii_case(LOCAL),
            Error::conflict(format!(
                "The name {LOCAL:?} stands for the hub's own machine; choose another."
            ))
        );
        let taken = || {
            Error::conflict(format!(
                "A token named \"{name}\" already exists. Rotating it replaces its secret."
            ))
        };
        Ok(self.insert(name, role)?.ok_or_else(taken)?)
    }

    /// `None` if the name is taken.
    fn insert(&self, name: &Name, role: Role) -> anyhow::Result<Option<Secret>> {
        let secret = Secret::generate(TOKEN_PREFIX);
        let token = TokenInfo {
            name: name.to_string(),
            role,
            created_at: crate::now(),
            hash: secret.hash(),
        };
        Ok(self.0.insert_token(&token)?.then_some(secret))
    }

    /// The name stays, and with it the agents.
    pub fn rotate(&self, name: &Name) -> anyhow::Result<Secret> {
        let secret = Secret::generate(TOKEN_PREFIX);
        ensure!(self.0.replace_token(name, &secret.hash())?, unknown(name));
        Ok(secret)
    }

    pub fn revoke(&self, name: &Name) -> anyhow::Result<()> {
        ensure!(self.0.delete_token(name)?, unknown(name));
        Ok(())
    }
}

fn unknown(name: &Name) -> Error {
    Error::invalid_params(format!("There is no token named \"{name}\"."))
}
