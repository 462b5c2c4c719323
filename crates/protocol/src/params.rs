//! The parameters of each operation. Models read the comments on the fields, and pay for them in
//! every conversation: keep them short.

mod rest;

use std::time::Duration;

use serde::Serialize;
use serde_json::{Value, json};

pub use self::rest::{NewToken, Pause, ReadHistory, ReadLog, ReadUsage, SearchTasks, Upload};
use crate::{
    Acceptance, Accepts, AgentId, AgentStatus, Decision, Error, InboxId, Land, LogLine, Name,
    NewChange, QuestionKind, RanWith, RecipeSummary, Remark, Review, Seconds, Sent, Source, Start,
    TaskId, TaskRole, TaskStatus, Text, Time, Title, Usage, Verification,
    input::{Input, parameters},
    limits,
};

parameters! {
    pub struct Register {
        /// What others call you. Reuse it to get your tasks back.
        name: Name,
        /// The repository that you work in.
        project: Option<Name>,
        /// What you can be asked to do, a word or two each.
        skills: Option<Vec<Name>>,
        /// A sentence on what you work on.
        description: Option<Remark>,
        capabilities: Option<CapabilityList>,
    } for programs {
        /// A key for one conversation, by which it is recognised when it comes back.
        instance: Option<Title>,
        machine: Option<Name>,
        client: Option<Name>,
        wake: Option<Name>,
        /// The people and the tokens whose work it takes without asking its owner.
        allow_from: Option<Vec<Name>>,
        dial: Option<Dial>,
        /// Which work a new conversation takes. With `replies` it gets no absent agent's tasks.
        accepts: Option<Accepts>,
        is_worker: Option<bool>,
        repository: Option<Repository>,
        /// The agents that a worker can run, its default first.
        providers: Option<Vec<Name>>,
        /// The most that a worker lets one task cost.
        budget_usd: Option<f64>,
        /// Some of the commits that a worker has.
        commits: Option<Vec<String>>,
        /// How a worker does its tasks.
        recipe: Option<RecipeSummary>,
    }

    /// What tells one repository from another: a remote, a root commit or both.
    #[derive(PartialEq, serde::Deserialize)]
    pub struct Repository {
        /// Like `github.com/acme/api`: with no scheme, user or password.
        remote: Option<String>,
        root: Option<String>,
        /// The name of its folder, if `project` is only that and not a name that somebody chose.
        folder: Option<String>,
    }

    /// A slow `agent.register` from an old connection can arrive after the program has reconnected.
    /// So the program numbers its connections, and the hub refuses a number lower than one it has seen.
    pub struct Dial {
        /// A name that is the same for all of the program's connections.
        link: Name,
        number: u32,
    }

    #[derive(Default)]
    pub struct CapabilityList {
        mcp_servers: Option<Vec<Name>>,
        skills: Option<Vec<Name>>,
        description: Option<Remark>,
    }

    #[derive(Default)]
    pub struct Beat {} for programs {
        /// The agent is at work, which a beat from a timer does not show.
        working: bool,
        /// Also return what is unread, and the length of a lease.
        detail: bool,
    }

    #[derive(Default)]
    pub struct UpdateStatus {
        status: Option<AgentStatus>,
        /// direct: only tasks addressed to you. replies: no new tasks.
        accepts: Option<Accepts>,
        /// No new tasks until this RFC 3339 time. A past time resumes.
        paused_until: Option<Time>,
    } for programs {
        /// The wake route, or `off`.
        wake: Option<Name>,
        /// What a person is needed for. A `status` without it clears it.
        attention: Option<Title>,
        /// Some of the commits that a worker has.
        commits: Option<Vec<String>>,
        /// The branch of a worker's checkout, or `HEAD` if that is on none.
        branch: Option<Title>,
    }

    #[derive(Default)]
    pub struct ListAgents {
        project: Option<Name>,
        skill: Option<Name>,
        status: Option<AgentStatus>,
        limit: PageSize,
        /// The last id of the previous page.
        after: Option<AgentId>,
    } for programs {
        /// Leave out the OFFLINE ones.
        live: bool,
        /// Only those that need a person.
        needs_attention: bool,
        /// The OFFLINE ones after all the others.
        live_first: bool,
        /// Only the workers that can start from a sender's commits.
        takes_commits: bool,
    }

    pub struct SendMessage {
        text: Remark,
        /// An agent's id, name or project/name.
        to_agent: Option<Title>,
        /// Or every agent of this project.
        to_project: Option<Name>,
    }

    pub struct Delegate {
        /// One line.
        title: Title,
        /// All that the other agent needs: it sees nothing of your conversation.
        description: Option<Text>,
        /// An agent's id, name or project/name.
        to_agent: Option<Title>,
        /// Instead of to_agent: any agent of this project.
        to_project: Option<Name>,
        /// Instead of to_agent: any agent with this skill.
        skill: Option<Name>,
        /// Tasks that must be DONE first. It gets their results.
        depends_on: Option<Vec<TaskId>>,
        /// The task that this is part of. Cancelling that cancels this.
        parent_task: Option<TaskId>,
        /// Fail it if it has not ended by then.
        timeout_seconds: Option<Seconds>,
        /// Above 1, started work may be redone if its agent vanishes.
        max_attempts: Option<u32>,
        /// Ids from POST /api/files.
        files: Option<Vec<String>>,
        /// For a worker: one of its providers, such as codex.
        provider: Option<Name>,
        /// For a worker: the model.
        model: Option<Name>,
        /// For a worker: the most that it may cost.
        budget_usd: Option<f64>,
        /// For a worker: a branch, commit or task to start from. By default, your tree as it is.
        base: Option<Title>,
        /// An ended task to revise, with the same agent and branch.
        follows: Option<TaskId>,
    } for programs {
        source: Option<Source>,
        sent: Option<Sent>,
        /// The agent to route to, if it is eligible.
        prefer: Option<AgentId>,
        /// The task that this is another try at. It fills in whatever is not given.
        repeats: Option<TaskId>,
    }

    pub struct Update {
        task_id: TaskId,
        status: Option<TaskStatus>,
        /// With DONE, the whole answer for the sender. With FAILED, why.
        result: Option<Text>,
        /// Progress, a question or an answer. As its sender, also more instructions.
        note: Option<Remark>,
        /// Ids from POST /api/files.
        files: Option<Vec<String>>,
        /// As its sender, give it to this agent instead.
        to_agent: Option<Title>,
    } for programs {
        /// The attempt that this update belongs to.
        attempt: Option<u32>,
        /// The question or approval that this update answers.
        question_id: Option<String>,
        /// The answer to an approval. `note` is then a comment on it.
        decision: Option<Decision>,
        /// The note answers nothing, even if a question is open.
        only_note: Option<bool>,
        /// With INPUT_REQUIRED, what kind of question the note is.
        question_kind: Option<QuestionKind>,
        usage: Option<Usage>,
        /// With `usage`, the agent that a worker ran.
        ran_with: Option<RanWith>,
        /// With the outcome, or after the task was cancelled or timed out.
        change: Option<NewChange>,
        /// From a worker, once it has made the task's worktree.
        start: Option<Start>,
        /// What has become of an ended task's change.
        review: Option<Review>,
        /// With `review` or `landed`, the change's pull request.
        url: Option<Title>,
        /// With `change`, what the check and the reviewer said.
        verification: Option<Verification>,
        /// From a person: has the task's worker land its change.
        land: Option<Land>,
        /// With `land`, the worker's `branch`.
        branch: Option<Title>,
        /// From a worker that was asked to `land`: whether it did. `note` says more.
        landed: Option<bool>,
        /// From the owner of the agent that the task waits for. `to_agent` is then the agent that was shown.
        accept: Option<Acceptance>,
    }

    #[derive(Default)]
    pub struct ListTasks {
        /// Both by default.
        role: Option<TaskRole>,
        status: Option<TaskStatus>,
        /// Only those open, or ended in the last so many seconds: 86400 for a day.
        since: Option<Seconds>,
        limit: PageSize,
        /// The last id of the previous page.
        after: Option<TaskId>,
    }

    pub struct GetTask {
        task_id: TaskId,
        /// The next_offset of a result that was cut.
        offset: Option<u32>,
    } for programs {
        /// Mark nothing as read.
        peek: bool,
    }

    pub struct Wait {
        task_ids: Vec<TaskId>,
        /// 25 by default, 240 at most.
        timeout_seconds: Option<Seconds>,
    } for programs {
        /// Mark nothing as read.
        peek: bool,
    }

    #[derive(Default)]
    pub struct Pending {
        /// Wait up to this long (240 at most) for something to arrive.
        wait_seconds: Option<Seconds>,
        /// Also return recent news that you have read.
        include_read: bool,
    } for programs {
        /// Mark nothing as read.
        peek: bool,
    }

    pub struct Ack {} for programs {
        ids: Vec<InboxId>,
    }

    pub struct AppendLog {} for programs {
        task_id: TaskId,
        /// A line whose `seq` is not above that of the log's last line is skipped, so a call is safe
        /// to repeat.
        lines: Vec<LogLine>,
    }
}

impl Repository {
    /// Forks share a root commit, so that counts only where one of the two has no remote.
    pub fn is_same_as(&self, other: &Self) -> bool {
        match (&self.remote, &other.remote) {
            (Some(ours), Some(theirs)) => ours == theirs,
            _ => self.root.is_some() && self.root == other.root,
        }
    }
}

impl Register {
    pub fn named(name: Name) -> Self {
        Self {
            name,
            project: None,
            skills: None,
            description: None,
            capabilities: None,
            instance: None,
            machine: None,
            client: None,
            wake: None,
            allow_from: None,
            dial: None,
            accepts: None,
            is_worker: None,
            repository: None,
            providers: None,
            commits: None,
            recipe: None,
            budget_usd: None,
        }
    }
}

impl Delegate {
    pub fn titled(title: Title) -> Self {
        Self {
            title,
            description: None,
            to_agent: None,
            to_project: None,
            skill: None,
            depends_on: None,
            parent_task: None,
            timeout_seconds: None,
            max_attempts: None,
            files: None,
            provider: None,
            model: None,
            budget_usd: None,
            base: None,
            follows: None,
            source: None,
            sent: None,
            prefer: None,
            repeats: None,
        }
    }

    /// The query for the agents that the task could be routed to. `None` if it names its agent.
    pub fn candidates(&self) -> Option<ListAgents> {
        let is_routed =
            self.to_agent.is_none() && (self.to_project.is_some() || self.skill.is_some());
        is_routed.then(|| ListAgents {
            project: self.to_project.clone(),
            skill: self.skill.clone(),
            live: true,
            ..ListAgents::default()
        })
    }
}

impl Update {
    pub fn of(task_id: TaskId) -> Self {
        Self {
            task_id,
            status: None,
            result: None,
            note: None,
            files: None,
            to_agent: None,
            attempt: None,
            question_id: None,
            decision: None,
            only_note: None,
            question_kind: None,
            usage: None,
            ran_with: None,
            change: None,
            start: None,
            review: None,
            url: None,
            verification: None,
            land: None,
            branch: None,
            landed: None,
            accept: None,
        }
    }
}

impl Wait {
    pub fn timeout(&self) -> Duration {
        self.timeout_seconds.map_or(limits::DEFAULT_WAIT, |seconds| seconds.0.min(limits::WAIT))
    }
}

impl Pending {
    pub fn timeout(&self) -> Duration {
        self.wait_seconds.map_or(Duration::ZERO, |seconds| seconds.0.min(limits::WAIT))
    }
}

parameters! {
    /// The proxy's `remote_skill`.
    pub struct RemoteSkill {
        skill: Name,
        /// What to do.
        action: Remark,
        /// Its inputs.
        params: Option<Inputs>,
        to_project: Option<Name>,
        files: Option<Vec<String>>,
        /// How long to wait: 25 by default, 240 at most.
        timeout_seconds: Option<Seconds>,
    }
}

impl RemoteSkill {
    pub fn delegation(self) -> Result<Delegate, Error> {
        let Self { skill, action, params, to_project, files, .. } = self;
        let headline = format!("{skill}: {}", action.trim().lines().next().unwrap_or_default());
        let title = bridge_text::prefix(&headline, limits::TITLE_CHARS).parse()?;
        let mut description = format!("Use your skill \"{skill}\" for this:\n\n{action}");
        description.extend(params.map(|Inputs(inputs)| format!("\n\nInputs:\n{inputs}")));
        let description = (description.parse().map(Some))
            .map_err(|error| Error::limit(format!("With `params`, the description {error}.")))?;
        Ok(Delegate {
            description,
            skill: Some(skill),
            to_project,
            files,
            ..Delegate::titled(title)
        })
    }
}

/// Advertised as an object, and passed on as text whatever it is.
#[derive(Clone, Debug, Serialize)]
pub struct Inputs(Text);

impl Input for Inputs {
    fn read(value: Value) -> Result<Self, Error> {
        Text::read(value).map(Self)
    }

    fn schema() -> Value {
        json!({"type": "object"})
    }
}

/// The number of entries to return.
#[derive(Clone, Copy, Debug, Serialize)]
pub struct PageSize(usize);

impl PageSize {
    pub const LARGEST: Self = Self(limits::PAGE);

    pub fn at_most(size: usize) -> Self {
        Self(size.clamp(1, limits::PAGE))
    }

    pub fn get(self) -> usize {
        self.0
    }
}

impl Default for PageSize {
    fn default() -> Self {
        Self(limits::DEFAULT_PAGE)
    }
}

impl Input for PageSize {
    fn read(value: Value) -> Result<Self, Error> {
        match u32::read(value)? as usize {
            0 => Err(Error::invalid_params("must be at least 1")),
            size if size > limits::PAGE => {
                Err(Error::limit(format!("is over the limit of {} for a page", limits::PAGE)))
            }
            size => Ok(Self(size)),
        }
    }

    fn schema() -> Value {
        json!({"type": "integer"})
    }

    fn bounds() -> Value {
        json!({"minimum": 1, "maximum": limits::PAGE})
    }

    fn absent() -> Option<Self> {
        Some(Self::default())
    }
}
