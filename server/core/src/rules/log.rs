//! Adding to a task's log. A line does not change its task, and wakes nobody.

use bridge_protocol::{Error, Logged, params::AppendLog};

use crate::{Effect, draft::Draft};

/// Only the agent that made the latest attempt may write. It may also do so after the task has ended,
/// because a run that was cancelled has its last words then.
pub(super) fn append(
    draft: &mut Draft,
    AppendLog { task_id, mut lines }: AppendLog,
) -> Result<Logged, Error> {
    let (me, record) = (draft.me()?.agent.id, draft.readable_task(task_id)?);
    if record.is_purged || record.attempts.last().is_none_or(|latest| latest.agent != me) {
        return Err(Error::conflict(format!(
            "Only the agent that has started task {task_id} writes its log."
        )));
    }
    let mut last_seq = draft.view.archive.last_log_seq(task_id)?;
    lines.retain(|line| {
        let is_new = line.seq > last_seq;
        last_seq = last_seq.max(line.seq);
        is_new
    });
    if !lines.is_empty() {
        draft.effect(Effect::Logged { task: task_id, audience: record.audience(), lines });
    }
    Ok(Logged { last_seq })
}
