//! Gives an agent its model, instructions and tools, and a subagent its share of those.

use anyhow::ensure;
use bridge_llm::{Message, Tool};
use bridge_providers::claude::names::{GENERAL_SUBAGENT, MODEL_ALIASES};
use futures_util::{FutureExt, future::BoxFuture};
use parking_lot::Mutex;
use serde_json::json;

use super::Agent;
use crate::{
    context::AgentContext,
    history::History,
    project::definition::{self, Definition},
    tool_table::{self, BUILT_IN},
    turn::UserChannel,
};

/// How deep subagents may nest.
const MAX_DEPTH: usize = 2;

impl<'a> Agent<'a> {
    /// `role` names the subagent whose definition this agent follows.
    pub(crate) fn new(
        context: &'a AgentContext,
        user: &'a UserChannel,
        role: Option<&str>,
    ) -> anyhow::Result<Self> {
        let model = context.config.model()?;
        let mut agent = Self {
            context,
            user,
            built_in_tools: built_in_tools(context)?,
            roles: Vec::new(),
            model: context.model.as_ref().map_or_else(|| model.clone(), |name| model.sibling(name)),
            instructions: String::new(),
            disallowed_tools: Mutex::default(),
            mode: context.project.mode,
            max_rounds: context.config.max_rounds,
            depth: 0,
        };
        agent.take_role(role)?;
        Ok(agent)
    }

    /// Has a subagent work on a prompt, and returns its answer. The future is boxed because a
    /// subagent can delegate in turn.
    pub(super) fn delegate<'b>(
        &'b self,
        role: Option<&'b str>,
        prompt: String,
    ) -> BoxFuture<'b, anyhow::Result<String>> {
        async move {
            ensure!(
                self.depth < MAX_DEPTH,
                "subagents go {MAX_DEPTH} deep at most; do this yourself"
            );
            let disallowed_tools = Mutex::new(self.disallowed_tools.lock().clone());
            let mut subagent = Self {
                model: self.model.clone(),
                built_in_tools: self.built_in_tools.clone(),
                roles: self.roles.clone(),
                disallowed_tools,
                max_rounds: self.context.config.max_rounds,
                instructions: String::new(),
                depth: self.depth + 1,
                ..*self
            };
            subagent.take_role(role.filter(|role| *role != GENERAL_SUBAGENT))?;
            if subagent.depth == MAX_DEPTH {
                subagent.built_in_tools.retain(|tool| tool.name != "agent");
            }
            let mut history = History::default();
            let context = self.context.describe_files();
            history.push(Message::User { content: prompt, typed: String::new(), context }).await?;
            subagent.work(&mut history).await
        }
        .boxed()
    }

    /// The tools that the agent has now. Those of an MCP server can change between two rounds.
    pub(super) fn tools(&self) -> Vec<Tool> {
        let servers = &self.context.servers;
        let mut tools = [self.built_in_tools.clone(), servers.tools()].concat();
        for role in &self.roles {
            tools.retain(|tool| {
                let full_name = servers.full_name(&tool.name);
                let is_in =
                    |names: &[String]| names.iter().any(|it| tool_table::covers(it, &full_name));
                role.tools.as_deref().is_none_or(is_in) && !is_in(&role.disallowed_tools)
            });
        }
        tools
    }

    /// Keeps the agent from the tools that a skill or a command disallows, until the turn ends.
    pub(crate) fn disallow_tools_of(&self, definition: &Definition) {
        self.disallowed_tools.lock().extend_from_slice(&definition.disallowed_tools);
    }

    /// Writes the agent's instructions: those of the subagent that `role` names, or else the usual
    /// ones.
    fn take_role(&mut self, role: Option<&str>) -> anyhow::Result<()> {
        let AgentContext { config, project, prompts, servers, directory_prompt, .. } = self.context;
        let opening = match role {
            None => prompts.render("system.md", json!({}))?,
            Some(name) => {
                let role = definition::find(&project.subagents, "subagent", name)?;
                self.restrict_to(role);
                role.body.clone()
            }
        };
        let mut parts = vec![opening, config.system_text.trim().into()];
        let tools = self.tools();
        if tools.iter().any(|tool| tool.name == "load_skill") {
            parts.push(prompts.render("skills.md", json!({"skills": project.offered_skills()}))?);
        }
        parts.extend(servers.instructions_for(&tools));
        parts.push(directory_prompt.clone());
        parts.retain(|part| !part.is_empty());
        self.instructions = parts.join("\n\n");
        Ok(())
    }

    /// A role may choose another model. It can take tools, permissions and rounds away, but add
    /// none.
    fn restrict_to(&mut self, role: &'a Definition) {
        if let Some(model) = role.model.as_deref().filter(|name| !MODEL_ALIASES.contains(name)) {
            self.model = self.model.sibling(model);
        }
        self.roles.push(role);
        self.mode = self.mode.max(role.mode);
        self.max_rounds = self.max_rounds.min(role.max_rounds.unwrap_or(usize::MAX));
    }
}

/// The built-in tools, as the model is told of them.
fn built_in_tools(
    AgentContext { project, prompts, .. }: &AgentContext,
) -> anyhow::Result<Vec<Tool>> {
    let mut tools = Vec::new();
    for tool in BUILT_IN {
        if tool.name == "load_skill" && project.offered_skills().is_empty() {
            continue;
        }
        let mut description = prompts.describe_tool(tool.name, tool.description)?;
        if tool.name == "agent" {
            for subagent in &project.subagents {
                description += &format!("\n- {}: {}", subagent.name, subagent.description);
            }
        }
        tools.push(Tool { name: tool.name.into(), description, schema: tool.schema() });
    }
    Ok(tools)
}
