//! Changes as a model sees them: without what only programs use, and with what to do about them.

use serde::Deserialize;
use serde_json::Value;

use crate::{AgentId, Review, Task};

/// Returns the task, if it has anything to do with commits.
pub(super) fn trim(shown: &mut Value) -> Option<Task> {
    let has_commits = ["change", "sent", "built_on"].iter().any(|name| !shown[name].is_null());
    let task = has_commits.then(|| Task::deserialize(&*shown).ok())??;
    let fields = shown.as_object_mut()?;
    for name in ["sent", "built_on", "verification"] {
        fields.shift_remove(name);
    }
    let mut files = task.files.iter();
    shown["files"]
        .as_array_mut()?
        .retain(|_| files.next().is_some_and(|file| !task.is_for_programs(file)));
    if let Some(change) = &task.change {
        shown["change"]["summary"] = change.summary().into();
    }
    Some(task)
}

pub(super) fn advise(shown: &mut Value, me: Option<AgentId>) {
    let Some(task) = trim(shown) else { return };
    if task.change.as_ref().is_some_and(|it| it.review == Some(Review::Waiting))
        && task.to_agent != me
    {
        let id = task.id;
        shown["next"] = format!(
            "To look at the change, read its patch. To revise it, call task_delegate with follows {id}. If your \
             user wants it, run `agent-bridge merge {id}`, or `agent-bridge apply {id}` for the files alone."
        )
        .into();
    }
}
