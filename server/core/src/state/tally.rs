//! A running sum for each token.

use std::collections::HashMap;

#[derive(Debug, Default)]
pub(super) struct Tally(HashMap<String, usize>);

impl Tally {
    pub(super) fn get(&self, token: &str) -> usize {
        self.0.get(token).copied().unwrap_or(0)
    }

    /// Adds `amount` for something that has come, or subtracts it for something that has gone.
    pub(super) fn set(&mut self, token: &str, amount: usize, present: bool) {
        match self.0.get_mut(token) {
            Some(sum) if present => *sum += amount,
            Some(sum) => *sum -= amount,
            None => _ = self.0.insert(token.into(), amount),
        }
    }
}
