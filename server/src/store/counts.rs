//! Counts of agents and tasks. A reader counts only the tasks that it could list.

use std::str::FromStr;

use bridge_core::{Reach, Reader};
use bridge_protocol::{Stats, TaskStatus, Time};

use super::{Result, Snapshot, engine::Conditions, value::Row, visibility::Sides};

impl Snapshot<'_> {
    pub(crate) fn stats(self, reader: &Reader) -> Result<Stats> {
        let (mut stats, scope) = (self.head()?.counters.stats, &reader.principal.scope);
        if !scope.is_unlimited() {
            let mut wanted = Conditions::default();
            wanted.and_within("project", scope);
            stats = stats.with_agents(self.count_by_status("agents", wanted)?);
        } else if reader.reach == Reach::Everyone {
            return Ok(stats);
        }
        Ok(stats.with_tasks(self.count_by_status("tasks", listed_for(reader))?))
    }

    fn count_by_status<S: FromStr>(self, table: &str, wanted: Conditions) -> Result<Vec<(S, u64)>> {
        let sql = format!("SELECT status, count(*) FROM {table} WHERE {} GROUP BY 1", wanted.sql());
        self.0.all(&sql, &wanted.params, |row: Row| Ok((row.word(0)?, row.integer(1)? as u64)))
    }

    /// Counts the tasks that came to each outcome in each minute. The minute that begins at `start`
    /// is number 0.
    pub(crate) fn outcomes_by_minute(
        self,
        reader: &Reader,
        start: Time,
    ) -> Result<Vec<(usize, TaskStatus, u64)>> {
        let mut wanted = listed_for(reader);
        wanted.and("ended_at >= ?", Some(start));
        let minute = format!("(ended_at - {}) / 60000", wanted.bind(start));
        let sql = format!(
            "SELECT {minute}, status, count(*) FROM tasks WHERE {} GROUP BY 1, 2",
            wanted.sql()
        );
        self.0.all(&sql, &wanted.params, |row| {
            Ok((row.integer(0)? as usize, row.word(1)?, row.integer(2)? as u64))
        })
    }
}

fn listed_for(reader: &Reader) -> Conditions {
    let mut wanted = Conditions::default();
    // The index by status has all that a count needs, and the index by project would lead to each task's row.
    wanted.and_within("project || ''", &reader.principal.scope);
    if let Some(sides) = Sides::of(reader, &mut wanted, true) {
        wanted.and_if(true, &sides.any());
    }
    wanted
}
