//! Who is asking, and what their role lets them do. Which tasks and files a [`Reader`] may read, and who may say
//! yes to what, is decided in `bridge_core`.

use std::sync::Arc;

use bridge_core::{Caller, Person, Principal, Reach, Reader};
use bridge_protocol::{Agent, AgentId, Error, Role, Time};
use tokio_util::sync::CancellationToken;

use crate::{account::Account, store::Readers};

/// Each request that is let in has a grant among its extensions.
#[derive(Clone)]
pub(crate) struct Grant {
    pub(crate) principal: Principal,
    pub(crate) role: Role,
    pub(crate) expires_at: Option<Time>,
    /// Cancelled when the token is revoked, rotated or expires, or the session ends. A stream or a
    /// socket must close when that happens.
    pub(crate) revoked: CancellationToken,
    pub(crate) account: Arc<Account>,
    /// These take turns with other tokens' reads.
    pub(crate) readers: Readers,
}

impl Grant {
    /// When the token expired, if it has.
    pub(crate) fn expired_at(&self) -> Option<Time> {
        self.expires_at.filter(|end| *end <= crate::now())
    }

    /// The reader that the token is on the REST routes and on `/ws`.
    pub(crate) fn reader(&self) -> Reader {
        let reach = match self.role {
            Role::Operator | Role::Viewer => Reach::Everyone,
            Role::Member => Reach::Owner,
            Role::Agent => Reach::Token,
        };
        Reader { principal: self.principal.clone(), reach }
    }

    /// The reader that one of the token's agents is in an operation.
    pub(crate) fn reader_as(&self, agent: AgentId) -> Reader {
        Reader { principal: self.principal.clone(), reach: Reach::Agent(agent) }
    }

    /// The caller of a write that comes by no agent's connection.
    pub(crate) fn caller(&self) -> Caller {
        let is_operator = self.role == Role::Operator;
        Caller::Person(Person { principal: self.principal.clone(), is_operator })
    }

    pub(crate) fn require_operator(&self) -> Result<(), Error> {
        self.require(&[Role::Operator], "an operator's")
    }

    pub(crate) fn require_person(&self) -> Result<(), Error> {
        self.require(&[Role::Member, Role::Operator], "a member's or an operator's")
    }

    pub(crate) fn require_may_upload(&self) -> Result<(), Error> {
        self.require(&[Role::Agent, Role::Member, Role::Operator], "any but a viewer's")
    }

    /// A member's token must never end up with a model, so no proxy or worker can use one.
    pub(crate) fn require_may_register(&self) -> Result<(), Error> {
        match self.role {
            Role::Agent | Role::Operator => Ok(()),
            role @ (Role::Member | Role::Viewer) => Err(Error::forbidden(format!(
                "A {role}'s token cannot register an agent. Use an agent's."
            ))),
        }
    }

    /// Whether the caller may pause or retire this agent.
    pub(crate) fn require_may_manage(&self, agent: &Agent) -> Result<(), Error> {
        match self.role {
            Role::Agent if *self.principal.token == agent.token => Ok(()),
            Role::Agent | Role::Member | Role::Operator | Role::Viewer => {
                self.require_speaks_for(agent)
            }
        }
    }

    /// Whether the caller is the agent's owner in person, or an operator.
    pub(crate) fn require_speaks_for(&self, agent: &Agent) -> Result<(), Error> {
        self.require_person()?;
        if self.role == Role::Operator || *self.principal.owner == agent.owned_by {
            return Ok(());
        }
        Err(Error::forbidden(format!("{} belongs to {}.", agent.address(), agent.owned_by)))
    }

    /// Whoever can make a token can make one for any project.
    pub(crate) fn require_may_manage_tokens(&self) -> Result<(), Error> {
        self.require_operator()?;
        if self.principal.scope.is_unlimited() {
            return Ok(());
        }
        Err(Error::forbidden("This takes an operator's token that is not limited to projects."))
    }

    fn require(&self, roles: &[Role], whose: &str) -> Result<(), Error> {
        if roles.contains(&self.role) {
            return Ok(());
        }
        let role = self.role;
        Err(Error::forbidden(format!("This takes {whose} token; yours is for the role {role}.")))
    }
}
