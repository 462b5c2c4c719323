//! How much of the store each token has filled. A row of a charged table has, right after its key, the token that
//! wrote it and its cost in bytes. The head has each token's sum, which a deletion lowers again.

use bridge_core::FileRecord;

use super::{
    Batch, Result, Snapshot,
    engine::Engine,
    tables::Table,
    value::{Row, Value, values},
};

impl Batch<'_> {
    /// Adds a row, which is given without its token and its cost. It costs its own size, and `more` for what it
    /// stands for elsewhere.
    pub(super) fn put_charged(
        &self,
        table: Table,
        token: Option<&str>,
        more: u64,
        row: impl Into<Vec<Value>>,
    ) {
        let mut row = Row(row.into());
        let (cost, at) = (row.size() as i64 + more as i64, table.shape().key.len());
        self.charge(token, cost);
        row.0.splice(at..at, values![token, cost]);
        self.put(table, row.0);
    }

    /// The same for a row that may be there already, which then stays with the token that first wrote it.
    pub(super) fn replace_charged(
        &self,
        table: Table,
        token: Option<&str>,
        more: u64,
        row: impl Into<Vec<Value>>,
    ) -> Result<()> {
        let (row, at) = (row.into(), table.shape().key.len());
        let old = self.get(table, &row[..at], |old| self.refund(&old, at))?;
        self.put_charged(table, old.as_ref().map_or(token, Option::as_deref), more, row);
        Ok(())
    }

    /// Deletes the rows of a charged table that meet `condition`.
    pub(super) fn delete_charged(
        &self,
        table: Table,
        condition: &str,
        params: &[Value],
    ) -> Result<()> {
        let sql =
            format!("DELETE FROM {} WHERE {condition} RETURNING token, cost", table.shape().name);
        self.snapshot()?.0.all(&sql, params, |row| self.refund(&row, 0)).map(drop)
    }

    /// Takes the cost of the rows that meet `condition` off their tokens, and keeps the rows.
    pub(super) fn waive(&self, table: Table, condition: &str, params: &[Value]) -> Result<()> {
        let (Snapshot(db), name) = (self.snapshot()?, table.shape().name);
        let costs = format!("SELECT token, cost FROM {name} WHERE {condition}");
        db.all(&costs, params, |row| self.refund(&row, 0))?;
        db.execute(&format!("UPDATE {name} SET cost = 0 WHERE {condition}"), params).map(drop)
    }

    /// Reads a token and a cost from column `at` on. Returns the token.
    fn refund(&self, row: &Row, at: usize) -> Result<Option<String>> {
        if row.is_null(at) {
            return Ok(None);
        }
        self.charge(Some(row.text(at)?), -row.integer(at + 1)?);
        Ok(Some(row.text(at)?.into()))
    }

    fn charge(&self, token: Option<&str>, cost: i64) {
        let Some(token) = token else { return };
        let mut stored = self.head.stored.borrow_mut();
        let sum = stored.get(token).copied().unwrap_or(0).saturating_add_signed(cost);
        match stored.get_mut(token) {
            _ if sum == 0 => _ = stored.remove(token),
            Some(known) => *known = sum,
            None => _ = stored.insert(token.into(), sum),
        }
    }
}

/// Charges the files of a store whose format had no quotas. Its other rows count for nobody.
pub(super) fn fill(db: &dyn Engine) -> Result<()> {
    let mut head = Snapshot(db).head()?;
    for row in db.all("SELECT record FROM files WHERE token IS NULL", &[], Ok)? {
        // One damaged record must not keep the store from opening.
        let Ok(FileRecord { file, token, .. }) = row.record() else { continue };
        let sql = "UPDATE files SET token = ?1, cost = ?2 WHERE id = ?3";
        db.execute(sql, &values![&*token, file.size as i64, file.id])?;
        *head.stored.get_mut().entry(token).or_default() += file.size;
    }
    db.put(Table::Head, vec![head.to_row()])
}
