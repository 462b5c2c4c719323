//! The statements that read and write one row. Every commit needs them, so each is put together only once.

use std::sync::OnceLock;

use strum::EnumCount;

use super::tables::{Shape, Table};

/// A row's values are the parameters, in the order of its [`Shape`]. Only `select` is for PostgreSQL too.
pub(super) struct Statements {
    pub(super) select: String,
    /// SQLite rewrites the index of every column that an update names, changed or not. So this updates a row whose
    /// stable columns already match without them. `None` if the table has none.
    pub(super) narrow_update: Option<String>,
    pub(super) upsert: String,
    pub(super) delete: String,
}

impl Table {
    pub(super) fn statements(self) -> &'static Statements {
        static ALL: [OnceLock<Statements>; Table::COUNT] = [const { OnceLock::new() }; _];
        ALL[self as usize].get_or_init(|| {
            let shape = self.shape();
            let (name, columns, has_key) = (shape.name, shape.column_list(), shape.has_key());
            Statements {
                select: format!("SELECT {columns} FROM {name} WHERE {has_key}"),
                narrow_update: (!shape.stable.is_empty()).then(|| narrow_update(&shape)),
                upsert: format!("{} {}", insertion(name, &columns), shape.or_replace()),
                delete: format!("DELETE FROM {name} WHERE {has_key}"),
            }
        })
    }
}

pub(super) fn insertion(table: &str, columns: &str) -> String {
    let values = vec!["?"; columns.split(',').count()].join(", ");
    format!("INSERT INTO {table} ({columns}) VALUES ({values})")
}

fn narrow_update(shape: &Shape) -> String {
    let mut columns = shape.columns().zip(1..);
    let matched = columns.by_ref().take(shape.key.len() + shape.stable.len());
    let tests: Vec<_> = matched.map(|(column, number)| format!("{column} IS ?{number}")).collect();
    let settings: Vec<_> =
        columns.map(|(column, number)| format!("{column} = ?{number}")).collect();
    format!("UPDATE {} SET {} WHERE {}", shape.name, settings.join(", "), tests.join(" AND "))
}
