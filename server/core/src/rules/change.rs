//! Taking a holder's change. Only the last attempt's counts, and only once the task has ended. The
//! patch of any other is kept too, under a name that cannot be mistaken for it.

use bridge_protocol::{Change, Error, File, FileId, NewChange, Review};

use super::files;
use crate::{TaskRecord, draft::Draft};

/// Makes it the task's change, unless the task has one. Returns whether it did.
pub(super) fn accept(
    draft: &Draft,
    record: &mut TaskRecord,
    new: &NewChange,
) -> Result<bool, Error> {
    if record.task.change.is_some() {
        return Ok(false);
    }
    require_commit("base", &new.base)?;
    require_commit("head", &new.head)?;
    let name = format!("{}.patch", record.task.id);
    let patch = attach_patch(draft, record, new, name)?;
    let NewChange { base, head, branch, files_changed, insertions, deletions, .. } = new.clone();
    let review = (files_changed > 0).then_some(Review::Waiting);
    let change = Change {
        base,
        head,
        branch,
        files_changed,
        insertions,
        deletions,
        patch,
        review,
        url: None,
    };
    record.task.change = Some(change.into());
    Ok(true)
}

/// Keeps the patch of an attempt that does not count.
pub(super) fn set_aside(
    draft: &Draft,
    record: &mut TaskRecord,
    new: &NewChange,
    attempt: u32,
) -> Result<(), Error> {
    // The holder may be repeating a report that was accepted.
    if record.task.change.as_ref().is_some_and(|accepted| accepted.head == new.head) {
        return Ok(());
    }
    let name = format!("{}.attempt-{attempt}{}", record.task.id, Change::REFUSED_PATCH);
    attach_patch(draft, record, new, name).map(drop)
}

/// Readers hand these to git, so they must be full SHA-1 or SHA-256 ids and nothing else.
fn require_commit(field: &str, id: &str) -> Result<(), Error> {
    if matches!(id.len(), 40 | 64) && id.bytes().all(|digit| digit.is_ascii_hexdigit()) {
        return Ok(());
    }
    Err(Error::invalid_params(format!("`change.{field}` must be a commit's full id.")))
}

/// Patches do not count towards the limit on files, which the sender may have used up. An attempt
/// has one, so they are bounded all the same.
fn attach_patch(
    draft: &Draft,
    record: &mut TaskRecord,
    new: &NewChange,
    name: String,
) -> Result<Option<FileId>, Error> {
    let Some(id) = &new.patch else { return Ok(None) };
    let (file, from) = (files::readable(draft, id.parse()?)?, Some(draft.actor()?.to_string()));
    let id = file.id;
    record.task.files.retain(|old| (&old.name, &old.from) != (&name, &from));
    record.task.files.push(File { name, from, ..file });
    Ok(Some(id))
}
