//! Lists of tasks. Each is read from an index, so it takes no longer when the history is long. Only
//! a search for text has to read the tasks themselves.

use bridge_core::{TaskRecord, fold};
use bridge_protocol::{
    AgentId, Task, TaskId, TaskRole, TaskStatus,
    params::{PageSize, SearchTasks},
};

use super::{
    Page, Readers, Result, Snapshot,
    engine::Conditions,
    unavailable,
    value::{Row, Value},
};

/// A task for [`Snapshot::listed_task`]. A long one is fetched only if its page has room for it.
pub(super) const LISTED: &str = "id, CASE WHEN octet_length(record) < 8192 THEN record END";

#[derive(Clone, Default)]
pub(crate) struct TaskFilter {
    /// Its `q` counts only in [`Readers::search`].
    pub(crate) search: SearchTasks,
    /// Only this agent's tasks, on one side or on both.
    pub(crate) party: Option<(AgentId, Option<TaskRole>)>,
    /// Only the tasks of this token's agents.
    pub(crate) owner: Option<String>,
}

impl Snapshot<'_> {
    /// Newest first.
    pub(crate) fn tasks(self, filter: &TaskFilter) -> Result<Page<Task>> {
        let limit = filter.search.limit.get();
        let tasks = self.listed(filter, limit + 1)?.into_iter().map(|row| self.listed_task(row));
        Page::new(limit).fill(tasks, Task::weight)
    }

    pub(super) fn listed_task(self, row: Row) -> Result<Task> {
        let record: Option<TaskRecord> = match row.is_null(1) {
            true => self.task(TaskId(row.integer(0)?))?,
            false => Some(row.record()?),
        };
        self.show(record.ok_or_else(|| unavailable("it is damaged: a listed task is missing"))?)
    }

    fn listed(self, filter: &TaskFilter, limit: usize) -> Result<Vec<Row>> {
        let (ids, params) = filter.select_ids(limit);
        self.0.all(
            &format!("SELECT {LISTED} FROM tasks WHERE id IN ({ids}) ORDER BY id DESC"),
            &params,
            Ok,
        )
    }
}

impl Readers {
    /// Reads a stretch of the history at a time, so that a long search holds up no other read and
    /// ends when its caller leaves.
    pub(crate) async fn search(&self, mut filter: TaskFilter) -> Result<Page<Task>> {
        let Some(text) = filter.search.q.take().as_deref().map(fold) else {
            return self.read(move |db| db.tasks(&filter)).await;
        };
        let limit = filter.search.limit.get();
        let (mut page, mut stretch) = (Page::new(limit), limit + 1);
        loop {
            let search = Search { text: text.clone(), filter: filter.clone(), stretch };
            (page, filter.search.after) = self.read(move |db| search.read_on(db, page)).await?;
            if page.has_more || filter.search.after.is_none() {
                return Ok(page);
            }
            stretch = PageSize::LARGEST.get();
        }
    }
}

struct Search {
    /// Folded.
    text: String,
    filter: TaskFilter,
    stretch: usize,
}

impl Search {
    /// Returns the page with what was found, and the last task looked at if there may be more.
    fn read_on(self, db: Snapshot, page: Page<Task>) -> Result<(Page<Task>, Option<TaskId>)> {
        let rows = db.listed(&self.filter, self.stretch)?;
        let last = rows.get(self.stretch - 1).map(|row| row.integer(0).map(TaskId)).transpose()?;
        // Most records can be ruled out without being parsed.
        let quoted = crate::to_json(&self.text);
        let escaped = &quoted[1..quoted.len() - 1];
        let may_match = |row: &Row| row.text(1).map_or(true, |json| fold(json).contains(escaped));
        let matches = |task: &Task| {
            let texts = [&task.title, &task.description].into_iter().chain(&task.result);
            texts.map(|text| fold(text)).any(|text| text.contains(&self.text))
        };
        let tasks = rows.into_iter().filter(may_match).map(|row| db.listed_task(row));
        let found = tasks.filter(|task| task.as_ref().map_or(true, matches));
        Ok((page.fill(found, Task::weight)?, last))
    }
}

impl TaskFilter {
    fn select_ids(&self, limit: usize) -> (String, Vec<Value>) {
        let Self { search, party, owner } = self;
        // Most tasks end up DONE, so any other status is a better index than an agent is. SQLite
        // cannot know that. `+ 0` and `|| ''` keep it from the worse one.
        let names_agent =
            search.from_agent.or(search.to_agent).is_some() || party.is_some() || owner.is_some();
        let (agent, status) = match search.status {
            Some(TaskStatus::Done) if names_agent => ("", "status || '' = ?"),
            Some(_) => (" + 0", "status = ?"),
            None => ("", ""),
        };
        let mut wanted = Conditions::default();
        wanted.and("id < ?", search.after.or(Some(TaskId(i64::MAX))));
        wanted.and(status, search.status.map(TaskStatus::as_str));
        wanted.and(&format!("from_agent{agent} = ?"), search.from_agent);
        wanted.and(&format!("to_agent{agent} = ?"), search.to_agent);
        wanted.and("parent = ?", search.parent_task);
        wanted.and_if(search.held_up, "held_up = 1");

        let newest = format!("ORDER BY id DESC LIMIT {}", wanted.bind(limit));
        let select = format!("SELECT id FROM tasks WHERE {}", wanted.sql());
        let (is_ours, role) = match (party, owner) {
            (Some((me, role)), _) => (format!("= {}", wanted.bind(*me)), *role),
            (_, Some(owner)) => (
                format!("IN (SELECT id FROM agents WHERE owner = {})", wanted.bind(&**owner)),
                None,
            ),
            _ => return (format!("{select} {newest}"), wanted.params),
        };
        let side = |column| {
            format!("SELECT id FROM ({select} AND {column}{agent} {is_ours} {newest}) AS side")
        };
        let sql = match role {
            Some(TaskRole::Sent) => side("from_agent"),
            Some(TaskRole::Assigned) => side("to_agent"),
            // A union reads a page from each index, where OR would sort all that match.
            None => format!("{} UNION {} {newest}", side("from_agent"), side("to_agent")),
        };
        (sql, wanted.params)
    }
}
