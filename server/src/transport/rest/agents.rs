//! `/api/agents`: the roster, which every token may read as far as its scope reaches.

use axum::{
    Extension, Json,
    body::Body,
    extract::{Path, State},
    http::Uri,
};
use bridge_core::{AgentRecord, Command};
use bridge_protocol::{
    Agent, AgentId, Error, Parameters, Reply,
    params::{ListAgents, Pause},
};
use serde::Serialize;
use utoipa::ToSchema;

use super::openapi::Query;
use crate::{
    grant::Grant,
    hub::Hub,
    operations,
    transport::http::{HttpError, arguments, query},
};

#[derive(Serialize, ToSchema)]
pub(super) struct AgentPage {
    agents: Vec<Agent>,
    /// The entries in this page.
    count: usize,
    /// What to pass as `after`, while there are more.
    next: Option<AgentId>,
}

/// The agents, oldest first.
#[utoipa::path(get, path = "/api/agents", params(Query<ListAgents>, ("live" = Option<bool>, Query), ("needs_attention" = Option<bool>, Query)), responses(
    (status = OK, body = AgentPage, description = "A page of agents"),
))]
pub(super) async fn list_agents(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    uri: Uri,
) -> Result<Json<AgentPage>, HttpError> {
    let page = operations::list_agents(&hub, &grant, ListAgents::parse(query(&uri))?).await?;
    let next = page.next(|agent| agent.id);
    Ok(Json(AgentPage { count: page.entries.len(), agents: page.entries, next }))
}

/// One agent.
#[utoipa::path(get, path = "/api/agents/{id}", params(("id" = String, Path)), responses(
    (status = OK, body = Agent, description = "The agent"),
))]
pub(super) async fn get_agent(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
) -> Result<Json<Agent>, HttpError> {
    Ok(Json(hub.publisher.connections.with_last_heartbeat(find(&grant, &id).await?)))
}

/// Pauses or resumes an agent. A member's or an agent's token may do so to its own.
#[utoipa::path(patch, path = "/api/agents/{id}", params(("id" = String, Path)), responses(
    (status = OK, body = Agent, description = "The agent as it now stands"),
))]
pub(super) async fn pause_agent(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
    body: Body,
) -> Result<Json<Option<Reply>>, HttpError> {
    let agent = find(&grant, &id).await?.agent;
    grant.require_may_manage(&agent)?;
    let command = Command::Pause {
        agent: agent.id,
        until: Pause::parse(arguments(body).await?)?.paused_until,
    };
    Ok(Json(hub.writer.submit_as(&grant, command).await?))
}

/// Says that a worker is gone for good, so that its project's tasks no longer wait for it. A member's or an agent's token may do so to its own.
#[utoipa::path(post, path = "/api/agents/{id}/retire", params(("id" = String, Path)), responses(
    (status = OK, body = Agent, description = "The agent as it now stands"),
))]
pub(super) async fn retire_agent(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(id): Path<String>,
) -> Result<Json<Option<Reply>>, HttpError> {
    let agent = find(&grant, &id).await?.agent;
    grant.require_may_manage(&agent)?;
    Ok(Json(hub.writer.submit_as(&grant, Command::Retire(agent.id)).await?))
}

/// Takes back the "always" that `owner`'s work was given in this agent's project. For the agent's owner, or an operator.
#[utoipa::path(delete, path = "/api/agents/{id}/shared_with/{owner}", params(("id" = String, Path), ("owner" = String, Path)), responses(
    (status = OK, body = Agent, description = "The agent as it now stands"),
))]
pub(super) async fn unshare_agent(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path((id, guest)): Path<(String, String)>,
) -> Result<Json<Option<Reply>>, HttpError> {
    let agent = find(&grant, &id).await?.agent;
    grant.require_speaks_for(&agent)?;
    Ok(Json(hub.writer.submit_as(&grant, Command::Unshare { agent: agent.id, guest }).await?))
}

async fn find(grant: &Grant, id: &str) -> Result<AgentRecord, Error> {
    let id: AgentId = id.parse()?;
    let found = grant.readers.read(move |db| db.agent(id)).await?;
    found.filter(|record| record.is_in(&grant.principal.scope)).ok_or_else(|| Error::no_agent(id))
}
