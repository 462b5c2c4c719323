//! The way of one tool call: past the hooks, the rules and the person, to its result.

use anyhow::{Context, bail, ensure};
use bridge_llm::{Message, ToolCall};
use serde_json::{Value, json};

use super::{Agent, Halt};
use crate::{
    Event,
    cut::{clip, shorten},
    hooks::Moment,
    is_yes,
    permissions::{self, Action, Decision, Mode, Subject},
    tools::{self, Call, RESULT_BYTES},
};

const PREVIEW_BYTES: usize = 300;

pub(super) struct Outcome {
    pub(super) result: Message,
    /// A hook's reason to end the turn.
    pub(super) halt: Option<String>,
}

impl Agent<'_> {
    /// A failure is the call's result, for the model to deal with.
    pub(super) async fn call(&self, call: &ToolCall) -> Outcome {
        let (id, tool) = (call.id.clone(), tools::our_name(&call.name).to_owned());
        let preview = match Call::parse(&tool, &call.arguments) {
            Ok(call) => call.title(),
            Err(_) => call.arguments.to_string(),
        };
        let preview = shorten(&preview, PREVIEW_BYTES);
        self.line.tell(Event::ToolStart { id: id.clone(), tool: tool.clone(), preview }).await;

        let (mut context, mut halt) = (Vec::new(), None);
        let (output, is_error) = match self.attempt(call, &tool, &mut context, &mut halt).await {
            Ok(output) if output.is_empty() => ("(nothing)".into(), false),
            Ok(output) => (output, false),
            Err(error) => {
                // It came from within a subagent.
                halt = halt.or(error.downcast_ref().map(|Halt(reason)| reason.clone()));
                (format!("Error: {error:#}"), true)
            }
        };
        context.insert(0, clip(&self.place.config.secrets.redact(output), RESULT_BYTES));
        let output = context.join("\n\nA hook says: ");
        self.line
            .tell(Event::ToolResult { id: id.clone(), tool, output: output.clone(), is_error })
            .await;
        Outcome { result: Message::Tool { tool_call_id: id, content: output, is_error }, halt }
    }

    pub(super) fn only_reads(&self, call: &ToolCall) -> bool {
        tools::only_reads(&call.name) || self.place.servers.only_reads(&call.name)
    }

    async fn attempt(
        &self,
        ToolCall { id, arguments, .. }: &ToolCall,
        tool: &str,
        context: &mut Vec<String>,
        halt: &mut Option<String>,
    ) -> anyhow::Result<String> {
        if self.tools.iter().all(|offered| offered.name != tool) {
            let names: Vec<_> = self.tools.iter().map(|it| &*it.name).collect();
            bail!("there is no tool {tool}; yours are {}", names.join(", "));
        }
        let (place, line) = (self.place, self.line);
        let name = place.servers.full_name(tool);
        ensure!(
            !self.given_up.lock().iter().any(|it| tools::covers(it, name)),
            "{tool} is among the disallowed-tools of a skill or command in this turn"
        );
        let fields = |arguments: &Value| {
            let (name, input) = tools::for_hooks(name, arguments, &place.root);
            json!({"tool_name": name, "tool_input": input, "tool_use_id": id})
        };
        let proposed = Call::parse(tool, arguments)?;
        // A path that is refused may yet be rewritten by a hook.
        let action = self.action(name, &proposed, arguments).ok();
        let before = place
            .hook_for_call(Moment::PreToolUse, name, action.as_ref(), fields(arguments), line)
            .await;
        (*context, *halt) = (before.context, before.halt);
        if let Some(reason) = before.block.as_ref().or(halt.as_ref()) {
            bail!("a hook blocked this call: {reason}");
        }

        let arguments = before.input.as_ref().unwrap_or(arguments);
        let call = Call::parse(tool, arguments).context("a hook changed the arguments")?;
        let action = self.action(name, &call, arguments)?;
        if self.must_ask(tool, &call, &action, before.decision)? {
            let request = place
                .hook_for_call(
                    Moment::PermissionRequest,
                    name,
                    Some(&action),
                    fields(arguments),
                    line,
                )
                .await;
            if let Some(reason) = request.block {
                bail!("a hook blocked this call: {reason}");
            }
            self.ask(tool, &call).await?;
        }
        let output = call.clone().run(self).await?;

        let mut fields = fields(arguments);
        fields["tool_response"] = place.config.secrets.redact(output.clone()).into();
        let after =
            place.hook_for_call(Moment::PostToolUse, name, Some(&action), fields, line).await;
        context.extend(after.context.into_iter().chain(after.block));
        *halt = after.halt;
        Ok(output)
    }

    fn action<'c>(
        &self,
        tool: &'c str,
        call: &'c Call,
        arguments: &Value,
    ) -> anyhow::Result<Action<'c>> {
        let (_, input) = tools::for_hooks(tool, arguments, &self.place.root);
        Ok(Action { tool, subject: call.subject(&self.place.root)?, input })
    }

    /// A denial is an error.
    fn must_ask(
        &self,
        tool: &str,
        call: &Call,
        action: &Action,
        by_hook: Option<Decision>,
    ) -> anyhow::Result<bool> {
        let by_rule = permissions::decide(action, &self.place.project, &self.place.root)?;
        let by_default = || call.by_default(&action.subject, self.mode, self.place);
        let must_ask = by_rule.max(by_hook).unwrap_or_else(by_default) == Decision::Ask
            || self.place.servers.always_asks(tool);
        match (self.mode, &action.subject) {
            (Mode::Plan, Subject::Edit(_)) => bail!("denied: the permission mode is plan"),
            (Mode::Plan, Subject::Command(_)) => Ok(true),
            (Mode::DontAsk, _) if must_ask => {
                bail!("denied: no rule allows it, and the permission mode is dontAsk")
            }
            (Mode::AcceptEdits | Mode::Manual | Mode::DontAsk | Mode::Plan, _) => Ok(must_ask),
        }
    }

    async fn ask(&self, tool: &str, call: &Call) -> anyhow::Result<()> {
        match self.line.ask_permission(tool.into(), call.preview()).await {
            Some(answer) if is_yes(&answer) => Ok(()),
            Some(answer) => bail!("cancelled: the user did not permit it, and said: {answer}"),
            None => bail!("cancelled: the user did not permit it"),
        }
    }
}
