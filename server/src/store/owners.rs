//! Gives the tasks of a store from before owners and scopes their project and their agent's owner.

use std::collections::HashMap;

use bridge_core::{AgentRecord, TaskRecord, fold};

use super::{Result, batch::task_row, engine::Engine, tables::Table, value::values};

/// How many tasks are in memory at a time.
const STEP: usize = 200;

pub(super) fn fill(db: &dyn Engine, agents: &[AgentRecord]) -> Result<()> {
    let agents: HashMap<_, _> = agents.iter().map(|it| (it.agent.id, &it.agent)).collect();
    let sql = "SELECT id, record FROM tasks WHERE id > ?1 AND project IS NULL ORDER BY id LIMIT ?2";
    let mut after = 0;
    loop {
        let rows = db.all(sql, &values![after, STEP], Ok)?;
        let Some(last) = rows.last() else { return Ok(()) };
        after = last.integer(0)?;
        // One damaged task of the history must not keep the store from opening.
        let records = rows.into_iter().filter_map(|row| row.record::<TaskRecord>().ok());
        let placed = records.map(|mut record| {
            match record.task.to_agent.and_then(|id| agents.get(&id)) {
                Some(assignee) => record.locate(assignee),
                None => record.project = record.task.to_project.as_deref().map(fold),
            }
            task_row(&record)
        });
        db.put(Table::Tasks, placed.collect())?;
    }
}
