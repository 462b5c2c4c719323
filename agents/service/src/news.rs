//! Finds, in the hub's stream of changes, what a person should hear of: something that needs them, and the end
//! of a task that a person sent.

use std::{collections::HashMap, convert::Infallible, time::Duration};

use bridge_client::{Rest, Watched};
use bridge_protocol::{Agent, AgentId, QuestionKind, Task, TaskId, TaskStatus};
use tokio_stream::StreamExt;

use crate::desktop::{Desktop, Notice};

const RECONNECT: Duration = Duration::from_secs(2);

/// Remembers what was told, so that a new connection repeats nothing and misses nothing that its snapshot has.
#[derive(Default)]
struct Tracker {
    /// An operator's token sees other people's tasks and agents too, which are no news to this one.
    owner: String,
    /// The open tasks, each with what it needs a person for.
    open: HashMap<TaskId, Option<String>>,
    /// `None` before the first snapshot, whose ended tasks are old news.
    newest: Option<TaskId>,
    complaints: HashMap<AgentId, String>,
}

pub(crate) async fn tell(hub: &Rest, desktop: &Desktop) -> Infallible {
    let mut tracker = Tracker::default();
    loop {
        if let Ok(me) = hub.whoami().await
            && let Ok(mut changes) = hub.watch().await
        {
            tracker.owner = me.owner;
            while let Some(change) = changes.next().await {
                let notices = Watched::of(&change).map(|it| tracker.take_in(it));
                notices.into_iter().flatten().for_each(|notice| desktop.show(notice));
            }
        }
        tokio::time::sleep(RECONNECT).await;
    }
}

impl Tracker {
    fn take_in(&mut self, change: Watched) -> Vec<Notice> {
        let (agents, tasks) = match change {
            Watched::Task(task) => (Vec::new(), vec![*task]),
            Watched::Agent(agent) => return self.of_agent(*agent).into_iter().collect(),
            Watched::Snapshot { agents, tasks, .. } => (agents, tasks),
        };
        let mut notices: Vec<_> = tasks.iter().filter_map(|task| self.of_task(task)).collect();
        notices.extend(agents.into_iter().filter_map(|agent| self.of_agent(agent)));
        self.newest = tasks.iter().map(|task| task.id).chain(self.newest).chain([TaskId(0)]).max();
        notices
    }

    fn of_task(&mut self, task: &Task) -> Option<Notice> {
        let Task { id, title, .. } = task;
        if task.status.has_ended() {
            let is_news = self.open.remove(id).is_some() || self.newest.is_some_and(|it| *id > it);
            let summary = match task.status {
                TaskStatus::Done => format!("{id} is done"),
                TaskStatus::Failed => format!("{id} has failed"),
                TaskStatus::Cancelled => format!("{id} is cancelled"),
                TaskStatus::Pending | TaskStatus::InProgress | TaskStatus::InputRequired => {
                    return None;
                }
            };
            let change = task.change.as_ref().map(|it| format!(" ({})", it.summary()));
            let body = format!("{title}{}", change.unwrap_or_default());
            return (is_news && task.is_from_person() && task.from_owner == self.owner)
                .then_some(Notice { summary, body });
        }
        let (key, what) = need_of(task, &self.owner).unzip();
        let is_new = self.open.insert(*id, key.clone()).flatten() != key;
        let summary = format!("{id} {}", what.filter(|_| is_new)?);
        Some(Notice { summary, body: title.to_string() })
    }

    /// A conversation's attention is mostly a dialog that its user is looking at, so only a worker's is news.
    fn of_agent(&mut self, agent: Agent) -> Option<Notice> {
        let Some(complaint) =
            agent.attention.clone().filter(|_| agent.is_worker && agent.owned_by == self.owner)
        else {
            self.complaints.remove(&agent.id);
            return None;
        };
        let is_new =
            self.complaints.insert(agent.id, complaint.clone()).as_ref() != Some(&complaint);
        is_new
            .then(|| Notice { summary: format!("{} needs you", agent.address()), body: complaint })
    }
}

/// What tells this need from the task's next one, and the need in words. A question's own text stays off a screen
/// that may be locked.
fn need_of(task: &Task, owner: &str) -> Option<(String, &'static str)> {
    if !task.is_up_to(owner) {
        return None;
    }
    if task.awaits_acceptance {
        return Some(("acceptance".into(), "waits for you to accept it"));
    }
    if let Some(question) = task.question.as_ref().filter(|it| it.needs_person) {
        let what = match question.kind {
            QuestionKind::Approval => "needs your approval",
            QuestionKind::Question => "has a question",
        };
        return Some((question.id.clone(), what));
    }
    if task.stalled {
        return Some(("stalled".into(), "has stalled"));
    }
    task.attention.clone().map(|attention| (attention, "is held up"))
}

#[cfg(test)]
mod tests {
    use bridge_protocol::{HUB_OWNER, Stats};
    use serde_json::{Value, json};

    use super::*;

    fn task(id: &str, changes: Value) -> Task {
        let mut task = json!({
            "id": id, "title": "T", "description": "", "status": "IN_PROGRESS", "from_name": "operator:ann",
            "delivery": "read", "attempt": 1, "max_attempts": 1, "stalled": false, "depends_on": [],
            "dependency_results": [], "files": [], "created_at": "2027-01-01T00:00:00Z",
            "updated_at": "2027-01-01T00:00:00Z",
        });
        task.as_object_mut().unwrap().extend(changes.as_object().unwrap().clone());
        serde_json::from_value(task).unwrap()
    }

    fn told(tracker: &mut Tracker, tasks: Vec<Task>) -> Vec<String> {
        let snapshot = Watched::Snapshot { agents: Vec::new(), tasks, stats: Stats::default() };
        tracker.take_in(snapshot).into_iter().map(|notice| notice.summary).collect()
    }

    #[test]
    fn what_happened_while_the_laptop_slept_is_told_once() {
        let mut tracker = Tracker { owner: HUB_OWNER.into(), ..Tracker::default() };
        let done = json!({"status": "DONE"});
        let asks = |id| json!({"question": {"id": id, "kind": "approval", "text": "", "needs_person": true}});
        let evening =
            vec![task("t-3", asks("q1")), task("t-2", json!({})), task("t-1", done.clone())];
        assert_eq!(told(&mut tracker, evening), ["t-3 needs your approval"]);

        let morning = vec![
            task("t-5", json!({"status": "DONE", "from_agent": "a-1", "from_name": "web/claude"})),
            task("t-4", json!({"status": "FAILED"})),
            task("t-3", asks("q2")),
            task("t-2", done.clone()),
            task("t-1", done),
        ];
        assert_eq!(
            told(&mut tracker, morning.clone()),
            ["t-4 has failed", "t-3 needs your approval", "t-2 is done"]
        );
        assert_eq!(told(&mut tracker, morning), [""; 0]);
    }

    #[test]
    fn only_its_own_persons_needs_are_told() {
        let mut tracker = Tracker { owner: "ann".into(), ..Tracker::default() };
        let held =
            |from, to| json!({"from_owner": from, "to_owner": to, "awaits_acceptance": true});
        let approval = json!({"id": "q1", "kind": "approval", "text": "", "needs_person": true});
        let tasks = vec![
            task("t-4", held("bob", "ann")),
            task("t-3", held("ann", "bob")),
            task("t-2", json!({"from_owner": "ann", "to_owner": "bob", "question": approval})),
            task("t-1", json!({"from_owner": "bob", "to_owner": "bob", "stalled": true})),
        ];
        assert_eq!(told(&mut tracker, tasks), ["t-4 waits for you to accept it"]);
    }
}
