//! Sign-in links and browsers' sessions, stored as hashes. Like tokens, they are written directly
//! and not through the writer.

use bridge_access::SignIn;

use super::{Result, Snapshot, Store, value::values};

/// A token keeps this many links and this many sessions, because every hub holds them all in
/// memory.
const PER_TOKEN: usize = 100;

impl Snapshot<'_> {
    /// Lists the unexpired links or sessions, each as its own hash and the hash of its token.
    pub(crate) fn sign_ins(self, kind: SignIn) -> Result<Vec<(String, String)>> {
        self.0.all(
            "SELECT hash, token FROM sign_ins WHERE kind = ?1 AND expires_at > ?2",
            &values![kind.as_str(), crate::now()],
            |row| Ok((row.text(0)?.into(), row.text(1)?.into())),
        )
    }
}

impl Store {
    pub(crate) fn insert_sign_in(&self, kind: SignIn, hash: &str, token: &str) -> Result<()> {
        let now = crate::now();
        self.db.execute("DELETE FROM sign_ins WHERE expires_at <= ?1", &values![now])?;
        let surplus = format!(
            "DELETE FROM sign_ins WHERE kind = ?1 AND token = ?2 AND hash NOT IN (
                 SELECT hash FROM sign_ins WHERE kind = ?1 AND token = ?2
                 ORDER BY expires_at DESC LIMIT {})",
            PER_TOKEN - 1
        );
        self.db.execute(&surplus, &values![kind.as_str(), token])?;
        self.db.execute(
            "INSERT INTO sign_ins (hash, kind, token, expires_at) VALUES (?1, ?2, ?3, ?4)",
            &values![hash, kind.as_str(), token, now + kind.lifetime()],
        )?;
        Ok(())
    }

    /// Turns a link into a session in one statement, so that the link works only once among all
    /// replicas. Returns whether the link was still valid.
    pub(crate) fn redeem_link(&self, link: &str, session: &str) -> Result<bool> {
        let (now, from, to) = (crate::now(), SignIn::Link, SignIn::Session);
        let sql = "UPDATE sign_ins SET hash = ?1, kind = ?2, expires_at = ?3
                   WHERE hash = ?4 AND kind = ?5 AND expires_at > ?6";
        let values = values![session, to.as_str(), now + to.lifetime(), link, from.as_str(), now];
        Ok(self.db.execute(sql, &values)? > 0)
    }

    pub(crate) fn delete_sign_in(&self, hash: &str) -> Result<()> {
        self.db.execute("DELETE FROM sign_ins WHERE hash = ?1", &values![hash]).map(drop)
    }
}
