//! Lists of tasks. Each list is read from an index, so a long history does not slow it.

use bridge_core::{Reach, Reader, TaskRecord};
use bridge_protocol::{Review, Task, TaskId, TaskRole, TaskStatus, params::SearchTasks};

use super::{
    Page, Result, Snapshot,
    engine::Conditions,
    error::damaged,
    value::{Row, Value},
    visibility::Sides,
};

/// The columns that [`Snapshot::listed_record`] reads. A long record is left out here, and is fetched
/// only if the page has room for it.
pub(super) const LISTED: &str = "id, CASE WHEN octet_length(record) < 8192 THEN record END";

#[derive(Clone)]
pub(crate) struct TaskFilter {
    /// The list holds only tasks that this reader may read.
    pub(crate) reader: Reader,
    /// Only [`super::Readers::search`] looks for the text in `q`.
    pub(crate) search: SearchTasks,
    /// This keeps only the tasks that the reader's agents sent, or only those assigned to them.
    pub(crate) role: Option<TaskRole>,
}

impl Snapshot<'_> {
    /// Lists tasks, newest first.
    pub(crate) fn tasks(self, filter: &TaskFilter) -> Result<Page<Task>> {
        let limit = filter.search.limit.get();
        let tasks = self.listed(filter, limit + 1)?.into_iter().map(|row| self.listed_task(row));
        Page::new(limit).fill(tasks, Task::weight)
    }

    fn listed_task(self, row: Row) -> Result<Task> {
        self.show(self.listed_record(row)?)
    }

    pub(super) fn listed_record(self, row: Row) -> Result<TaskRecord> {
        if !row.is_null(1) {
            return row.record();
        }
        self.existing(TaskId(row.integer(0)?))
    }

    pub(super) fn existing(self, id: TaskId) -> Result<TaskRecord> {
        self.task(id)?.ok_or_else(|| damaged("a listed task is missing"))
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

impl TaskFilter {
    pub(crate) fn new(reader: Reader, search: SearchTasks) -> Self {
        Self { reader, search, role: None }
    }

    /// Builds the statement that selects the ids of the newest matching tasks, with its parameters.
    pub(super) fn select_ids(&self, limit: usize) -> (String, Vec<Value>) {
        let Self { reader, search, role } = self;
        let scope = &reader.principal.scope;
        // Most tasks end up DONE, so any other filter is a better index than an agent or a project is. SQLite
        // cannot know that. Appending `+ 0` or `|| ''` to a column keeps SQLite from its index.
        let is_narrow = search.status.is_some_and(|status| status != TaskStatus::Done)
            || search.parent_task.or(search.original).or(search.depends_on).is_some()
            || search.review == Some(Review::Waiting)
            || search.held_up
            || search.stalled;
        let names_agent = search.from_agent.or(search.to_agent).is_some();
        let has_other_index =
            names_agent || reader.reach != Reach::Everyone || !scope.is_unlimited();
        let is_done = search.status == Some(TaskStatus::Done);
        let status_suffix = if has_other_index && is_done { " || ''" } else { "" };
        let agent_suffix = if is_narrow { " + 0" } else { "" };

        let mut wanted = self.conditions(status_suffix, agent_suffix);

        // One person's tasks are usually far fewer than a project's, so only a reader of everyone's goes by project.
        let goes_by_project =
            reader.reach == Reach::Everyone && !(scope.is_unlimited() || is_narrow || names_agent);
        let sides = Sides::of(reader, &mut wanted, !is_narrow);
        let branches = if goes_by_project {
            let is_in = |project: &String| format!("project = {}", wanted.bind(&**project));
            scope.projects().iter().map(is_in).collect()
        } else {
            wanted.and_within("project || ''", scope);
            match (sides, role) {
                (None, _) => vec!["true".into()],
                (Some(Sides { sent, .. }), Some(TaskRole::Sent)) => sent,
                (Some(Sides { assigned, .. }), Some(TaskRole::Assigned)) => vec![assigned],
                (Some(Sides { sent, assigned }), None) => [sent, vec![assigned]].concat(),
            }
        };
        // A union reads a page from each index, where OR would sort all the rows that match.
        let (newest, wants) =
            (format!("ORDER BY id DESC LIMIT {}", wanted.bind(limit)), wanted.sql());
        let page = |branch: &String| {
            format!(
                "SELECT id FROM (SELECT id FROM tasks WHERE {wants} AND {branch} {newest}) AS page"
            )
        };
        let pages: Vec<_> = branches.iter().map(page).collect();
        (format!("{} {newest}", pages.join(" UNION ")), wanted.params)
    }

    /// The same for those of a few tasks that match. No index but that of the ids is of use for it.
    pub(super) fn select_among(&self, ids: &[TaskId]) -> (String, Vec<Value>) {
        let mut wanted = self.conditions(" || ''", " + 0");
        wanted.and_within("project || ''", &self.reader.principal.scope);
        if let Some(sides) = Sides::of(&self.reader, &mut wanted, false) {
            wanted.and_if(true, &sides.any());
        }
        wanted.and_among("id", ids.iter().copied().map(Value::from).collect());
        (format!("SELECT id FROM tasks WHERE {} ORDER BY id DESC", wanted.sql()), wanted.params)
    }

    /// A suffix goes after its columns.
    fn conditions(&self, status_suffix: &str, agent_suffix: &str) -> Conditions {
        let search = &self.search;
        let mut wanted = Conditions::default();
        wanted.and("id < ?", search.after.or(Some(TaskId(i64::MAX))));
        wanted.and(&format!("status{status_suffix} = ?"), search.status.map(TaskStatus::as_str));
        wanted.and(&format!("from_agent{agent_suffix} = ?"), search.from_agent);
        wanted.and(&format!("to_agent{agent_suffix} = ?"), search.to_agent);
        wanted.and("parent = ?", search.parent_task);
        wanted.and("review = ?", search.review.map(Review::as_str));
        wanted.and("original = ?", search.original);
        wanted.and("id IN (SELECT dependent FROM dependents WHERE task = ?)", search.depends_on);
        wanted.and_if(search.held_up || search.stalled, "held_up = 1");
        // A quote inside a text is escaped, so only the field itself matches.
        wanted.and_if(search.stalled, r#"record LIKE '%"stalled":true%'"#);
        let start = search.since.map(|since| crate::now() - since.0);
        wanted.and("coalesce(ended_at, ?) >= ?", start);
        wanted
    }
}
