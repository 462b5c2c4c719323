//! Who a registering connection is: an agent that the hub knows, or a new one.

use bridge_protocol::{
    Accepts, Agent, AgentId, AgentStatus, Capabilities, Error, Name, Noted, limits,
    params::Register,
};

use super::presence;
use crate::{
    AgentRecord, Channel, Client, Presence, Principal, Scope, Signal, State,
    draft::{Actor, Draft},
    fold,
};

pub(super) fn register(
    draft: &mut Draft,
    client: &Client,
    mut params: Register,
    automatic: bool,
    names_own_token: bool,
) -> Result<Noted<Agent>, Error> {
    let (state, Principal { token, scope, .. }) = (draft.state(), &client.principal);
    let current = state.agent_on(client.connection);
    if let Some(AgentRecord { agent, instance, .. }) = current {
        // Registering again changes only what it names.
        let kept = |text: &Option<String>| text.as_deref().and_then(Name::nearest);
        params.project = params.project.or_else(|| kept(&agent.project));
        params.machine = params.machine.or_else(|| kept(&agent.machine));
        params.instance = params.instance.or_else(|| instance.as_ref()?.parse().ok());
    }
    params.project = params.project.or_else(|| Name::nearest(scope.projects().first()?));
    let label = join_clones(state, scope, current, &mut params);
    let resumed = (params.instance.as_ref())
        .and_then(|instance| state.agent_of_instance(token, instance))
        .filter(|resumed| resumed.connection != Some(client.connection));
    if let Some(((link, number), dial)) =
        resumed.and_then(|it| it.dial.as_ref()).zip(params.dial.as_ref())
        && **link == *dial.link
        && *number > dial.number
    {
        return Err(Error::conflict("This link has since registered on a later connection."));
    }
    let explicit = !automatic && (params.instance.is_none() || current.is_some());
    let adopted = || adoptable(state, client, &params, explicit);
    let known = match current {
        // An agent with no work yet, which now asks for an absent agent's name, means that agent.
        Some(current)
            if is_renaming(current, &params) && !state.has_open_tasks(current.agent.id) =>
        {
            resumed.or_else(adopted).or(Some(current))
        }
        Some(current) => resumed.or(Some(current)),
        None => resumed.or_else(adopted),
    };

    let mut record = known.cloned().unwrap_or_else(|| new_agent(draft, client));
    let (id, old_project) = (record.agent.id, known.map(AgentRecord::project_key));
    draft.actor = Some(Actor::Agent(id));
    if let Some(abandoned) = current.filter(|current| current.agent.id != id) {
        let left = presence::as_offline(abandoned.clone(), Presence::Left, draft.now);
        // The abandoned agent keeps the key of its own conversation, which may be resumed.
        let instance =
            left.instance.clone().filter(|key| Some(&**key) != params.instance.as_deref());
        draft.put_agent(AgentRecord { connection: None, instance, ..left });
    }
    // A conversation that comes back keeps its address, whatever its proxy's defaults are.
    let notice = match resumed {
        Some(_) => None,
        None => name(state, &mut record, &params),
    };
    require_in_scope(&record, &client.principal)?;
    if old_project != Some(record.project_key()) {
        let colleague = state.colleagues(&record.agent).next();
        record.guests = colleague.map(|it| it.guests.clone()).unwrap_or_default();
    }
    if params.allow_from.is_some() {
        record.allows_own = !names_own_token;
    }
    if resumed.is_none() || record.repository.is_none() {
        (record.agent.repository, record.repository) = (label, params.repository.take());
    }
    describe(&mut record, params);

    let previous = record.connection.replace(client.connection);
    if let Some(to) = previous.filter(|previous| *previous != client.connection) {
        draft.signal(Signal::Superseded { to, agent: id });
    }
    let value = match previous == Some(client.connection) && record.is_online() {
        true => draft.put_agent(record),
        false => presence::go_online(draft, client, record),
    };
    Ok(Noted { value, notice })
}

fn require_in_scope(record: &AgentRecord, principal: &Principal) -> Result<(), Error> {
    if record.is_in(&principal.scope) {
        return Ok(());
    }
    Err(Error::forbidden(format!(
        "The token {:?} is for these projects only: {}. Work in one of them, or name it with --project or \
         BRIDGE_PROJECT.",
        principal.token,
        principal.scope.projects().join(", ")
    )))
}

/// Puts an agent whose project is named after its folder into the project of its repository's other
/// clones. Returns the name by which that repository is known.
fn join_clones(
    state: &State,
    scope: &Scope,
    current: Option<&AgentRecord>,
    params: &mut Register,
) -> Option<String> {
    if params.repository.is_none()
        && let Some(current) = current
    {
        let is_same_project =
            current.project_key() == fold(params.project.as_deref().unwrap_or_default());
        params.repository = current.repository.clone();
        // A project that the agent asks for now was chosen, and not guessed from the folder.
        if let Some(repository) = params.repository.as_mut().filter(|_| !is_same_project) {
            repository.folder = None;
        }
    }
    params.repository.take_if(|it| it.remote.is_none() && it.root.is_none());
    let repository = params.repository.as_ref()?;
    let Some(clone) = state.agent_in(repository, scope) else {
        let project = params.project.as_deref().unwrap_or_default();
        let by_root = || Some(format!("{project:.80}@{:.8}", repository.root.as_ref()?));
        // Senders pass this label back as a project's name, so it must be short enough for one.
        let remote = repository.remote.as_ref().filter(|it| it.len() <= limits::NAME_CHARS);
        return remote.cloned().or_else(by_root).or(repository.remote.clone());
    };
    if repository.folder.is_some() && clone.has_guessed_project() {
        params.project = clone.agent.project.as_deref().and_then(Name::nearest);
    }
    clone.agent.repository.clone()
}

/// The offline agent whose identity and queued tasks a new connection takes over, if there is one.
fn adoptable<'a>(
    state: &'a State,
    client: &Client,
    params: &Register,
    explicit: bool,
) -> Option<&'a AgentRecord> {
    let project = params.project.as_deref().unwrap_or_default();
    let named = state.agent_at(project, &params.name).into_iter();
    let takes_work = params.accepts != Some(Accepts::Replies);
    let candidates =
        named.chain(state.agents_that_asked_for(project, &params.name)).filter(|record| {
            let is_for_work = record.agent.accepts != Accepts::Replies
                || state.assigned_to(record.agent.id).next().is_some();
            let is_same_conversation = record.instance.as_deref() == params.instance.as_deref();
            let may_be_thinking =
                record.channel == Channel::Requests && record.presence != Presence::Left;
            let repositories = record.repository.as_ref().zip(params.repository.as_ref());
            !record.is_online()
                && repositories.is_none_or(|(its, ours)| its.is_same_as(ours))
                && record.agent.token == *client.principal.token
                && record.agent.machine.as_deref() == params.machine.as_deref()
                && (is_same_conversation || !state.has_commitments(record.agent.id))
                && (explicit || !may_be_thinking)
                && (takes_work || !is_for_work)
        });
    // What a one-shot run has left behind must not hide the agent for which tasks are waiting.
    candidates.min_by_key(|record| record.agent.accepts == Accepts::Replies)
}

fn is_renaming(record: &AgentRecord, params: &Register) -> bool {
    let asked = fold(&params.name);
    record.project_key() != fold(params.project.as_deref().unwrap_or_default())
        || (fold(&record.asked_name) != asked && fold(&record.agent.name) != asked)
}

fn new_agent(draft: &mut Draft, client: &Client) -> AgentRecord {
    let agent = Agent {
        id: AgentId(draft.new_id()),
        name: String::new(),
        project: None,
        repository: None,
        is_worker: false,
        providers: Vec::new(),
        budget_usd: None,
        commits: Vec::new(),
        recipe: None,
        branch: None,
        ip: client.ip.to_string(),
        machine: None,
        client: None,
        status: AgentStatus::Offline,
        capabilities: Capabilities::default(),
        current_task: None,
        last_heartbeat: draft.now,
        connected_at: draft.now,
        token: client.principal.token.to_string(),
        owned_by: client.principal.owner.to_string(),
        shared_with: Vec::new(),
        wake: None,
        accepts: Accepts::All,
        paused_until: None,
        attention: None,
    };
    AgentRecord {
        agent,
        asked_name: String::new(),
        instance: None,
        dial: None,
        connection: None,
        channel: client.channel,
        replica: None,
        presence: Presence::Left,
        reported: AgentStatus::Online,
        absent_since: None,
        allow_from: Vec::new(),
        allows_own: false,
        guests: Vec::new(),
        repository: None,
        imposed_pause: None,
    }
}

/// Gives the agent the name that it asks for, or the first free `name-2`, `name-3` and so on.
/// Returns what to tell it in the second case.
fn name(state: &State, record: &mut AgentRecord, params: &Register) -> Option<String> {
    let (asked, project) = (&*params.name, params.project.as_deref());
    if is_renaming(record, params) {
        let is_free = |name: &String| {
            let holder = state.agent_at(project.unwrap_or_default(), name);
            holder.is_none_or(|holder| holder.agent.id == record.agent.id)
        };
        let numbered = (2..).map(|number| {
            let suffix = format!("-{number}");
            format!("{}{suffix}", bridge_text::prefix(asked, limits::NAME_CHARS - suffix.len()))
        });
        record.agent.name = std::iter::once(asked.to_owned()).chain(numbered).find(is_free)?;
        record.agent.project = project.map(str::to_owned);
        record.asked_name = asked.to_owned();
    }
    let given = &record.agent.name;
    (fold(given) != fold(asked))
        .then(|| format!("The name {asked:?} is taken in this project, so you are {given:?}."))
}

fn describe(record: &mut AgentRecord, params: Register) {
    let Register { skills, description, capabilities: nested, .. } = params;
    let (servers, nested_skills, nested_description) =
        nested.map(|it| (it.mcp_servers, it.skills, it.description)).unwrap_or_default();
    let agent = &mut record.agent;
    if let Some(servers) = servers {
        agent.capabilities.mcp_servers = distinct(servers);
    }
    if let Some(skills) = skills.or(nested_skills) {
        agent.capabilities.skills = distinct(skills);
    }
    if let Some(description) = description.or(nested_description) {
        agent.capabilities.description = description.to_string();
    }
    if let Some(client) = params.client {
        agent.client = Some(client.to_string());
    }
    agent.machine = params.machine.map(|machine| machine.to_string());
    let instance = params.instance.map(|instance| instance.to_string());
    if record.instance != instance {
        agent.accepts = params.accepts.unwrap_or(Accepts::All);
        // How the last conversation was set up says nothing about this one.
        (agent.wake, agent.is_worker) = (None, false);
        (agent.providers, agent.budget_usd, agent.commits, agent.recipe) = Default::default();
        record.allow_from.clear();
        record.instance = instance;
    } else if let (None, Some(accepts)) = (instance, params.accepts) {
        agent.accepts = accepts;
    }
    // Nobody reads the inbox of a terminal, and under a token with a scope it is in a project.
    if bridge_protocol::is_terminal(&agent.name) && agent.accepts == Accepts::All {
        agent.accepts = Accepts::Direct;
    }
    agent.is_worker = params.is_worker.unwrap_or(agent.is_worker);
    if let Some(providers) = params.providers {
        agent.providers = providers.iter().map(|name| fold(name)).collect();
        (agent.budget_usd, agent.recipe) = (params.budget_usd, params.recipe.map(Box::new));
    }
    agent.branch = None;
    presence::set_commits(agent, params.commits);
    presence::set_wake(agent, params.wake);
    if let Some(dial) = params.dial {
        record.dial = Some((dial.link.to_string(), dial.number));
    }
    if let Some(names) = params.allow_from {
        record.allow_from = names.iter().map(|name| fold(name)).collect();
    }
}

fn distinct(names: Vec<Name>) -> Vec<String> {
    let mut seen = std::collections::HashSet::new();
    names.iter().filter(|name| seen.insert(fold(name))).map(Name::to_string).collect()
}
