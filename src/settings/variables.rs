//! The settings that a clap attribute cannot declare: those that are secret or have no flag. Every
//! other setting is declared by the `env = "…"` of its flag.

use self::Secrecy::{Credential, ModelKey, Public};

/// `tests/hub/docs/settings.rs` checks this table against the manual and the code that reads it.
pub const VARIABLES: &[Variable] = &[
    Variable::new("AGENT_API_KEY", ModelKey),
    Variable::new("AGENT_MONGODB_URL", Credential),
    Variable::new("AGENT_REDIS_URL", Credential),
    Variable::new("ANTHROPIC_API_KEY", ModelKey),
    Variable::new("BRIDGE_DATABASE_URL", Credential),
    Variable::new("BRIDGE_TLS_PIN", Public).read_by_proxy(),
    Variable::new("BRIDGE_TOKEN", Credential).read_by_proxy(),
    Variable::new("BRIDGE_WEBHOOK_SECRET", Credential),
    Variable::new("BRIDGE_WEBHOOK_URL", Credential),
    Variable::new("DASHSCOPE_API_KEY", ModelKey).read_by_proxy(),
    Variable::new("FEISHU_APP_SECRET", Credential),
    Variable::new("GATEWAY_OPERATOR_TOKEN", Credential),
    Variable::new("GATEWAY_TOKEN", Credential),
    Variable::new("LLM_API_KEY", ModelKey).read_by_proxy(),
    // The built-in agent reads these two from the environment itself, as Claude Code does.
    Variable::new("MCP_TIMEOUT", Public),
    Variable::new("MCP_TOOL_TIMEOUT", Public),
    Variable::new("MOONSHOT_API_KEY", ModelKey).read_by_proxy(),
    Variable::new("RUNTIME_TOKEN", Credential),
    Variable::new("TELEGRAM_BOT_TOKEN", Credential),
];

pub struct Variable {
    pub name: &'static str,
    secrecy: Secrecy,
    /// Whether `agent-bridge-proxy` reads the setting, so that an agent CLI must pass it on.
    pub is_read_by_proxy: bool,
}

/// Which children must not inherit a setting. `--help` shows the value of a public setting only.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Secrecy {
    Public,
    /// The key to a model. The built-in agent's commands, hooks and servers do not inherit it. An
    /// agent CLI does, because the key may be its own.
    ModelKey,
    /// Gives power over a hub, a runtime, a gateway or a chat. No command that a model or a task
    /// can steer inherits it.
    Credential,
}

impl Variable {
    const fn new(name: &'static str, secrecy: Secrecy) -> Self {
        Self { name, secrecy, is_read_by_proxy: false }
    }

    const fn read_by_proxy(self) -> Self {
        Self { is_read_by_proxy: true, ..self }
    }
}

/// The names of the credentials and the models' keys.
pub(crate) fn secrets() -> impl Iterator<Item = &'static str> {
    VARIABLES.iter().filter(|it| it.secrecy != Public).map(|it| it.name)
}

pub(crate) fn credentials() -> impl Iterator<Item = &'static str> {
    VARIABLES.iter().filter(|it| it.secrecy == Credential).map(|it| it.name)
}
