//! The tokens, and who has changed them. These tables are written directly and not through the writer, because
//! `agent-bridge token` changes them from outside the hub's process.

use std::collections::{HashMap, HashSet};

use bridge_access::Secret;
use bridge_core::{Scope, fold};
use bridge_protocol::{HUB_OWNER, Role, Time, limits};
use serde::Serialize;
use utoipa::ToSchema;
use uuid::Uuid;

use super::{
    Result, Snapshot, Store,
    tables::Table,
    value::{Row, json, values},
};

/// The token name under which the hub's own user acts, on an open hub and with the local
/// credentials alike. Because the name is the same, a machine keeps its agents when its hub becomes
/// guarded.
pub(crate) const LOCAL: &str = "local";

#[derive(Clone, Debug)]
pub struct TokenInfo {
    pub name: String,
    pub role: Role,
    /// In folded form.
    pub owner: String,
    pub scope: Scope,
    pub created_at: Time,
    pub expires_at: Option<Time>,
    pub(crate) hash: String,
}

#[derive(Clone, Copy, PartialEq, Eq, strum::IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub(crate) enum TokenAction {
    Created,
    Rotated,
    Revoked,
}

#[derive(Serialize, ToSchema)]
pub struct TokenChange {
    #[schema(value_type = String, format = DateTime)]
    pub at: Time,
    /// `created`, `rotated` or `revoked`.
    pub action: String,
    /// The name of the token that was changed.
    pub name: String,
    pub role: String,
    pub owner: String,
    /// The name of the token that changed it. The hub's own machine is `local`.
    pub by: String,
}

/// Every name that a token or an owner has had on this hub.
pub(crate) struct TokenNames {
    /// By the folded name of their token.
    owner_by_token: HashMap<String, String>,
    owners: HashSet<String>,
}

impl TokenInfo {
    /// The token that is in no table: the one that a hub leaves for its own user.
    pub(crate) fn local(secret: &Secret) -> Self {
        Self {
            name: LOCAL.into(),
            role: Role::Operator,
            owner: HUB_OWNER.into(),
            scope: Scope::default(),
            created_at: crate::now(),
            expires_at: None,
            hash: secret.hash(),
        }
    }
}

impl TokenNames {
    pub(crate) fn owner_of(&self, token: &str) -> Option<&str> {
        self.owner_by_token.get(&fold(token)).map(String::as_str)
    }

    pub(crate) fn is_owner(&self, name: &str) -> bool {
        self.owners.contains(&fold(name))
    }

    /// A name that is both a token's and a person's means the person.
    pub(crate) fn is_token_of(&self, name: &str, owner: &str) -> bool {
        !self.is_owner(name) && self.owner_of(name) == Some(owner)
    }
}

impl Snapshot<'_> {
    pub(crate) fn tokens(self) -> Result<Vec<TokenInfo>> {
        let sql = "SELECT name, role, owner, created_at, expires_at, hash, projects
                   FROM tokens ORDER BY folded_name";
        self.0.all(sql, &[], |row| {
            Ok(TokenInfo {
                name: row.text(0)?.into(),
                role: row.word(1)?,
                owner: row.text(2)?.into(),
                created_at: row.time(3)?,
                expires_at: if row.is_null(4) { None } else { Some(row.time(4)?) },
                hash: row.text(5)?.into(),
                scope: row.record()?,
            })
        })
    }

    pub(crate) fn token_changes(self) -> Result<Vec<TokenChange>> {
        let sql = "SELECT at, action, name, role, owner, actor FROM token_changes
                   ORDER BY id DESC LIMIT ?1";
        self.0.all(sql, &values![limits::PAGE], |row| {
            let text = |column| row.text(column).map(String::from);
            let (action, name, role, owner, by) =
                (text(1)?, text(2)?, text(3)?, text(4)?, text(5)?);
            Ok(TokenChange { at: row.time(0)?, action, name, role, owner, by })
        })
    }

    /// A token that was revoked under format 1 is known only by its agents.
    pub(crate) fn token_names(self) -> Result<TokenNames> {
        let sql = "SELECT name, owner FROM tokens UNION SELECT name, owner FROM token_changes
                   UNION SELECT owner, owned_by FROM agents";
        let pairs = self.0.all(sql, &[], |row| Ok((fold(row.text(0)?), row.text(1)?.into())))?;
        let owner_by_token: HashMap<_, String> =
            pairs.into_iter().chain([(LOCAL.into(), HUB_OWNER.into())]).collect();
        Ok(TokenNames { owners: owner_by_token.values().cloned().collect(), owner_by_token })
    }
}

impl Store {
    pub(crate) fn tokens(&self) -> Result<Vec<TokenInfo>> {
        self.latest().tokens()
    }

    /// Changes a token and records who did, in one transaction. `decide` runs under the write lock, and returns
    /// the token as it is to be, or as it was before it is revoked.
    pub(crate) fn change_token(
        &self,
        action: TokenAction,
        actor: &str,
        decide: impl FnOnce() -> anyhow::Result<TokenInfo>,
    ) -> anyhow::Result<()> {
        let change = || {
            let (_, now) = self.db.begin_write()?;
            let TokenInfo { name, role, owner, scope, created_at, expires_at, hash } = decide()?;
            let (key, role) = (fold(&name), role.as_str());
            let word: &str = action.into();
            let entry = values![Uuid::now_v7(), now, word, &*name, role, &*owner, actor];
            self.db.put(Table::TokenChanges, vec![Row(entry.into())])?;
            if action == TokenAction::Revoked {
                self.db.delete(Table::Tokens, vec![Row(values![key].into())])?;
            } else {
                let row =
                    values![key, name, role, hash, created_at, owner, json(&scope), expires_at];
                self.db.put(Table::Tokens, vec![Row(row.into())])?;
            }
            Ok(self.db.commit()?)
        };
        change().inspect_err(|_| self.db.roll_back())
    }
}
