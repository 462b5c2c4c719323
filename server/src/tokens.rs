//! Creates and ends tokens, sign-in links and sessions. This needs only the store, whether or not a
//! hub is running.

use std::time::Duration;

use anyhow::ensure;
use bridge_access::{Secret, SignIn};
use bridge_core::{Scope, fold};
use bridge_protocol::{Error, HUB_OWNER, Name, Role, Time};

use crate::{
    Storage, TokenChange, TokenInfo,
    address::Address,
    grant::Grant,
    store::{LOCAL, Store, TokenAction},
};

pub(crate) const TOKEN_PREFIX: &str = "abt_";
const OPERATOR: &str = "operator";
/// The name of the fact that the first guarded start sets.
const HUB_URL: &str = "hub_url";
/// How many projects a token may be limited to.
const PROJECTS: usize = 100;

/// These calls block, so they must not be made on an async runtime's thread.
pub struct Tokens {
    store: Store,
    /// The name of the token on whose behalf changes are made, and its owner.
    actor: String,
    owner: String,
    /// When that token expires. It makes and rotates none that outlasts it.
    horizon: Option<Time>,
}

/// What a new token is for.
pub struct Terms {
    pub role: Role,
    /// By default, whoever makes the token.
    pub owner: Option<Name>,
    /// Empty means all.
    pub projects: Vec<Name>,
    pub lifetime: Option<Duration>,
}

impl Tokens {
    /// Opens the tokens for the hub's own user.
    pub fn open(storage: &Storage) -> anyhow::Result<Self> {
        let store = Store::open(storage)?;
        Ok(Self { store, actor: LOCAL.into(), owner: HUB_OWNER.into(), horizon: None })
    }

    pub(crate) fn on_behalf_of(self, Grant { principal, expires_at, .. }: &Grant) -> Self {
        let (actor, owner) = (principal.token.to_string(), principal.owner.to_string());
        Self { actor, owner, horizon: *expires_at, ..self }
    }

    /// The newest changes to tokens, newest first.
    pub fn history(&self) -> anyhow::Result<Vec<TokenChange>> {
        Ok(self.store.latest().token_changes()?)
    }

    pub fn find(&self, name: &Name) -> anyhow::Result<TokenInfo> {
        let token = self.list()?.into_iter().find(|token| fold(&token.name) == fold(name));
        let unknown = || Error::invalid_params(format!("There is no token named \"{name}\"."));
        Ok(token.ok_or_else(unknown)?)
    }

    pub fn list(&self) -> anyhow::Result<Vec<TokenInfo>> {
        Ok(self.store.tokens()?)
    }

    /// Whether a hub that wants tokens has ever started on this store.
    pub fn has_guarded_a_hub(&self) -> anyhow::Result<bool> {
        Ok(self.store.fact(HUB_URL)?.is_some())
    }

    /// The command that lets another machine in, at the address of the hub's last start. A viewer has
    /// none, since its agents could not register.
    pub fn join_line(&self, token: &Secret) -> anyhow::Result<Option<String>> {
        if self.list()?.iter().any(|it| it.hash == token.hash() && it.role == Role::Viewer) {
            return Ok(None);
        }
        let Address { url, pin, .. } = Address::load(&self.store)?;
        let pin = pin.map(|pin| format!(" --pin {pin}")).unwrap_or_default();
        let url = shlex::try_quote(&url)?;
        Ok(Some(format!("agent-bridge join {url}{pin} --token {}", token.reveal())))
    }

    /// Records a guarded start. The very first returns a sign-in link, so that a person can get in.
    /// Later starts return none, because they must not bring back a token that was revoked.
    pub fn note_guarded_start(&self) -> anyhow::Result<Option<Vec<String>>> {
        let is_first_start = self.store.add_fact(HUB_URL, &Address::load(&self.store)?.url)?;
        is_first_start.then(|| self.link(None)).transpose()
    }

    /// Makes a sign-in link, and returns it for each of the hub's addresses. Without a name the
    /// link is for the token `operator`, which is made if need be, and whose secret nobody sees.
    pub fn link(&self, name: Option<&Name>) -> anyhow::Result<Vec<String>> {
        let operator: Name = OPERATOR.parse()?;
        if name.is_none() && self.find(&operator).is_err() {
            let terms =
                Terms { role: Role::Operator, owner: None, projects: Vec::new(), lifetime: None };
            // Another replica may have made it just now.
            self.create(&operator, terms).map(drop).or_else(|_| self.find(&operator).map(drop))?;
        }
        let token = self.find(name.unwrap_or(&operator))?;
        require_unexpired(&token)?;
        let code = self.sign_in(SignIn::Link, &token.hash)?;
        let Address { url, local_url, .. } = Address::load(&self.store)?;
        let urls = [url].into_iter().chain(local_url);
        Ok(urls.map(|url| format!("{url}/#token={}", code.reveal())).collect())
    }

    /// Makes a link's code or a session, which stands for the token with this hash.
    pub(crate) fn sign_in(&self, kind: SignIn, token_hash: &str) -> anyhow::Result<Secret> {
        let secret = kind.generate();
        self.store.insert_sign_in(kind, &secret.hash(), token_hash)?;
        Ok(secret)
    }

    /// Trades a link's code for a session, unless the link is used or has expired.
    pub(crate) fn redeem(&self, code: &Secret) -> anyhow::Result<Option<Secret>> {
        let session = SignIn::Session.generate();
        Ok(self.store.redeem_link(&code.hash(), &session.hash())?.then_some(session))
    }

    pub(crate) fn sign_out(&self, session: &Secret) -> anyhow::Result<()> {
        Ok(self.store.delete_sign_in(&session.hash())?)
    }

    /// Only a hash of the secret is stored, so the secret cannot be shown again.
    pub fn create(&self, name: &Name, terms: Terms) -> anyhow::Result<Secret> {
        let Terms { role, owner, projects, lifetime } = terms;
        ensure!(
            projects.len() <= PROJECTS,
            Error::limit(format!("A token is limited to at most {PROJECTS} projects."))
        );
        ensure!(
            lifetime != Some(Duration::ZERO),
            Error::invalid_params("A token must last longer than 0 s. For no end, leave that out.")
        );
        let (secret, now) = (Secret::generate(TOKEN_PREFIX), crate::now());
        let token = TokenInfo {
            name: name.to_string(),
            role,
            owner: owner.map_or(self.owner.clone(), |owner| fold(&owner)),
            scope: Scope::of(projects.iter().map(|project| &**project)),
            created_at: now,
            expires_at: lifetime.map(|it| now + it).into_iter().chain(self.horizon).min(),
            hash: secret.hash(),
        };
        self.change(TokenAction::Created, || self.require_free(&token).map(|()| token))?;
        Ok(secret)
    }

    /// Replaces a token's secret. The token keeps its name, and so its agents.
    pub fn rotate(&self, name: &Name) -> anyhow::Result<Secret> {
        let secret = Secret::generate(TOKEN_PREFIX);
        self.change(TokenAction::Rotated, || {
            let token = self.find(name)?;
            require_unexpired(&token)?;
            ensure!(
                self.horizon.is_none_or(|own| token.expires_at.is_some_and(|its| its <= own)),
                Error::forbidden(format!(
                    "\"{name}\" outlasts your token, so you cannot rotate it."
                ))
            );
            Ok(TokenInfo { hash: secret.hash(), ..token })
        })?;
        Ok(secret)
    }

    pub fn revoke(&self, name: &Name) -> anyhow::Result<()> {
        self.change(TokenAction::Revoked, || self.find(name))
    }

    fn change(
        &self,
        action: TokenAction,
        decide: impl FnOnce() -> anyhow::Result<TokenInfo>,
    ) -> anyhow::Result<()> {
        self.store.change_token(action, &self.actor, decide)
    }

    /// Agents, files and `allow_from` all go by a token's name, so a name must stand for one person only.
    fn require_free(&self, TokenInfo { name, owner, .. }: &TokenInfo) -> anyhow::Result<()> {
        let (known, folded) = (self.store.latest().token_names()?, fold(name));
        let complaint = if folded == LOCAL || owner == LOCAL {
            format!("The name {LOCAL:?} stands for the hub's own machine; choose another.")
        } else if owner.contains(',') {
            "An owner's name cannot hold a comma, which separates names in --allow-from.".into()
        } else if self.list()?.iter().any(|token| fold(&token.name) == folded) {
            format!("A token named \"{name}\" already exists. Rotating it replaces its secret.")
        } else if let Some(earlier) = known.owner_of(name).filter(|earlier| earlier != owner) {
            format!(
                "A token named \"{name}\" has belonged to {earlier}, whose agents and tasks would \
                 come with that name; choose another."
            )
        } else if folded != *owner && known.is_owner(name) {
            format!("\"{name}\" is the name of another owner; choose another for this token.")
        } else {
            return Ok(());
        };
        Err(Error::conflict(complaint).into())
    }
}

fn require_unexpired(token: &TokenInfo) -> Result<(), Error> {
    if token.expires_at.is_none_or(|end| end > crate::now()) {
        return Ok(());
    }
    Err(Error::conflict(format!(
        "The token \"{}\" has expired. Revoke it, and create it again: its agents stay its own.",
        token.name
    )))
}
