//! Who a conversation is, worked out from its client, its machine and its project.

use bridge_client::{default_agent_name, machine_name};
use bridge_protocol::{
    Accepts, Error, Name, Parameters, Title,
    params::{CapabilityList, Register},
};
use bridge_providers::{Provider, mcp_client};
use serde_json::{Map, Value, json};
use uuid::Uuid;

use crate::{Config, context::Context};

/// `client` is the MCP client's name for itself, and `thread` its id for the conversation if it has
/// threads.
pub(crate) fn registration(
    context: &Context,
    client: Option<&str>,
    thread: Option<&str>,
) -> Register {
    let provider = client.and_then(Provider::of_mcp_client);
    let known = provider.and_then(|provider| {
        let session = thread.map(str::to_owned).or_else(|| provider.mcp_client()?.session_id())?;
        instance(provider, &session)
    });
    let client = client.map(mcp_client::short_name).and_then(Name::nearest);
    let name = context.config.name.clone();
    let name = name.unwrap_or_else(|| default_agent_name(client.as_deref().unwrap_or("agent")));
    let mcp_servers = Some(context.mcp_servers.clone());
    Register {
        project: context.project.clone(),
        repository: context.repository.clone(),
        skills: Some(context.skills.clone()),
        capabilities: Some(CapabilityList { mcp_servers, ..CapabilityList::default() }),
        instance: known.or_else(|| Uuid::new_v4().to_string().parse().ok()),
        machine: machine_name(),
        client,
        allow_from: Some(context.config.allow_from.clone()),
        ..Register::named(name)
    }
}

/// Applies a model's changes to a registration. What identifies the conversation, and whose work it
/// takes, is not a model's to change.
pub(crate) fn amended(
    mut known: Register,
    mut arguments: Map<String, Value>,
) -> Result<Register, Error> {
    if arguments.get("name").is_none_or(|name| name.is_null() || name == "") {
        arguments.insert("name".into(), json!(known.name));
    }
    let asked = Register::parse(arguments)?;
    let is_renamed = asked.project.is_some() && asked.project != known.project;
    if let Some(repository) = known.repository.as_mut().filter(|_| is_renamed) {
        repository.folder = None;
    }
    let nested = asked.capabilities.unwrap_or_default();
    let mcp_servers = nested.mcp_servers.or(known.capabilities.and_then(|it| it.mcp_servers));
    Ok(Register {
        name: asked.name,
        project: asked.project.or(known.project),
        skills: asked.skills.or(nested.skills).or(known.skills),
        description: asked.description.or(nested.description).or(known.description),
        capabilities: Some(CapabilityList { mcp_servers, ..CapabilityList::default() }),
        ..known
    })
}

/// The key by which the hub knows a conversation when it is resumed.
pub(crate) fn instance(provider: Provider, session: &str) -> Option<Title> {
    format!("{}:{session}", provider.client_name()).parse().ok()
}

/// A run that ends with its one prompt takes no work. It has a name and a key of its own, so that
/// it never stands in for a conversation that does, not even for the conversation that it continues.
pub(crate) fn make_one_shot(registration: &mut Register, config: &Config) {
    registration.accepts = Some(Accepts::Replies);
    registration.instance = registration.instance.take().map(one_shot_instance);
    if let (None, Some(client)) = (&config.name, &registration.client) {
        registration.name = default_agent_name(&format!("{client}-once"));
    }
}

pub(crate) fn one_shot_instance(instance: Title) -> Title {
    format!("once:{instance}").parse().unwrap_or(instance)
}
