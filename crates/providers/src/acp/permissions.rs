//! An agent's requests for permission. Those that the run's own limits cover are granted here, and the
//! rest go to the worker.

use std::{collections::HashMap, path::Path};

use serde_json::{Value, json};

use super::{Dialect, tool_call::ToolCall};
use crate::{
    driver::{Action, Approval, Effects, Event, Request},
    headless::Limits,
    json::items,
    rpc,
};

pub(super) struct Permissions {
    dialect: Dialect,
    limits: Limits,
    /// Each request is known by the JSON of its id.
    open: HashMap<String, Open>,
}

struct Open {
    id: Value,
    options: Value,
    tool_call: String,
    approval: Approval,
}

impl Permissions {
    pub(super) fn new(dialect: &Dialect, limits: Limits) -> Self {
        Self { dialect: dialect.clone(), limits, open: HashMap::new() }
    }

    pub(super) fn read(
        &mut self,
        id: &Value,
        call: &ToolCall,
        options: &Value,
        effects: &mut Effects,
    ) {
        let approval = call.approval(self.dialect.titles_are_commands);
        if call.is_own()
            || call.allowed.as_ref() == Some(&approval)
            || self.is_covered(&approval.action)
        {
            return effects.send(response(id, options, "allow_once"));
        }
        let open = Open {
            id: id.clone(),
            options: options.clone(),
            tool_call: call.id().into(),
            approval: approval.clone(),
        };
        self.open.insert(id.to_string(), open);
        effects.emit(Event::Request { id: id.to_string(), request: Request::Approval(approval) });
    }

    /// Returns the id of the tool call and what was asked about it, unless the request no longer waits.
    pub(super) fn answer(
        &mut self,
        id: &str,
        is_allowed: bool,
        effects: &mut Effects,
    ) -> Option<(String, Approval)> {
        let Open { id, options, tool_call, approval } = self.open.remove(id)?;
        effects.send(response(
            &id,
            &options,
            if is_allowed { "allow_once" } else { "reject_once" },
        ));
        Some((tool_call, approval))
    }

    /// The protocol requires this of a client that cancels a turn.
    pub(super) fn cancel_all(&mut self, effects: &mut Effects) {
        self.open.drain().for_each(|(_, open)| effects.send(cancelled(&open.id)));
    }

    fn is_covered(&self, action: &Action) -> bool {
        let (Action::Edit { paths, .. }, Some(protected)) = (action, &self.dialect.protected_names)
        else {
            return false;
        };
        self.limits.may_edit()
            && !paths.is_empty()
            && paths.iter().all(|it| self.is_ordinary(it, protected))
    }

    /// Whether a path leads to a file of the work folder that neither holds a secret nor configures commands.
    fn is_ordinary(&self, path: &Path, protected: &[&str]) -> bool {
        let dir = &self.limits.work_dir.dir;
        let Ok(real) = bridge_disk::confine(dir, path) else { return false };
        let inside = real.strip_prefix(dir).unwrap_or(&real).to_string_lossy().to_lowercase();
        let is_protected =
            |name: &&str| Path::new(&inside).ancestors().any(|it| it.ends_with(name));
        !protected.iter().chain(&[".git"]).any(is_protected)
            && !self.limits.hidden.iter().any(|hidden| real.starts_with(hidden))
    }
}

/// Options differ in their ids and their order, so one is chosen by its kind. If there is none of that
/// kind the request is cancelled, because `allow_always` would grant what nobody has seen.
fn response(id: &Value, options: &Value, kind: &str) -> Value {
    match items(options).find(|option| option["kind"] == kind) {
        Some(option) => rpc::result(
            id,
            json!({"outcome": {"outcome": "selected", "optionId": option["optionId"]}}),
        ),
        None => cancelled(id),
    }
}

fn cancelled(id: &Value) -> Value {
    rpc::result(id, json!({"outcome": {"outcome": "cancelled"}}))
}
