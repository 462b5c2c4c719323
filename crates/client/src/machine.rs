//! The names by which the hub knows this machine and its agents.

use bridge_protocol::Name;

pub fn machine_name() -> Option<Name> {
    Name::nearest(&gethostname::gethostname().to_string_lossy())
}

/// The name of an agent that was given none: `<client>-<hostname>`.
pub fn default_agent_name(client: &str) -> Name {
    let machine = machine_name();
    let host = machine.as_deref().and_then(|name| name.split('.').next()).unwrap_or("unknown");
    Name::nearest(&format!("{client}-{host}")).expect("the name holds at least a dash")
}
