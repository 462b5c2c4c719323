//! Finds the tasks that have all the words of a search, in their titles, descriptions, results and notes. The index
//! only proposes tasks, and each is then checked against its texts, so an entry that is out of date does no harm.
//!
//! The index is our own because the two engines' differ, and neither finds a part of a word that is shorter than three
//! characters, as most Chinese words are.

mod candidates;
mod index;
mod segment;

use std::{borrow::Cow, collections::HashMap, ops::ControlFlow};

use bridge_core::fold;
use bridge_protocol::{Error, Task, TaskId};
use serde::Deserialize;

use self::candidates::Candidates;
pub(crate) use self::index::Segment;
use super::{
    Page, Readers, Result, Snapshot, TaskFilter,
    engine::Conditions,
    value::{Row, Value},
};

/// How many rows one statement asks for by their ids.
const AT_ONCE: usize = 128;
/// A search gives its connection up after this many rounds, so that it holds up no other read and ends when its
/// caller leaves.
const ROUNDS_AT_ONCE: usize = 64;

struct Search {
    /// In folded form.
    words: Vec<String>,
    /// Its `after` moves down as the search goes on.
    filter: TaskFilter,
    page: Page<Task>,
}

/// As much of a task's record as is searched.
#[derive(Deserialize)]
struct Searched<'a> {
    #[serde(borrow)]
    task: Texts<'a>,
}

#[derive(Deserialize)]
struct Texts<'a> {
    #[serde(borrow)]
    title: Cow<'a, str>,
    #[serde(borrow)]
    description: Cow<'a, str>,
    result: Option<Cow<'a, str>>,
}

impl Readers {
    /// Lists tasks, newest first, and only those with the words in `q` if that has any.
    pub(crate) async fn search(
        &self,
        filter: TaskFilter,
    ) -> std::result::Result<Page<Task>, Error> {
        let text = fold(filter.search.q.as_deref().unwrap_or_default());
        let words: Vec<_> = text.split_whitespace().map(String::from).collect();
        if words.is_empty() {
            return self.read(move |db| db.tasks(&filter)).await;
        }
        let mut search = Search { words, page: Page::new(filter.search.limit.get()), filter };
        loop {
            match self.read(move |db| search.advance(db)).await? {
                ControlFlow::Continue(unfinished) => search = unfinished,
                ControlFlow::Break(page) => return Ok(page),
            }
        }
    }
}

impl Search {
    /// The candidates and the tasks that pass the filter are two falling lists, and each round skips in one to where
    /// the other has got. So the search takes as long as the shorter list.
    fn advance(mut self, db: Snapshot) -> Result<ControlFlow<Page<Task>, Self>> {
        let mut candidates = Candidates::new(db, &self.words)?;
        for _ in 0..ROUNDS_AT_ONCE {
            let below = self.filter.search.after.unwrap_or(TaskId(i64::MAX));
            let proposed = candidates.newest(TaskId(below.0 - 1), AT_ONCE)?;
            let Some(&oldest) = proposed.last() else { return Ok(ControlFlow::Break(self.page)) };
            for id in self.matching(db, &db.tasks_among(&self.filter, &proposed)?)? {
                if self.page.offer(db.show(db.existing(id)?)?, Task::weight).is_break() {
                    return Ok(ControlFlow::Break(self.page));
                }
            }
            self.filter.search.after = Some(oldest);
            let Some(next) = db.newest_task(&self.filter)? else {
                return Ok(ControlFlow::Break(self.page));
            };
            self.filter.search.after = Some(TaskId(next.0 + 1));
        }
        Ok(ControlFlow::Continue(self))
    }

    /// Keeps the tasks that have all the words. A task's id counts as one of its words.
    fn matching(&self, db: Snapshot, ids: &[TaskId]) -> Result<Vec<TaskId>> {
        let words_for =
            |id: &TaskId| self.words.iter().filter(|it| **it != id.to_string()).collect();
        let mut missing: HashMap<_, Vec<_>> = ids.iter().map(|id| (*id, words_for(id))).collect();
        db.each_text(ids, |id, text| {
            missing.entry(id).or_default().retain(|word: &&String| !text.contains(*word));
        })?;
        Ok(ids.iter().copied().filter(|id| missing[id].is_empty()).collect())
    }
}

impl Snapshot<'_> {
    /// Passes on each text of these tasks, in folded form.
    fn each_text(self, ids: &[TaskId], mut take: impl FnMut(TaskId, &str)) -> Result<()> {
        let keys = || ids.iter().map(|id| id.0);
        self.each_of("SELECT id, record FROM tasks WHERE id", keys(), |row| {
            // One damaged record must not stop the index, and has nothing to be found by.
            let Ok(Searched { task }) = serde_json::from_str(row.text(1)?) else { return Ok(()) };
            for text in [task.title, task.description].into_iter().chain(task.result) {
                take(TaskId(row.integer(0)?), &fold(&text));
            }
            Ok(())
        })?;
        self.each_of(
            "SELECT task, note FROM events WHERE note IS NOT NULL AND task",
            keys(),
            |row| {
                take(TaskId(row.integer(0)?), &fold(row.text(1)?));
                Ok(())
            },
        )
    }

    /// Runs a statement that ends in a column, for the rows in which that is one of up to [`AT_ONCE`] keys.
    fn each_of(
        self,
        sql: &str,
        keys: impl Iterator<Item = i64>,
        mut take: impl FnMut(Row) -> Result<()>,
    ) -> Result<()> {
        let mut wanted = Conditions::default();
        wanted.and_among("", keys.map(Value::from).collect());
        let sql = format!("{sql} {}", wanted.sql());
        self.0.each(&sql, &wanted.params, &mut |row| take(row).map(ControlFlow::Continue))
    }

    /// Keeps the tasks that pass the filter, newest first.
    fn tasks_among(self, filter: &TaskFilter, ids: &[TaskId]) -> Result<Vec<TaskId>> {
        let (sql, params) = filter.select_among(ids);
        self.0.all(&sql, &params, |row| row.integer(0).map(TaskId))
    }

    fn newest_task(self, filter: &TaskFilter) -> Result<Option<TaskId>> {
        let (sql, params) = filter.select_ids(1);
        self.0.one(&sql, &params, |row| row.integer(0).map(TaskId))
    }
}

/// The key of one part of a segment.
fn part_id(segment: i64, part: i64) -> i64 {
    segment * 2 * segment::TASKS_PART + part
}
