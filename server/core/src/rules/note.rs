//! The note that an update leaves in a task's history.

use bridge_protocol::{Error, News, Subject, params::Update};

use crate::{TaskRecord, draft::Draft};

/// Joins the update's `note` and a `result` that is not recorded as the outcome.
pub(super) fn of(params: &Update) -> Option<String> {
    let parts: Vec<_> =
        params.note.as_deref().into_iter().chain(params.result.as_deref()).collect();
    (!parts.is_empty()).then(|| parts.join("\n\n"))
}

/// The refusal of an update that would change nothing and say nothing.
pub(super) fn missing() -> Error {
    Error::invalid_params("Give a `status`, a `note` or both.")
}

/// Whether the task's sender has added a note that its holder has not read.
pub(super) fn is_unread(draft: &Draft, record: &TaskRecord) -> Result<bool, Error> {
    let Some(holder) = record.task.to_agent else { return Ok(false) };
    let unread = draft.view.archive.unread(holder, Subject::Task(record.task.id))?;
    Ok(unread.is_some_and(|unread| unread.news == News::Note))
}
