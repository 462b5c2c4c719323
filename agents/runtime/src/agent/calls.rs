//! Takes one tool call past the hooks, the rules and the person, to its result.

use anyhow::{Context, anyhow, bail, ensure};
use bridge_llm::{Message, ToolCall};
use bridge_text::Excerpt;
use serde_json::{Value, json};

use super::{Agent, Halt};
use crate::{
    hooks::{HookEvent, HookOutcome},
    permissions::{Action, Behavior, Mode, Subject},
    tool_table,
    tools::{Call, MAX_RESULT_BYTES, Output},
    turn::{Event, Permission, request_id},
};

pub(super) struct Outcome {
    pub(super) result: Message,
    /// A hook's reason to end the turn.
    pub(super) halt: Option<String>,
}

/// What the hooks have said about a call so far. It counts even if the call then fails.
#[derive(Default)]
struct HookFeedback {
    /// Text to add to the call's result.
    messages: Vec<String>,
    /// A reason to end the turn.
    halt: Option<String>,
}

/// A hook, a rule, the permission mode or the person has said no to a call.
#[derive(Debug, thiserror::Error)]
#[error("{0:#}")]
struct Denial(anyhow::Error);

impl Agent<'_> {
    /// A failure becomes the call's result, for the model to deal with.
    pub(super) async fn call(&self, call: &ToolCall) -> Outcome {
        let id = call.id.clone();
        let tool = tool_table::our_name(&call.name).to_owned();
        self.user.send(Call::announce(call)).await;

        let mut feedback = HookFeedback::default();
        let result = self.try_call(call, &tool, &mut feedback).await;
        let is_error = result.is_err();
        let denied = result.as_ref().is_err_and(|error| error.is::<Denial>());
        let Output { text, images } = match result {
            Ok(output) if output.text.is_empty() => Output { text: "(nothing)".into(), ..output },
            Ok(output) => output,
            Err(error) => {
                // A hook that stops a subagent stops the agents above it too.
                if let Some(Halt(reason)) = error.downcast_ref() {
                    feedback.halt.get_or_insert_with(|| reason.clone());
                }
                format!("Error: {error:#}").into()
            }
        };
        let mut output = Excerpt::of(&self.context.config.secrets.redact(text), MAX_RESULT_BYTES);
        for message in feedback.messages {
            output += &format!("\n\nA hook says: {message}");
        }
        self.user
            .send(Event::ToolResult {
                id: id.clone(),
                tool,
                output: output.clone(),
                is_error,
                denied,
            })
            .await;
        let result = Message::Tool { tool_call_id: id, content: output, is_error, images };
        Outcome { result, halt: feedback.halt }
    }

    pub(super) fn only_reads(&self, call: &ToolCall) -> bool {
        tool_table::only_reads(&call.name) || self.context.servers.only_reads(&call.name)
    }

    async fn try_call(
        &self,
        ToolCall { id, arguments, .. }: &ToolCall,
        tool: &str,
        feedback: &mut HookFeedback,
    ) -> anyhow::Result<Output> {
        self.check_available(tool)?;
        let before = self.run_pre_tool_hooks(id, tool, arguments).await?;
        *feedback = HookFeedback { messages: before.context, halt: before.halt };
        if let Some(reason) = before.block.as_ref().or(feedback.halt.as_ref()) {
            bail!(Denial(anyhow!("a hook blocked this call: {reason}")));
        }

        let arguments = before.updated_input.as_ref().unwrap_or(arguments);
        let call = Call::parse(tool, arguments).context("a hook changed the arguments")?;
        let full_name = self.context.servers.full_name(tool);
        let action = self.action(&full_name, &call, arguments)?;
        if self.must_ask(tool, &action, before.behavior).map_err(Denial)? {
            let input = self.hook_input(id, tool, arguments);
            if let Some(reason) =
                self.run_action_hooks(HookEvent::PermissionRequest, &action, input).await.block
            {
                bail!(Denial(anyhow!("a hook blocked this call: {reason}")));
            }
            self.ask_permission(tool, &call).await.map_err(Denial)?;
        }
        let output = self.dispatch(call.clone()).await?;

        let mut input = self.hook_input(id, tool, arguments);
        input["tool_response"] = self.context.config.secrets.redact(output.text.clone()).into();
        let after = self.run_action_hooks(HookEvent::PostToolUse, &action, input).await;
        feedback.messages.extend(after.context.into_iter().chain(after.block));
        feedback.halt = after.halt;
        Ok(output)
    }

    fn check_available(&self, tool: &str) -> anyhow::Result<()> {
        let tools = self.tools();
        if tools.iter().all(|offered| offered.name != tool) {
            let names: Vec<_> = tools.iter().map(|offered| offered.name.as_str()).collect();
            bail!("there is no tool {tool}; yours are {}", names.join(", "));
        }
        let full_name = self.context.servers.full_name(tool);
        ensure!(
            !self.disallowed_tools.lock().iter().any(|name| tool_table::covers(name, &full_name)),
            "{tool} is among the disallowed-tools of a skill or command in this turn"
        );
        Ok(())
    }

    /// Fails if the arguments are malformed.
    async fn run_pre_tool_hooks(
        &self,
        id: &str,
        tool: &str,
        arguments: &Value,
    ) -> anyhow::Result<HookOutcome> {
        let call = Call::parse(tool, arguments)?;
        let name = &self.context.servers.full_name(tool);
        // A path that is refused is no error yet, because a hook may rewrite it.
        let action = self.action(name, &call, arguments);
        let input = self.hook_input(id, tool, arguments);
        let event = HookEvent::PreToolUse;
        Ok(self.context.run_tool_hooks(event, name, action.as_ref().ok(), input, self.user).await)
    }

    async fn run_action_hooks(
        &self,
        event: HookEvent,
        action: &Action<'_>,
        input: Value,
    ) -> HookOutcome {
        self.context.run_tool_hooks(event, action.tool, Some(action), input, self.user).await
    }

    fn hook_input(&self, id: &str, tool: &str, arguments: &Value) -> Value {
        let tool = self.context.servers.full_name(tool);
        let (name, input) = tool_table::as_claude_call(&tool, arguments, &self.context.root);
        json!({"tool_name": name, "tool_input": input, "tool_use_id": id})
    }

    /// `tool` is the tool's full name.
    fn action<'c>(
        &'c self,
        tool: &'c str,
        call: &'c Call,
        arguments: &Value,
    ) -> anyhow::Result<Action<'c>> {
        let (_, input) = tool_table::as_claude_call(tool, arguments, &self.context.root);
        Ok(Action { tool, subject: call.subject(&self.context.root)?, input })
    }

    /// Weighs the rules, the hooks and the permission mode. A denial is an error.
    fn must_ask(
        &self,
        tool: &str,
        action: &Action,
        by_hook: Option<Behavior>,
    ) -> anyhow::Result<bool> {
        let by_rule = self.context.project.policy(&self.context.root).decide(action)?;
        let behavior =
            by_rule.max(by_hook).unwrap_or_else(|| self.default_behavior(tool, &action.subject));
        let must_ask = behavior == Behavior::Ask || self.context.servers.always_asks(tool);
        match self.mode {
            Mode::Plan if matches!(action.subject, Subject::Edit(_)) => {
                bail!("denied: the permission mode is plan")
            }
            Mode::Plan => Ok(must_ask || matches!(action.subject, Subject::Command(_))),
            Mode::DontAsk if must_ask => {
                bail!("denied: no rule allows it, and the permission mode is dontAsk")
            }
            Mode::AcceptEdits | Mode::Manual | Mode::DontAsk => Ok(must_ask),
        }
    }

    /// What happens to a call that no rule and no hook decides.
    fn default_behavior(&self, tool: &str, subject: &Subject) -> Behavior {
        let is_harmless = match subject {
            Subject::Read(_) => true,
            Subject::Edit(_) => self.context.config.may_edit && self.mode == Mode::AcceptEdits,
            Subject::Command(_) | Subject::Site(_) => false,
            Subject::Name(_) => {
                tool_table::find(tool).is_some() || self.context.servers.runs_unasked(tool)
            }
        };
        if is_harmless { Behavior::Allow } else { Behavior::Ask }
    }

    /// A refusal is an error, which tells the model what the person said.
    async fn ask_permission(&self, tool: &str, call: &Call) -> anyhow::Result<()> {
        let Permission { decision, comment } =
            self.user.ask_permission(request_id(), tool.into(), call.preview()).await;
        if decision.is_yes() {
            return Ok(());
        }
        match comment.filter(|comment| !comment.trim().is_empty()) {
            Some(comment) => bail!("cancelled: the user did not permit it, and said: {comment}"),
            None => bail!("cancelled: the user did not permit it"),
        }
    }
}
