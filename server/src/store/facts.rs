//! Named texts that all replicas share, such as the webhook's secret. The writer never writes them.

use super::{Result, Store, value::values};

/// Those that return a `bool` say whether there was anything to change.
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

    /// Leaves a fact that has a value as it is.
    pub(crate) fn add_fact(&self, name: &str, value: &str) -> Result<bool> {
        Ok(self.db.execute(
            "INSERT INTO facts (name, value) VALUES (?1, ?2) ON CONFLICT DO NOTHING",
            &values![name, value],
        )? > 0)
    }
}
