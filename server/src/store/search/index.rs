//! Keeps the search index. A write only notes that a task's texts have changed. Once enough have, a reader builds
//! a segment of them, which is never changed: a task that changes again simply goes into a later one too.

use bridge_core::{Decision, Topic};
use bridge_protocol::{ChangeKind, TaskId};

use super::{
    AT_ONCE, part_id,
    segment::{self, Builder, MOST_TASKS, TASKS_PART},
};
use crate::store::{
    Batch, Result, Snapshot,
    tables::Table,
    value::{Value, values},
};

/// A segment is built once the tasks that wait for one weigh this much. A search reads those in full.
const SEGMENT_WEIGHT: i64 = 2 << 20;

/// A segment that is yet to be saved.
pub(crate) struct Segment {
    oldest: TaskId,
    newest: TaskId,
    /// The last event that it has seen.
    seq: i64,
    parts: Vec<(i64, Vec<u8>)>,
}

impl Snapshot<'_> {
    /// Builds a segment of the oldest tasks that wait for one, if there are enough.
    pub(crate) fn next_segment(self) -> Result<Option<Segment>> {
        let sql = "SELECT task, weight FROM unindexed ORDER BY task LIMIT ?1";
        let waiting =
            self.0.all(sql, &values![MOST_TASKS], |row| Ok((row.integer(0)?, row.integer(1)?)))?;
        let mut sums = waiting.iter().scan(0, |sum, (_, weight)| {
            *sum += weight;
            Some(*sum)
        });
        let Some(last) = sums.position(|sum| sum >= SEGMENT_WEIGHT) else { return Ok(None) };
        let tasks: Vec<_> = waiting[..=last].iter().map(|(id, _)| TaskId(*id)).collect();

        let mut builder = Builder::new(tasks.clone());
        for ids in tasks.chunks(AT_ONCE) {
            self.each_text(ids, |task, text| builder.add(task, text))?;
        }
        let (seq, parts) = (self.head()?.counters.last_seq, builder.finish());
        Ok(Some(Segment { oldest: tasks[0], newest: tasks[last], seq, parts }))
    }
}

impl Batch<'_> {
    pub(in crate::store) fn note_changed_texts(&self, decision: &Decision) {
        for event in &decision.events {
            if let Topic::Task { id, status, note, .. } = &event.topic
                && (event.kind == ChangeKind::TaskCreated || note.is_some() || status.has_ended())
                && let Some(record) = decision.tasks.iter().find(|it| it.task.id == *id)
            {
                let weight = record.task.weight() + note.as_ref().map_or(0, String::len);
                self.put(Table::Unindexed, values![*id, event.seq, weight]);
            }
        }
    }

    /// A segment is dropped if one of its tasks was purged while it was being built.
    pub(crate) fn save_segment(
        &self,
        Segment { oldest, newest, seq, parts }: Segment,
    ) -> Result<()> {
        let (Snapshot(db), until) = (self.snapshot()?, values![newest, seq]);
        let purged = "SELECT task FROM unindexed WHERE task <= ?1 AND seq > ?2 AND EXISTS
                        (SELECT 1 FROM events WHERE task = unindexed.task AND seq > ?2 AND step = 'purged') LIMIT 1";
        if db.exists(purged, &until)? {
            return Ok(());
        }
        db.execute("DELETE FROM unindexed WHERE task <= ?1 AND seq <= ?2", &until)?;
        let last =
            db.one("SELECT coalesce(max(id), 0) FROM segments", &[], |row| row.integer(0))?;
        let id = last.unwrap_or(0) + 1;
        self.put(Table::Segments, values![id, oldest, newest]);
        for (part, bytes) in parts {
            self.put(Table::Postings, values![part_id(id, part), Value::Blob(bytes)]);
        }
        Ok(())
    }

    /// A text can be pieced together from its grams, so the segments that have a purged task are built again.
    pub(in crate::store) fn remove_from_index(&self, task: TaskId) -> Result<()> {
        let sql = "SELECT id FROM segments WHERE oldest <= ?1 AND newest >= ?1";
        for id in self.snapshot()?.0.all(sql, &values![task], |row| row.integer(0))? {
            let tasks = self.get(Table::Postings, &values![part_id(id, TASKS_PART)], |row| {
                row.bytes(1).map(segment::tasks)
            })?;
            let Some(tasks) = tasks.filter(|tasks| tasks.contains(&task)) else { continue };
            let weight = 1 + SEGMENT_WEIGHT / tasks.len() as i64;
            for task in tasks {
                self.put(Table::Unindexed, values![task, self.head.counters.last_seq, weight]);
            }
            self.delete_segment(id)?;
        }
        Ok(())
    }

    /// Deletes the segments whose tasks have all been pruned.
    pub(in crate::store) fn prune_index(&self) -> Result<()> {
        let sql = "SELECT id FROM segments
                   WHERE NOT EXISTS (SELECT 1 FROM tasks WHERE tasks.id BETWEEN oldest AND newest)";
        let empty = self.snapshot()?.0.all(sql, &[], |row| row.integer(0))?;
        empty.into_iter().try_for_each(|id| self.delete_segment(id))
    }

    fn delete_segment(&self, id: i64) -> Result<()> {
        self.delete(Table::Segments, values![id]);
        let parts = values![part_id(id, 0), part_id(id, TASKS_PART)];
        self.snapshot()?
            .0
            .execute("DELETE FROM postings WHERE id BETWEEN ?1 AND ?2", &parts)
            .map(drop)
    }
}
