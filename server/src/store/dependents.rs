//! Which tasks depend on a task. A record names only the other direction.

use std::ops::ControlFlow;

use bridge_core::TaskRecord;
use bridge_protocol::TaskId;

use super::{
    Result, Snapshot,
    engine::Engine,
    tables::Table,
    value::{Row, values},
};

impl Snapshot<'_> {
    pub(super) fn dependents(self, id: TaskId) -> Result<Vec<TaskId>> {
        let sql = "SELECT dependent FROM dependents WHERE task = ?1 ORDER BY dependent";
        self.0.all(sql, &values![id], |row| row.integer(0).map(TaskId))
    }
}

/// Enters the tasks of a store whose format had no such table.
pub(super) fn fill(db: &dyn Engine) -> Result<()> {
    let mut rows = Vec::new();
    db.each(
        r#"SELECT record FROM tasks WHERE record LIKE '%"depends_on":["%'"#,
        &[],
        &mut |row| {
            // One damaged task of the history must not keep the store from opening.
            if let Ok(TaskRecord { task, .. }) = row.record() {
                rows.extend(task.depends_on.iter().map(|id| Row(values![*id, task.id].into())));
            }
            Ok(ControlFlow::Continue(()))
        },
    )?;
    db.put(Table::Dependents, rows)
}
