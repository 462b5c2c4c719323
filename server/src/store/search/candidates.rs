//! The tasks that may have all the words of a search, found from the newest down and only as far as they are needed.

use std::collections::{BTreeSet, HashMap};

use bridge_protocol::TaskId;

use super::{
    AT_ONCE, part_id,
    segment::{self, Gram, TASKS_PART},
};
use crate::store::{Result, Snapshot, error::damaged, value::values};

/// More grams than this would rule out too few further tasks to be worth reading.
const MOST_GRAMS: usize = 12;

pub(super) struct Candidates<'a> {
    db: Snapshot<'a>,
    grams: Vec<Gram>,
    found: BTreeSet<TaskId>,
    /// The segments that have not been looked into, with the one that has the newest task last.
    segments: Vec<Span>,
    /// How many segments are looked into next. Few will do for a common word, and a rare one takes all.
    stride: usize,
}

struct Span {
    segment: i64,
    oldest: TaskId,
    newest: TaskId,
}

impl<'a> Candidates<'a> {
    pub(super) fn new(db: Snapshot<'a>, words: &[String]) -> Result<Self> {
        let mut grams: Vec<_> = words.iter().flat_map(|word| Gram::required_by(word)).collect();
        // In the order of their hashes, the first grams are a fair sample.
        grams.sort();
        grams.dedup();
        grams.truncate(MOST_GRAMS);
        let segments =
            db.0.all("SELECT id, oldest, newest FROM segments ORDER BY newest", &[], |row| {
                let (oldest, newest) = (TaskId(row.integer(1)?), TaskId(row.integer(2)?));
                Ok(Span { segment: row.integer(0)?, oldest, newest })
            })?;
        let found = words.iter().filter_map(|word| word.parse().ok()).collect();
        Ok(Self { db, grams, found, segments, stride: 1 })
    }

    /// The newest `count` candidates from `start` down, newest first. `start` must never rise.
    pub(super) fn newest(&mut self, start: TaskId, count: usize) -> Result<Vec<TaskId>> {
        let sql = "SELECT task FROM unindexed WHERE task <= ?1 ORDER BY task DESC LIMIT ?2";
        self.found
            .extend(self.db.0.all(sql, &values![start, count], |row| row.integer(0).map(TaskId))?);
        self.found.split_off(&TaskId(start.0 + 1));
        self.segments.retain(|span| span.oldest <= start);
        while let Some(next) = self.segments.last()
            && self.found.iter().nth_back(count - 1).is_none_or(|last| *last < next.newest)
        {
            let spans = self.segments.split_off(self.segments.len().saturating_sub(self.stride));
            let tasks = self.look_into(spans.iter().map(|span| span.segment))?;
            self.stride = if tasks.len() < count { AT_ONCE.min(self.stride * 4) } else { 1 };
            self.found.extend(tasks.into_iter().filter(|id| *id <= start));
        }
        Ok(self.found.iter().rev().take(count).copied().collect())
    }

    /// Goes gram by gram, and leaves a segment as soon as none of its tasks has them all.
    fn look_into(&self, segments: impl Iterator<Item = i64>) -> Result<Vec<TaskId>> {
        let mut left: Vec<(i64, Option<Vec<usize>>)> = segments.map(|id| (id, None)).collect();
        for gram in &self.grams {
            let buckets = self.parts(left.iter().map(|(id, _)| part_id(*id, gram.part())))?;
            left.retain_mut(|(id, places)| {
                let bucket = buckets.get(&part_id(*id, gram.part())).map_or(&[][..], |it| it);
                let has_others = |place: &usize| {
                    places.as_ref().is_none_or(|it| it.binary_search(place).is_ok())
                };
                let kept = gram.places(bucket).filter(has_others).collect();
                !places.insert(kept).is_empty()
            });
        }
        let (lists, mut found) =
            (self.parts(left.iter().map(|(id, _)| part_id(*id, TASKS_PART)))?, Vec::new());
        for (id, places) in left {
            let tasks = lists
                .get(&part_id(id, TASKS_PART))
                .map(|it| segment::tasks(it))
                .unwrap_or_default();
            for place in places.unwrap_or_default() {
                found.push(
                    *tasks
                        .get(place - 1)
                        .ok_or_else(|| damaged("its search index lacks a task"))?,
                );
            }
        }
        Ok(found)
    }

    fn parts(&self, ids: impl Iterator<Item = i64>) -> Result<HashMap<i64, Vec<u8>>> {
        let mut parts = HashMap::new();
        self.db.each_of("SELECT id, bytes FROM postings WHERE id", ids, |row| {
            parts.insert(row.integer(0)?, row.bytes(1)?.into());
            Ok(())
        })?;
        Ok(parts)
    }
}
