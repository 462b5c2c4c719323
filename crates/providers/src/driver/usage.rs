//! Counting what a task uses, across resumes and kills. Some CLIs report what each step used, and others
//! a running total that may or may not outlast their process.

use serde::{Deserialize, Serialize};
use serde_json::Value;

/// A count is `None` until something has reported it.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub input_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
    pub cost_usd: Option<f64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Tally {
    /// What the task has used, in all its runs.
    pub spent: Spending,
    /// The running totals that the CLI last reported for its conversation.
    pub meter: Spending,
}

impl Spending {
    /// A negative count is dropped, because the hub would refuse the outcome that carries it.
    pub(crate) fn tokens(input: &Value, output: &Value) -> Self {
        let count = |value: &Value| value.as_i64().filter(|count| *count >= 0);
        Self { input_tokens: count(input), output_tokens: count(output), cost_usd: None }
    }

    pub(crate) fn cost(dollars: Option<f64>) -> Self {
        Self { cost_usd: dollars.filter(|cost| *cost >= 0.0), ..Self::default() }
    }

    pub fn add(&mut self, more: Self) {
        let tokens = |a: Option<i64>, b| a.into_iter().chain(b).reduce(i64::saturating_add);
        self.input_tokens = tokens(self.input_tokens, more.input_tokens);
        self.output_tokens = tokens(self.output_tokens, more.output_tokens);
        self.cost_usd = self.cost_usd.into_iter().chain(more.cost_usd).reduce(|a, b| a + b);
    }

    /// How far each count is above that in `earlier`.
    pub(crate) fn beyond(self, earlier: Self) -> Self {
        let tokens = |now: Option<i64>, then: Option<i64>| Some((now? - then.unwrap_or(0)).max(0));
        Self {
            input_tokens: tokens(self.input_tokens, earlier.input_tokens),
            output_tokens: tokens(self.output_tokens, earlier.output_tokens),
            cost_usd: self.cost_usd.map(|now| (now - earlier.cost_usd.unwrap_or(0.0)).max(0.0)),
        }
    }
}

impl Tally {
    /// Takes in running totals, and counts what they have risen by. A total that has fallen adds
    /// nothing, so nothing is ever counted twice.
    pub(crate) fn read_meter(&mut self, totals: Spending) {
        self.spent.add(totals.beyond(self.meter));
        self.meter = Spending {
            input_tokens: totals.input_tokens.or(self.meter.input_tokens),
            output_tokens: totals.output_tokens.or(self.meter.output_tokens),
            cost_usd: totals.cost_usd.or(self.meter.cost_usd),
        };
    }
}
