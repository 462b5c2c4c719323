//! A page of a list, bounded in entries and in bytes.

use std::ops::ControlFlow;

use bridge_protocol::limits;

use super::Result;

pub(crate) struct Page<T> {
    pub(crate) entries: Vec<T>,
    pub(crate) has_more: bool,
    limit: usize,
    weight: usize,
}

impl<T> Page<T> {
    /// The cursor for the next page, if there are more entries.
    pub(crate) fn next<K>(&self, key_of: impl FnOnce(&T) -> K) -> Option<K> {
        self.entries.last().filter(|_| self.has_more).map(key_of)
    }

    pub(crate) fn map<U>(self, convert: impl FnMut(T) -> U) -> Page<U> {
        let Self { entries, has_more, limit, weight } = self;
        Page { entries: entries.into_iter().map(convert).collect(), has_more, limit, weight }
    }

    pub(super) fn new(limit: usize) -> Self {
        Self { entries: Vec::new(), has_more: false, limit, weight: 0 }
    }

    /// Adds entries until the page is full.
    pub(super) fn fill(
        mut self,
        entries: impl Iterator<Item = Result<T>>,
        weight_of: impl Fn(&T) -> usize,
    ) -> Result<Self> {
        for entry in entries {
            if self.offer(entry?, &weight_of).is_break() {
                break;
            }
        }
        Ok(self)
    }

    pub(super) fn offer(&mut self, entry: T, weight_of: impl Fn(&T) -> usize) -> ControlFlow<()> {
        self.has_more = self.entries.len() == self.limit || self.weight > limits::PAGE_BYTES;
        if self.has_more {
            return ControlFlow::Break(());
        }
        self.weight += weight_of(self.entries.push_mut(entry));
        ControlFlow::Continue(())
    }
}
