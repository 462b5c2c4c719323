//! What tasks have used, added up.

use std::ops::AddAssign;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{Time, Usage, vocabulary::vocabulary};

const MICROS_PER_DOLLAR: f64 = 1e6;
/// No task uses more of anything. The bound keeps one false report from overflowing a sum.
const MAX_PER_TASK: i64 = 1 << 40;

vocabulary! {
    /// What usage is added up by.
    pub enum Grouping {
        Project = "project",
        Model = "model",
        Day = "day",
    }
}

/// The reply of `GET /api/usage`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UsageReport {
    /// The start of the first day that counts, in UTC.
    #[schema(value_type = String, format = DateTime)]
    pub since: Time,
    pub by: Grouping,
    /// Days in their order, and anything else with the dearest first.
    pub groups: Vec<UsageGroup>,
    pub total: UsageTotal,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UsageGroup {
    /// A project, a model, or a day like `2027-01-31`. Null for the tasks that have none.
    pub name: Option<String>,
    #[serde(flatten)]
    pub total: UsageTotal,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct UsageTotal {
    /// How many have ended.
    pub tasks: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub cost_usd: f64,
}

/// Usage in whole numbers, which add up without rounding.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Amounts {
    pub tasks: i64,
    pub input_tokens: i64,
    pub output_tokens: i64,
    pub micro_usd: i64,
}

impl Amounts {
    /// The amounts of one task.
    pub fn of(usage: Option<&Usage>) -> Self {
        let Usage { input_tokens, output_tokens, cost_usd } = usage.cloned().unwrap_or_default();
        let micro_usd = cost_usd.map(|cost| (cost * MICROS_PER_DOLLAR).round() as i64);
        let [input_tokens, output_tokens, micro_usd] = [input_tokens, output_tokens, micro_usd]
            .map(|amount| amount.unwrap_or(0).min(MAX_PER_TASK));
        Self { tasks: 1, input_tokens, output_tokens, micro_usd }
    }

    pub fn negated(self) -> Self {
        Self {
            tasks: -self.tasks,
            input_tokens: -self.input_tokens,
            output_tokens: -self.output_tokens,
            micro_usd: -self.micro_usd,
        }
    }
}

impl AddAssign for Amounts {
    fn add_assign(&mut self, other: Self) {
        self.tasks = self.tasks.saturating_add(other.tasks);
        self.input_tokens = self.input_tokens.saturating_add(other.input_tokens);
        self.output_tokens = self.output_tokens.saturating_add(other.output_tokens);
        self.micro_usd = self.micro_usd.saturating_add(other.micro_usd);
    }
}

impl From<Amounts> for UsageTotal {
    fn from(Amounts { tasks, input_tokens, output_tokens, micro_usd }: Amounts) -> Self {
        Self { tasks, input_tokens, output_tokens, cost_usd: micro_usd as f64 / MICROS_PER_DOLLAR }
    }
}
