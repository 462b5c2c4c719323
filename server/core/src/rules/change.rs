//! Recording a holder's change. Only the last attempt's change counts, and only once the task has ended.
//! The patch of any other attempt is kept too, under a name that says so.

use bridge_protocol::{Change, Error, File, FileId, NewChange, is_commit_id, params::Update};

use super::files;
use crate::{TaskRecord, draft::Draft};

/// Makes an update's change the task's, unless the task has one already. Returns whether it did.
pub(super) fn accept(
    draft: &Draft,
    record: &mut TaskRecord,
    params: &Update,
) -> Result<bool, Error> {
    let (Some(new), None) = (&params.change, &record.task.change) else { return Ok(false) };
    require_commit("change.base", &new.base)?;
    require_commit("change.head", &new.head)?;
    let id = record.task.id;
    let change = Change {
        patch: attach(draft, record, new.patch.as_deref(), format!("{id}.patch"))?,
        bundle: attach(draft, record, new.bundle.as_deref(), format!("{id}.bundle"))?,
        whole_patch: attach(
            draft,
            record,
            new.whole_patch.as_deref(),
            format!("{id}.whole.patch"),
        )?,
        repository: draft.me()?.agent.repository.clone(),
        ..new.clone().into()
    };
    record.task.change = Some(change.into());
    record.task.verification = params.verification.clone().map(Box::new);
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
    attach(draft, record, new.patch.as_deref(), name).map(drop)
}

/// Readers hand these to git, so they must be full SHA-1 or SHA-256 ids and nothing else.
pub(super) fn require_commit(field: &str, id: &str) -> Result<(), Error> {
    if is_commit_id(id) {
        return Ok(());
    }
    Err(Error::invalid_params(format!("`{field}` must be a commit's full id.")))
}

/// Patches and bundles do not count towards the limit on files, which the sender may have used up. An
/// attempt has one of each, so they are bounded all the same.
pub(super) fn attach(
    draft: &Draft,
    record: &mut TaskRecord,
    id: Option<&str>,
    name: String,
) -> Result<Option<FileId>, Error> {
    let Some(id) = id else { return Ok(None) };
    let (file, from) = (files::readable(draft, id.parse()?)?, Some(draft.actor()?.to_string()));
    let id = file.id;
    record.task.files.retain(|old| (&old.name, &old.from) != (&name, &from));
    record.task.files.push(File { name, from, ..file });
    Ok(Some(id))
}
