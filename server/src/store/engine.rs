//! What the store needs of a database. Statements are written once, with parameters `?1`, `?2` and
//! so on.

use std::ops::ControlFlow;

use bridge_core::{ReplicaId, Scope};
use bridge_protocol::Time;

use super::{
    Page, Result,
    tables::Table,
    value::{Row, Value},
};

/// One connection to a database. Its calls block.
pub(super) trait Engine: Send {
    /// Passes each row to `take`, until `take` breaks. `take` must not use the connection.
    fn each(
        &self,
        sql: &str,
        params: &[Value],
        take: &mut dyn FnMut(Row) -> Result<ControlFlow<()>>,
    ) -> Result<()>;

    /// Returns how many rows the statement changed.
    fn execute(&self, sql: &str, params: &[Value]) -> Result<u64>;

    /// Inserts rows with distinct keys, each in place of any row that has its key. A failure of
    /// this method or of [`Self::delete`] may show only in the next call.
    fn put(&self, table: Table, rows: Vec<Row>) -> Result<()>;

    /// Adds rows to a table of any format, whose columns need not be those of [`Table::shape`].
    fn insert(&self, table: &str, columns: &str, rows: Vec<Row>) -> Result<()>;

    fn delete(&self, table: Table, keys: Vec<Row>) -> Result<()>;

    /// Starts a transaction in which all queries see the same moment.
    fn begin_read(&self) -> Result<()>;

    /// Takes the write lock. Returns a row that ends in the head's record, and the time by the
    /// database's clock.
    fn begin_write(&self) -> Result<(Row, Time)>;

    /// Makes the commit notify the other replicas. An engine that cannot have replicas does nothing.
    fn notify_replicas(&self, _from: ReplicaId) -> Result<()> {
        Ok(())
    }

    /// Erases what deleted rows have left in the database's files, if the engine can.
    fn scrub(&self) -> Result<()> {
        Ok(())
    }

    /// Returns once the transaction is on the disk.
    fn commit(&self) -> Result<()>;

    /// Ends the transaction, if there is one.
    fn roll_back(&self);
}

impl dyn Engine + '_ {
    pub(super) fn all<T>(
        &self,
        sql: &str,
        params: &[Value],
        mut read: impl FnMut(Row) -> Result<T>,
    ) -> Result<Vec<T>> {
        let mut entries = Vec::new();
        self.each(sql, params, &mut |row| {
            entries.push(read(row)?);
            Ok(ControlFlow::Continue(()))
        })?;
        Ok(entries)
    }

    /// Runs a statement that finds at most one row.
    pub(super) fn one<T>(
        &self,
        sql: &str,
        params: &[Value],
        read: impl FnMut(Row) -> Result<T>,
    ) -> Result<Option<T>> {
        Ok(self.all(sql, params, read)?.pop())
    }

    pub(super) fn exists(&self, sql: &str, params: &[Value]) -> Result<bool> {
        Ok(self.one(sql, params, Ok)?.is_some())
    }

    /// Adds a LIMIT to the statement, and stops early at the weight that a page may have.
    pub(super) fn page<T>(
        &self,
        sql: &str,
        params: &[Value],
        limit: usize,
        read: impl Fn(Row) -> Result<T>,
        weight_of: impl Fn(&T) -> usize,
    ) -> Result<Page<T>> {
        let sql = format!("{sql} LIMIT ?{}", params.len() + 1);
        let (mut page, params) = (Page::new(limit), [params, &[(limit + 1).into()]].concat());
        self.each(&sql, &params, &mut |row| Ok(page.offer(read(row)?, &weight_of)))?;
        Ok(page)
    }
}

/// A WHERE clause that holds only the conditions in use, so that the database can pick an index.
#[derive(Default)]
pub(super) struct Conditions {
    clauses: Vec<String>,
    pub(super) params: Vec<Value>,
}

impl Conditions {
    /// Adds a clause if there is a value for the `?` in it.
    pub(super) fn and(&mut self, clause: &str, value: Option<impl Into<Value>>) {
        if let Some(value) = value {
            let parameter = self.bind(value);
            self.clauses.push(clause.replace('?', &parameter));
        }
    }

    /// Keeps the rows whose `project` is in the scope.
    pub(super) fn and_within(&mut self, project: &str, scope: &Scope) {
        let names: Vec<_> = scope.projects().iter().map(|name| self.bind(&**name)).collect();
        self.and_if(!scope.is_unlimited(), &format!("{project} IN ({})", names.join(", ")));
    }

    /// Keeps the rows whose `column` has one of these values. The list is padded to one of a few lengths, because each
    /// text of a statement is prepared and kept.
    pub(super) fn and_among(&mut self, column: &str, mut values: Vec<Value>) {
        let length = [1, 8, 32].into_iter().find(|it| *it >= values.len());
        values.resize(length.unwrap_or(values.len().next_multiple_of(128)), Value::Null);
        let names: Vec<_> = values.into_iter().map(|value| self.bind(value)).collect();
        self.clauses.push(format!("{column} IN ({})", names.join(", ")));
    }

    pub(super) fn and_if(&mut self, is_in_use: bool, clause: &str) {
        self.clauses.extend(is_in_use.then(|| clause.into()));
    }

    /// Adds a parameter, and returns its placeholder.
    pub(super) fn bind(&mut self, value: impl Into<Value>) -> String {
        self.params.push(value.into());
        format!("?{}", self.params.len())
    }

    pub(super) fn sql(&self) -> String {
        if self.clauses.is_empty() { "true".into() } else { self.clauses.join(" AND ") }
    }
}
