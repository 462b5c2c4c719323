//! Recording uploads, and attaching them to tasks.

use bridge_protocol::{Error, File, FileId, limits};

use crate::{FileRecord, TaskRecord, Write, draft::Draft};

/// The same upload twice is one file, so that a retried call names the same id.
pub(super) fn add(draft: &mut Draft, mut record: FileRecord) -> Result<(), Error> {
    match draft.view.archive.same_file(&record)? {
        Some(known) => record = known,
        None => record.file.id = FileId(draft.new_id()),
    }
    record.uploaded_at = draft.now;
    draft.write(Write::File(record));
    Ok(())
}

/// Adds files that the caller may read. Returns whether any was new to the task.
pub(super) fn attach(
    draft: &Draft,
    record: &mut TaskRecord,
    ids: Option<Vec<String>>,
) -> Result<bool, Error> {
    let mut files = record.task.files.clone();
    for id in ids.into_iter().flatten() {
        let file = readable(draft, id.parse()?)?;
        if files.iter().all(|attached| attached.id != file.id) {
            files.push(File { from: Some(draft.actor()?.to_string()), ..file });
            if files.len() > limits::FILES_PER_TASK {
                return Err(Error::too_many_files());
            }
        }
    }
    Ok(std::mem::replace(&mut record.task.files, files).len() < record.task.files.len())
}

pub(super) fn readable(draft: &Draft, id: FileId) -> Result<File, Error> {
    let archive = draft.view.archive;
    let tasks = || {
        let ids = archive.tasks_with_file(id)?.into_iter();
        // A task that was just pruned, or whose record is damaged, grants nothing.
        Ok(ids.filter_map(|task| draft.task(task).ok()).map(Ok))
    };
    let record = draft.reader()?.file(id, archive.file(id)?, draft.state(), tasks)?;
    Ok(record.ok_or_else(|| Error::file_not_found(id))?.file)
}
