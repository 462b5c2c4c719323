//! A fact is a named text that all replicas share, such as the webhook's secret. Facts are written
//! directly, and not through the writer.

use super::{Result, Store, value::values};

/// Each method that returns a `bool` says whether it changed anything.
impl Store {
    pub(crate) fn fact(&self, name: &str) -> Result<Option<String>> {
        self.db.one("SELECT value FROM facts WHERE name = ?1", &values![name], |row| {
            row.text(0).map(Into::into)
        })
    }

    pub(crate) fn set_fact(&self, name: &str, value: &str) -> Result<bool> {
        let sql = "INSERT INTO facts (name, value) VALUES (?1, ?2)
                   ON CONFLICT (name) DO UPDATE SET value = ?2 WHERE facts.value <> ?2";
        Ok(self.db.execute(sql, &values![name, value])? > 0)
    }

    /// Returns the value that the first caller proposed.
    pub(crate) fn settle_fact(&self, name: &str, proposal: &str) -> Result<String> {
        self.add_fact(name, proposal)?;
        Ok(self.fact(name)?.unwrap_or_else(|| proposal.into()))
    }

    /// Sets a fact unless it already has a value.
    pub(crate) fn add_fact(&self, name: &str, value: &str) -> Result<bool> {
        Ok(self.db.execute(
            "INSERT INTO facts (name, value) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
            &values![name, value],
        )? > 0)
    }
}
