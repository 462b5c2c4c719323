//! The calls that come before a session's first prompt.

use std::collections::VecDeque;

use serde_json::{Value, json};

use super::Dialect;
use crate::{
    SERVER_NAME,
    driver::{Cause, Failure},
    headless::Launch,
    json::{items, text},
};

/// The ids that agents give to the mode in which they ask before they act, the likeliest first.
const ASKING_MODES: [&str; 5] = ["default", "manual", "read-only", "approve", "build"];
/// Words in the id of a mode in which an agent does not ask.
const UNASKED_WORDS: [&str; 6] = ["accept", "auto", "bypass", "danger", "full", "yolo"];

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Step {
    Initialize,
    OpenSession,
    Configure,
}

pub(super) struct Setup {
    /// The calls that are still to be made, one after the other.
    calls: VecDeque<(Step, &'static str, Value)>,
    /// The folder and the MCP servers, which every way to open a session takes.
    place: Value,
    /// The session to resume, and later the one that is open.
    session: Option<String>,
    /// The model, if it is for the protocol to set.
    model: Option<String>,
    sets_mode: bool,
    can_steer: bool,
}

impl Setup {
    pub(super) fn new(dialect: &Dialect, launch: &Launch) -> Self {
        let variables = launch.proxy_variables.iter();
        let env: Value =
            variables.map(|(name, value)| json!({"name": name, "value": value})).collect();
        let proxy = launch.proxy.to_string_lossy();
        let server = json!({"name": SERVER_NAME, "command": proxy, "args": [], "env": env});
        let servers = Vec::from_iter(dialect.takes_servers.then_some(server));
        let client = json!({"name": SERVER_NAME, "version": env!("CARGO_PKG_VERSION")});
        let hello = json!({"protocolVersion": 1, "clientCapabilities": {}, "clientInfo": client});
        Self {
            calls: [(Step::Initialize, "initialize", hello)].into(),
            place: json!({"cwd": launch.limits.work_dir.dir.to_string_lossy(), "mcpServers": servers}),
            session: launch.conversation.map(Into::into),
            model: launch.model.filter(|_| dialect.sets_model).map(Into::into),
            sets_mode: dialect.sets_mode,
            can_steer: false,
        }
    }

    /// The next call with its method and parameters, or `None` once the session is ready.
    pub(super) fn next(&mut self) -> Option<(Step, &'static str, Value)> {
        self.calls.pop_front()
    }

    pub(super) fn session(&self) -> &str {
        self.session.as_deref().unwrap_or_default()
    }

    pub(super) fn can_steer(&self) -> bool {
        self.can_steer
    }

    pub(super) fn read(
        &mut self,
        step: Step,
        outcome: Result<&Value, String>,
    ) -> Result<(), Failure> {
        match (step, outcome) {
            (Step::Initialize, Ok(agent)) => self.open_session(agent),
            (Step::OpenSession, Ok(session)) => self.configure(session),
            (Step::Configure, Ok(_)) => Ok(()),
            (Step::OpenSession, Err(error)) if self.session.is_some() => {
                Err(Failure::of_resuming(error))
            }
            (Step::Configure, Err(error)) => {
                Err(Failure::other(format!("It refused its model or its mode: {error}")))
            }
            (Step::Initialize | Step::OpenSession, Err(error)) => Err(Failure::from_words(error)),
        }
    }

    fn open_session(&mut self, agent: &Value) -> Result<(), Failure> {
        let version = &agent["protocolVersion"];
        if version != 1 {
            return Err(Failure::other(format!(
                "It speaks version {version} of the Agent Client Protocol, and not 1."
            )));
        }
        self.can_steer = agent["_meta"]["steering"]["supported"] == true;
        let (capabilities, mut params) = (&agent["agentCapabilities"], self.place.clone());
        let method = match &self.session {
            None => "session/new",
            Some(_) if capabilities["sessionCapabilities"]["resume"].is_object() => {
                "session/resume"
            }
            Some(_) if capabilities["loadSession"] == true => "session/load",
            Some(_) => {
                let message = "It cannot resume a conversation.".into();
                return Err(Failure { message, cause: Cause::LostConversation });
            }
        };
        if let Some(session) = &self.session {
            params["sessionId"] = json!(session);
        }
        self.calls.push_back((Step::OpenSession, method, params));
        Ok(())
    }

    fn configure(&mut self, session: &Value) -> Result<(), Failure> {
        let id = self.session.get_or_insert_with(|| text(&session["sessionId"]).into()).clone();
        let option =
            |category| items(&session["configOptions"]).find(|it| it["category"] == category);
        let set_option = |option: &Value, value: &str| {
            (
                "session/set_config_option",
                json!({"sessionId": id, "configId": option["id"], "value": value}),
            )
        };
        let mut calls = Vec::new();
        if let Some(model) = &self.model {
            let set_model = ("session/set_model", json!({"sessionId": id, "modelId": model}));
            calls.push(option("model").map_or(set_model, |option| set_option(option, model)));
        }
        if self.sets_mode {
            let modes = &session["modes"];
            if let Some(option) = option("mode").filter(|_| modes.is_null()) {
                let offered = items(&option["options"]).map(|it| text(&it["value"]));
                calls
                    .push(set_option(option, asking_mode(offered, text(&option["currentValue"]))?));
            } else if modes.is_object() {
                let offered = items(&modes["availableModes"]).map(|it| text(&it["id"]));
                let mode = asking_mode(offered, text(&modes["currentModeId"]))?;
                calls.push(("session/set_mode", json!({"sessionId": id, "modeId": mode})));
            }
        }
        self.calls
            .extend(calls.into_iter().map(|(method, params)| (Step::Configure, method, params)));
        Ok(())
    }
}

/// Chooses a mode in which the agent asks. If no mode has a known id, the current one stays, unless its
/// id says that it does not ask.
fn asking_mode<'a>(
    offered: impl Iterator<Item = &'a str>,
    current: &'a str,
) -> Result<&'a str, Failure> {
    let offered: Vec<_> = offered.collect();
    if let Some(mode) = ASKING_MODES.into_iter().find(|mode| offered.contains(mode)) {
        return Ok(mode);
    }
    if UNASKED_WORDS.iter().any(|word| current.to_lowercase().contains(word)) {
        return Err(Failure::other(format!(
            "Its mode {current:?} may act without asking, and none of its modes is known to ask: {}.",
            offered.join(", ")
        )));
    }
    Ok(current)
}
