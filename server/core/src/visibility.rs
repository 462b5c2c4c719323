//! Who may read a task or a file. Every route, tool and stream asks [`Reader`].
//!
//! A list of tasks is filtered in SQL from the same [`Reader`]. A list goes by a task's sender and
//! its present assignee, so it leaves out a task that has moved on to another agent. It never shows
//! a task that [`Reader::may_read`] refuses.

use bridge_protocol::{AgentId, Error, FileId, TaskId};

use crate::{Audience, FileRecord, Principal, State, TaskRecord};

/// On whose behalf a task or a file is read. Whatever its reach, it reads only within its token's scope.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Reader {
    pub principal: Principal,
    pub reach: Reach,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Reach {
    /// An operator or a viewer reads everyone's tasks.
    Everyone,
    /// A member reads what its owner sent or was sent, under any token.
    Owner,
    /// An agent's token reads what any of its agents may, and what waits to be accepted for one.
    Token,
    /// One agent that calls an operation. The role of its token does not widen what it may read.
    Agent(AgentId),
}

/// Knows which token each agent belongs to. The writer's state and the store both do.
pub trait Owners {
    type Error: From<Error>;

    fn owns(&self, token: &str, agent: AgentId) -> Result<bool, Self::Error>;
}

impl Reader {
    /// A task is open to the agent that sent it and to every agent that it was ever given to. A
    /// former assignee keeps access, because that is how it reads that the task was withdrawn. One that
    /// a person sent is also open to the agents of that person's token, or to all of a member's agents.
    pub fn may_read<O: Owners>(&self, task: &Audience, owners: &O) -> Result<bool, O::Error> {
        let Principal { token, owner, scope } = &self.principal;
        if !scope.covers(task.project.as_deref()) {
            return Ok(false);
        }
        let is_own_persons = task.persons_token.as_deref() == Some(token)
            || (task.is_from_member && task.from_owner == **owner);
        Ok(match self.reach {
            Reach::Everyone => true,
            Reach::Owner => task.from_owner == **owner || task.to_owner.as_deref() == Some(owner),
            Reach::Token => {
                let agents = task.parties.iter().chain(&task.assignee);
                is_own_persons || try_any(agents, |agent| owners.owns(token, *agent))?
            }
            Reach::Agent(agent) => is_own_persons || task.parties.contains(&agent),
        })
    }

    /// Returns the task that was `found` for `id`, if this reader may read it.
    pub fn task<O: Owners>(
        &self,
        id: TaskId,
        found: Option<TaskRecord>,
        owners: &O,
    ) -> Result<TaskRecord, O::Error> {
        let found = found.filter(|it| self.principal.scope.covers(it.project.as_deref()));
        let record = found.ok_or_else(|| Error::task_not_found(id))?;
        if !self.may_read(&record.audience(), owners)? {
            return Err(Error::not_yours(id).into());
        }
        Ok(record)
    }

    /// Returns the file that was `found` for `id`, if this reader may read it, and `None` if it is to be told
    /// that there is none. A file is open to the token that uploaded it, and to every reader of a task that has
    /// it. `tasks` finds those tasks, and is called only if they matter.
    pub fn file<O: Owners, Tasks>(
        &self,
        id: FileId,
        found: Option<FileRecord>,
        owners: &O,
        tasks: impl FnOnce() -> Result<Tasks, O::Error>,
    ) -> Result<Option<FileRecord>, O::Error>
    where
        Tasks: IntoIterator<Item = Result<TaskRecord, O::Error>>,
    {
        let Some(record) = found else { return Ok(None) };
        let is_unlimited = self.principal.scope.is_unlimited();
        if record.token == *self.principal.token
            || (self.reach == Reach::Everyone && is_unlimited)
            || try_any(tasks()?, |task| self.may_read(&task?.audience(), owners))?
        {
            return Ok(Some(record));
        }
        if is_unlimited { Err(Error::file_not_yours(id).into()) } else { Ok(None) }
    }
}

impl Owners for State {
    type Error = Error;

    fn owns(&self, token: &str, agent: AgentId) -> Result<bool, Error> {
        Ok(self.agent(agent).is_some_and(|record| record.agent.token == token))
    }
}

fn try_any<T, E>(
    items: impl IntoIterator<Item = T>,
    holds: impl Fn(T) -> Result<bool, E>,
) -> Result<bool, E> {
    for item in items {
        if holds(item)? {
            return Ok(true);
        }
    }
    Ok(false)
}

#[cfg(test)]
mod tests {
    use bridge_protocol::{ErrorKind, File, Time};
    use serde_json::json;

    use super::*;
    use crate::Scope;

    const SENDER: AgentId = AgentId(1);
    const FORMER_ASSIGNEE: AgentId = AgentId(2);
    const ASSIGNEE: AgentId = AgentId(3);
    /// This agent shares the sender's token, and has nothing to do with the task.
    const COLLEAGUE: AgentId = AgentId(4);
    const STRANGER: AgentId = AgentId(5);

    struct Tokens;

    impl Owners for Tokens {
        type Error = Error;

        fn owns(&self, token: &str, agent: AgentId) -> Result<bool, Error> {
            let owner = match agent {
                SENDER | COLLEAGUE => "laptop",
                FORMER_ASSIGNEE => "old-server",
                ASSIGNEE => "server",
                _ => "other",
            };
            Ok(owner == token)
        }
    }

    fn reader(token: &str, reach: Reach) -> Reader {
        let owner = if token == "other" { "bob" } else { "ann" };
        let scope = Scope::default();
        Reader { principal: Principal { token: token.into(), owner: owner.into(), scope }, reach }
    }

    fn within(project: &str, mut reader: Reader) -> Reader {
        reader.principal.scope = Scope::of([project]);
        reader
    }

    fn task() -> TaskRecord {
        let time = Time::UNIX_EPOCH;
        let task = json!({
            "id": TaskId(9), "title": "T", "description": "", "status": "PENDING",
            "from_agent": SENDER, "from_name": "sender", "to_agent": ASSIGNEE, "from_owner": "ann",
            "delivery": "queued", "attempt": 0, "max_attempts": 1, "stalled": false,
            "depends_on": [], "dependency_results": [], "files": [],
            "created_at": time, "updated_at": time,
        });
        let record = json!({
            "task": task, "given_to": [FORMER_ASSIGNEE, ASSIGNEE], "from_owner": "laptop",
            "attempts": [], "depth": 1, "ancestors": [], "routed": false, "seeking": false,
            "moves": 1, "lease_from": time, "project": "shop",
        });
        serde_json::from_str(&record.to_string()).unwrap()
    }

    /// Whether the reader gets a file that `token` uploaded, and that these tasks have.
    fn file(
        reader: &Reader,
        token: &str,
        tasks: Vec<Result<TaskRecord, Error>>,
    ) -> Result<bool, ErrorKind> {
        let record = FileRecord {
            file: File { id: FileId(8), name: "f".into(), size: 0, sha256: "".into(), from: None },
            token: token.into(),
            blob: uuid::Uuid::nil(),
            uploaded_at: Time::UNIX_EPOCH,
        };
        let found = reader.file(FileId(8), Some(record), &Tokens, || Ok(tasks));
        found.map(|it| it.is_some()).map_err(|error| error.kind)
    }

    #[test]
    fn a_task_and_its_files_are_open_to_its_parties_their_tokens_and_their_owners() {
        let cases = [
            (reader("other", Reach::Everyone), true),
            (reader("phone", Reach::Owner), true),
            (reader("other", Reach::Owner), false),
            (reader("laptop", Reach::Agent(SENDER)), true),
            (reader("old-server", Reach::Agent(FORMER_ASSIGNEE)), true),
            (reader("server", Reach::Agent(ASSIGNEE)), true),
            (reader("laptop", Reach::Agent(COLLEAGUE)), false),
            (reader("other", Reach::Agent(STRANGER)), false),
            (reader("laptop", Reach::Token), true),
            (reader("old-server", Reach::Token), true),
            (reader("server", Reach::Token), true),
            (reader("other", Reach::Token), false),
        ];
        for (reader, may_read) in cases {
            let read = |reader: &Reader| {
                reader.task(TaskId(9), Some(task()), &Tokens).map(|_| true).map_err(|it| it.kind)
            };
            let expected = if may_read { Ok(true) } else { Err(ErrorKind::Forbidden) };
            assert_eq!(read(&reader), expected, "{reader:?}");
            assert_eq!(file(&reader, "admin", vec![Ok(task())]), expected, "{reader:?}");

            assert_eq!(read(&within("SHOP", reader.clone())), expected, "{reader:?}");
            let outside = within("blog", reader);
            assert_eq!(read(&outside), Err(ErrorKind::TaskNotFound), "{outside:?}");
            assert_eq!(file(&outside, "admin", vec![Ok(task())]), Ok(false), "{outside:?}");
        }
    }

    #[test]
    fn a_file_that_no_task_has_is_open_to_its_uploaders_token() {
        let cases = [
            (reader("other", Reach::Everyone), Ok(true)),
            (within("shop", reader("other", Reach::Everyone)), Ok(false)),
            (reader("laptop", Reach::Token), Ok(true)),
            (reader("laptop", Reach::Agent(COLLEAGUE)), Ok(true)),
            (reader("server", Reach::Token), Err(ErrorKind::Forbidden)),
            (reader("server", Reach::Agent(ASSIGNEE)), Err(ErrorKind::Forbidden)),
        ];
        for (reader, expected) in cases {
            assert_eq!(file(&reader, "laptop", Vec::new()), expected, "{reader:?}");
        }
    }

    #[test]
    fn a_task_that_cannot_be_looked_up_grants_nothing() {
        let tasks = vec![Err(Error::unavailable("damaged"))];
        let read = file(&reader("server", Reach::Token), "laptop", tasks);
        assert_eq!(read, Err(ErrorKind::Unavailable));
    }
}
