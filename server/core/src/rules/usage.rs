//! Recording what a task has used, on the task and in the ledger.

use bridge_protocol::{Amounts, params::Update};

use crate::{LedgerKey, TaskRecord, Write, draft::Draft};

/// Takes the usage that a holder reports. The ledger has an ended task already, and is corrected.
pub(super) fn record(draft: &mut Draft, record: &mut TaskRecord, params: &Update) {
    let counted = record.task.status.has_ended().then(|| entry(draft, record));
    record.task.usage = params.usage.clone().or(record.task.usage.take());
    record.task.ran_with = params.ran_with.clone().or(record.task.ran_with.take());
    if let Some((key, amounts)) = counted {
        draft.write(Write::Used(key, amounts.negated()));
        count(draft, record);
    }
}

/// Adds a task that has ended to the ledger.
pub(super) fn count(draft: &mut Draft, record: &TaskRecord) {
    let (key, amounts) = entry(draft, record);
    draft.write(Write::Used(key, amounts));
}

fn entry(draft: &Draft, record: &TaskRecord) -> (LedgerKey, Amounts) {
    record.ledger_entry(record.task.to_agent.and_then(|id| draft.agent(id)).map(|it| &it.agent))
}
