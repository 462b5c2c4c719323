//! The names by which the hub knows this machine and its agents.

use bridge_protocol::Name;

#[cfg(not(target_os = "macos"))]
pub fn machine_name() -> Option<Name> {
    Name::nearest(&gethostname::gethostname().to_string_lossy())
}

/// A Mac takes its host name from whichever network it is on, and a worker under a new name would not find its
/// journal. So this is the computer's name from the system's settings, as in `Anns-MacBook-Pro`.
#[cfg(target_os = "macos")]
pub fn machine_name() -> Option<Name> {
    let mut name = whoami::devicename().ok()?.replace(' ', "-");
    name.retain(|letter| letter.is_alphanumeric() || letter == '-');
    Name::nearest(&name)
}

/// The name of an agent that was given none: `<client>-<hostname>`.
pub fn default_agent_name(client: &str) -> Name {
    let machine = machine_name();
    let host = machine.as_deref().and_then(|name| name.split('.').next()).unwrap_or("unknown");
    Name::nearest(&format!("{client}-{host}")).expect("the name holds at least a dash")
}
