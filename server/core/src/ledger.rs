//! The ledger: what ended tasks have used, added up by day. It outlasts the tasks themselves.

use bridge_protocol::{Agent, Amounts, Time};

use crate::{TaskRecord, fold};

const SECONDS_PER_DAY: i64 = 24 * 60 * 60;

/// One row of the ledger. A text is empty for the tasks that have none.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub struct LedgerKey {
    /// In days since 1970, in UTC.
    pub day: i64,
    pub project: String,
    pub model: String,
    /// The names of the tokens that sent and held the tasks, by which a reader sees only their own.
    pub sender: String,
    pub holder: String,
    /// The owners of those two tokens.
    pub sender_owner: String,
    pub holder_owner: String,
}

impl LedgerKey {
    pub fn day_of(time: Time) -> i64 {
        time.timestamp().div_euclid(SECONDS_PER_DAY)
    }

    pub fn start_of(day: i64) -> Time {
        Time::from_timestamp(day * SECONDS_PER_DAY, 0).unwrap_or_default()
    }
}

impl TaskRecord {
    /// What the task, which has ended, adds to the ledger.
    pub fn ledger_entry(&self, holder: Option<&Agent>) -> (LedgerKey, Amounts) {
        let task = &self.task;
        let model = task.ran_with.as_ref().map(|it| it.model.as_ref().unwrap_or(&it.provider));
        // PostgreSQL's text cannot hold NUL, and an agent chooses these words.
        let column =
            |text: Option<&String>| fold(text.map_or("", String::as_str)).replace('\0', "");
        let key = LedgerKey {
            day: LedgerKey::day_of(task.ended_at.unwrap_or(task.updated_at)),
            project: column(self.project.as_ref()),
            model: column(model),
            sender: self.from_token.clone(),
            holder: holder.map(|it| it.token.clone()).unwrap_or_default(),
            sender_owner: task.from_owner.clone(),
            holder_owner: task.to_owner.clone().unwrap_or_default(),
        };
        (key, Amounts::of(task.usage.as_ref()))
    }
}
