//! Asking in a chat about other people's tasks for the gateway's owner's agents.

use std::{convert::Infallible, sync::Arc, time::Duration};

use bridge_protocol::{Acceptance, AgentId, Error, Role, Task, params::Update};
use serde::{Deserialize, Serialize};

use super::{ChatTasks, OPEN_TASKS, holder};
use crate::{
    Channel, Gateway,
    service::{
        Outbox,
        choice::Choice,
        front_end::{Button, Card, Tone},
    },
};

const POLL_PERIOD: Duration = Duration::from_secs(2);
const DESCRIPTION_CHARS: usize = 3_000;

#[derive(Clone, Default, Serialize, Deserialize)]
pub(super) struct Accepting {
    /// The chat that last said `#accept`.
    pub(super) channel: Option<Channel>,
}

impl ChatTasks {
    pub(in crate::chat) async fn ask_here(&self, channel: &Channel) -> Result<String, Error> {
        let me = self.hub.whoami().await?;
        if !matches!(me.role, Role::Member | Role::Operator) {
            return Err(Error::forbidden(
                "Only a person accepts work. Put a member's token in GATEWAY_OPERATOR_TOKEN, and restart the gateway.",
            ));
        }
        self.accepting.change(|accepting| accepting.channel = Some(channel.clone()))?;
        Ok(format!(
            "From now on I ask here about other people's tasks for the agents of {}.",
            me.owner
        ))
    }

    pub(in crate::chat) async fn accept(&self, answer: Update) -> Result<String, Error> {
        let (id, acceptance) = (answer.task_id, answer.accept);
        let task = self.hub.update(answer).await?.value;
        Ok(match acceptance {
            Some(Acceptance::Decline) => format!("Declined {id}."),
            Some(Acceptance::Always) => {
                format!("Accepted {id}, and from now on the work of {} there.", task.from_owner)
            }
            Some(Acceptance::Once) | None => format!("Accepted {id}."),
        })
    }

    /// Follows each task that waits for a yes, so that its approvals and its result come to the chat too.
    pub(in crate::chat) async fn look_for_held_tasks(
        self: &Arc<Self>,
        gateway: &Gateway,
    ) -> Infallible {
        loop {
            tokio::time::sleep(POLL_PERIOD).await;
            let Some(channel) = self.accepting.get().channel.clone() else { continue };
            let held = self.hub.tasks_to_accept().await;
            let held =
                held.inspect_err(|error| tracing::debug!("cannot look for held tasks: {error}"));
            // Half of the places stay free for the chats' own tasks.
            for task in held.unwrap_or_default().iter().take(OPEN_TASKS / 2) {
                self.adopt(gateway, task.id, &channel);
            }
        }
    }

    /// Keeps the chat's question about `task` in step with it. `asked_for` is the agent that the open one names.
    pub(super) async fn show_hold(
        &self,
        task: &Task,
        asked_for: &mut Option<AgentId>,
        outbox: &Outbox,
    ) {
        let held_for = task.to_agent.filter(|_| task.awaits_acceptance);
        if held_for == *asked_for {
            return;
        }
        let key = format!("{}-accept", task.id);
        if asked_for.take().is_some() {
            outbox.settle(&key);
        }
        let Some(agent) = held_for else { return };
        // A task that this chat has sent waits for someone else.
        if self.hub.whoami().await.is_ok_and(|me| task.decider() != Some(&me.owner)) {
            return;
        }
        let button = |label: String, answer| Button {
            label,
            value: Choice::Acceptance { task: task.id, agent, answer }.to_string(),
        };
        let buttons = vec![
            button("Accept".into(), Acceptance::Once),
            button(format!("Always from {}", task.from_owner), Acceptance::Always),
            button("Decline".into(), Acceptance::Decline),
        ];
        outbox.ask(&key, card(task), buttons);
        *asked_for = held_for;
    }
}

fn card(task: &Task) -> Card {
    let title = format!("{} has a task for {}: {}", task.from_owner, holder(task), task.id);
    let start = bridge_text::prefix(&task.description, DESCRIPTION_CHARS);
    let mut body = format!("{}\n\n{start}", task.title).trim_end().to_owned();
    if start.len() < task.description.len() || !task.files.is_empty() {
        body += "\n\nThere is more to it than this, which the dashboard shows.";
    }
    Card { title, body, tone: Tone::Asking, is_monospaced: false }
}
