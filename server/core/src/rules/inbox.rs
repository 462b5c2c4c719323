//! Read receipts.

use std::collections::BTreeSet;

use bridge_protocol::{Acknowledged, Delivery, Error, InboxId, Message, Subject};

use crate::{Effect, Write, draft::Draft};

/// Marks entries as read. An entry that is gone, or was replaced by newer news, is skipped.
pub(super) fn acknowledge(draft: &mut Draft, ids: Vec<InboxId>) -> Result<Acknowledged, Error> {
    let me = draft.me()?.agent.id;
    let mut read = BTreeSet::new();
    for InboxId { subject, serial, is_preview } in ids {
        let Some(unread) = draft.view.archive.unread(me, subject)? else { continue };
        if serial.is_some_and(|serial| serial != unread.serial) || !read.insert(subject) {
            continue;
        }
        draft.write(Write::Read(me, subject));
        match subject {
            Subject::Task(_) if is_preview => {}
            Subject::Task(id) => {
                let mut record = draft.task(id)?;
                if record.offered_to() == Some(me) && record.task.delivery != Delivery::Read {
                    record.task.delivery = Delivery::Read;
                    draft.put_task(record, "read", None);
                }
            }
            Subject::Message(id) => {
                if let Some(message) = draft.view.archive.message(id)? {
                    draft.effect(Effect::Message(Message { delivery: Delivery::Read, ..message }));
                }
            }
        }
    }
    Ok(Acknowledged { read: read.len() })
}
