//! Who may say yes to what runs on an agent's machine.

use bridge_protocol::{Error, Task};

use crate::{Person, draft::Draft};

/// Only the agent's owner may, or an operator who is not the task's sender: nobody lets their own work loose on
/// another person's machine. `act` is what the caller wants to do to the task, such as "accept".
pub(super) fn require(draft: &Draft, task: &Task, act: &str) -> Result<(), Error> {
    let owner = task.to_owner.as_deref().unwrap_or(&task.from_owner);
    let Some(Person { principal, is_operator }) = draft.person() else {
        return Err(Error::forbidden(format!(
            "Only a person can {act} task {}, and an agent's token cannot. Tell your user that it \
             waits for {owner}.",
            task.id
        )));
    };
    if *principal.owner == *owner || (*is_operator && *principal.owner != task.from_owner) {
        return Ok(());
    }
    Err(Error::forbidden(format!(
        "Task {} is for an agent of {owner}, so it is up to {owner} to {act} it.",
        task.id
    )))
}
