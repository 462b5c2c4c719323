//! Which model, instructions and tools an agent has, and what a subagent gets of them.

use anyhow::ensure;
use bridge_llm::{Message, Tool};
use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use serde_json::json;

use super::Agent;
use crate::{
    history::History,
    project::definition::{Definition, find},
    tools::{self, BUILT_IN},
    turn::Line,
    workplace::Workplace,
};

/// How deep subagents may nest.
const DEPTH: usize = 2;
/// Claude Code's short names, which mean nothing to another endpoint.
const PARENTS_MODEL: [&str; 5] = ["inherit", "fable", "sonnet", "opus", "haiku"];

impl<'a> Agent<'a> {
    /// `role` names the subagent that it acts as.
    pub(crate) fn new(
        place: &'a Workplace,
        line: &'a Line,
        role: Option<&str>,
    ) -> anyhow::Result<Self> {
        let Workplace { config, project, prompts, servers, .. } = place;
        let mut tools = Vec::new();
        for tool in BUILT_IN
            .iter()
            .filter(|it| it.name != "load_skill" || !project.offered_skills().is_empty())
        {
            let mut description = prompts.describe(tool.name, tool.description)?;
            for it in project.subagents.iter().filter(|_| tool.name == "agent") {
                description += &format!("\n- {}: {}", it.name, it.description);
            }
            tools.push(Tool { name: tool.name.into(), description, schema: tool.schema() });
        }
        tools.extend(servers.tools().cloned());

        let model = config.model()?.clone();
        let mut agent = Self {
            place,
            line,
            model,
            instructions: String::new(),
            tools,
            given_up: Mutex::default(),
            mode: project.mode,
            max_rounds: config.max_rounds,
            depth: 0,
        };
        agent.take_role(role)?;
        Ok(agent)
    }

    /// Has a subagent work on a prompt, and returns its answer.
    pub(crate) fn delegate<'b>(
        &'b self,
        role: Option<&'b str>,
        prompt: String,
    ) -> BoxFuture<'b, anyhow::Result<String>> {
        async move {
            ensure!(self.depth < DEPTH, "subagents go {DEPTH} deep at most; do this yourself");
            let (model, tools) = (self.model.clone(), self.tools.clone());
            let given_up = Mutex::new(self.given_up.lock().clone());
            let mut subagent = Self {
                model,
                tools,
                given_up,
                max_rounds: self.place.config.max_rounds,
                instructions: String::new(),
                depth: self.depth + 1,
                ..*self
            };
            subagent.take_role(role.filter(|role| *role != "general-purpose"))?;
            subagent.tools.retain(|tool| tool.name != "agent" || subagent.depth < DEPTH);
            let mut history = History::default();
            history.push(Message::user(prompt))?;
            subagent.work(&mut history).await
        }
        .boxed()
    }

    /// Keeps it from the tools that a skill or a command disallows, until the turn ends.
    pub(crate) fn give_up_tools(&self, definition: &Definition) {
        self.given_up.lock().extend_from_slice(&definition.disallowed_tools);
    }

    /// It can only lose tools by this.
    fn take_role(&mut self, role: Option<&str>) -> anyhow::Result<()> {
        let Workplace { config, project, prompts, servers, .. } = self.place;
        let mut parts = match role {
            None => vec![prompts.render("system.md", json!({}))?],
            Some(name) => {
                let role = find(&project.subagents, "subagent", name)?;
                if let Some(model) = role.model.as_deref().filter(|it| !PARENTS_MODEL.contains(it))
                {
                    self.model = self.model.sibling(model);
                }
                let lists = |names: &[String], tool: &Tool| {
                    names.iter().any(|it| tools::covers(it, servers.full_name(&tool.name)))
                };
                self.tools.retain(|tool| {
                    role.tools.as_ref().is_none_or(|names| lists(names, tool))
                        && !lists(&role.disallowed_tools, tool)
                });
                self.mode = self.mode.max(role.mode);
                self.max_rounds = self.max_rounds.min(role.max_rounds.unwrap_or(usize::MAX));
                vec![role.body.clone()]
            }
        };
        parts.push(config.system_text.trim().into());
        if self.tools.iter().any(|tool| tool.name == "load_skill") {
            parts.push(prompts.render("skills.md", json!({"skills": project.offered_skills()}))?);
        }
        parts.retain(|part| !part.is_empty());
        self.instructions = parts.join("\n\n");
        Ok(())
    }
}
