//! The tokens. Unlike most tables, this one is also written from outside the hub's process, and
//! never by the writer.

use bridge_access::Role;
use bridge_core::fold;
use bridge_protocol::Time;

use super::{Result, Snapshot, Store, value::values};

#[derive(Clone, Debug)]
pub struct TokenInfo {
    pub name: String,
    pub role: Role,
    pub created_at: Time,
    pub(crate) hash: String,
}

impl Snapshot<'_> {
    pub(crate) fn tokens(self) -> Result<Vec<TokenInfo>> {
        self.0.all(
            "SELECT name, role, created_at, hash FROM tokens ORDER BY folded_name",
            &[],
            |row| {
                let (name, hash) = (row.text(0)?.into(), row.text(3)?.into());
                Ok(TokenInfo { name, role: row.word(1)?, created_at: row.time(2)?, hash })
            },
        )
    }
}

/// Those that return a `bool` say whether there was anything to change.
impl Store {
    pub(crate) fn tokens(&self) -> Result<Vec<TokenInfo>> {
        self.latest().tokens()
    }

    pub(crate) fn insert_token(&self, token: &TokenInfo) -> Result<bool> {
        let TokenInfo { name, role, created_at, hash } = token;
        let sql = "INSERT INTO tokens (folded_name, name, role, hash, created_at)
                   VALUES (?1, ?2, ?3, ?4, ?5) ON CONFLICT DO NOTHING";
        Ok(self
            .db
            .execute(sql, &values![fold(name), &**name, role.as_str(), &**hash, *created_at])?
            > 0)
    }

    pub(crate) fn replace_token(&self, name: &str, hash: &str) -> Result<bool> {
        Ok(self.db.execute(
            "UPDATE tokens SET hash = ?1 WHERE folded_name = ?2",
            &values![hash, fold(name)],
        )? > 0)
    }

    pub(crate) fn delete_token(&self, name: &str) -> Result<bool> {
        Ok(self.db.execute("DELETE FROM tokens WHERE folded_name = ?1", &values![fold(name)])? > 0)
    }
}
