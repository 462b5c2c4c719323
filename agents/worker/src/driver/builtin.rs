//! Drives the built-in agent, which runs in this process.

use bridge_protocol::Decision;
use bridge_providers::{
    SERVER_NAME,
    driver::{
        Action, Approval, Cause, Event, Failure, Input, Reply, Request, Spending, Tally, TurnEnd,
    },
};
use bridge_runtime::{self as runtime, Conversation, Outage, Turn};
use bridge_text::Lines;

use super::Port;

const COMMAND_TOOL: &str = "execute_command";
const EDITING_TOOLS: [&str; 2] = ["replace_in_file", "write_file"];

/// Turns the agent's events into a driver's.
#[derive(Default)]
struct Translator {
    text: Lines,
    /// The call that is about to fail was refused, which the job knows.
    was_refused: bool,
    end: TurnEnd,
}

/// `earlier` is what the task had used before this run.
pub(crate) async fn drive_builtin(
    id: String,
    mut conversation: Conversation,
    earlier: Tally,
    mut port: Port,
) -> TurnEnd {
    port.events.emit(Event::Started(id)).await;
    let (meter, mut translator) = (conversation.meter(), Translator::default());
    let mut counted = meter();
    port.interrupted.run_until_cancelled(conversation.wait_until_free()).await;
    let mut turn = conversation.say(port.first_message().await).await.unwrap_or_else(Turn::failed);
    loop {
        let events = tokio::select! {
            Some(input) = port.inputs.recv() => {
                translator.write(input, &turn);
                continue;
            }
            () = port.interrupted.cancelled() => break,
            event = turn.next() => match event {
                Some(event) => translator.read(event),
                None => break,
            },
        };
        port.events.emit_all(events).await;
        if counted != meter() {
            counted = meter();
            let mut tally = earlier;
            tally.spent.add(Spending {
                input_tokens: Some(counted.input_tokens),
                output_tokens: Some(counted.output_tokens),
                cost_usd: counted.cost_usd,
            });
            port.events.emit(Event::Usage(tally)).await;
        }
    }
    drop(turn);
    conversation.close().await;
    translator.end
}

impl Translator {
    fn write(&mut self, input: Input, turn: &Turn) {
        match input {
            Input::Message(text) => turn.steer(text),
            Input::Answer { id, reply: Reply::Words(words) } => turn.answer(&id, words),
            Input::Answer { id, reply: Reply::Allow } => turn.decide(&id, Decision::Approve, None),
            Input::Answer { id, reply: Reply::Refuse(reason) } => {
                self.was_refused = true;
                turn.decide(&id, Decision::Deny, reason);
            }
            Input::Interrupt => {}
        }
    }

    fn read(&mut self, event: runtime::Event) -> Vec<Event> {
        let mut events = Vec::new();
        if !matches!(event, runtime::Event::Token { .. } | runtime::Event::Thinking { .. }) {
            events.extend(self.text.finish().map(Event::Text));
        }
        match event {
            runtime::Event::Token { content } => {
                events.extend(self.text.push(content.as_bytes()).map(Event::Text))
            }
            runtime::Event::ToolStart { tool, preview, .. } => {
                events.push(Event::Tool {
                    summary: format!("{tool} {preview}"),
                    is_edit: is_edit(&tool),
                });
            }
            runtime::Event::ToolResult { tool, output, is_error, .. } => {
                let has_failed = is_error && !std::mem::take(&mut self.was_refused);
                events.extend((has_failed && is_edit(&tool)).then_some(Event::EditFailed));
                // The results of our own tools only repeat what the hub has.
                if !tool.starts_with(&format!("mcp__{SERVER_NAME}__")) {
                    events.push(if is_error {
                        Event::Stderr(output)
                    } else {
                        Event::Output(output)
                    });
                }
            }
            runtime::Event::PermissionRequest { id, tool, preview } => {
                events.push(Event::Request {
                    id,
                    request: Request::Approval(approval(tool, preview)),
                });
            }
            runtime::Event::AskUser { id, question } => {
                events.push(Event::Request { id, request: Request::Question(question) });
            }
            runtime::Event::Notice { message } | runtime::Event::Retry { message } => {
                events.push(Event::Stderr(message))
            }
            runtime::Event::Done { content } => self.end.text = content,
            runtime::Event::Error { message, outage, .. } => {
                let cause = match outage {
                    Some(Outage::Unavailable) => Cause::Outage { resets_at: None },
                    Some(Outage::Unauthorized) => Cause::KeyRefused,
                    None => Cause::Other,
                };
                self.end.failure = Some(Failure { message, cause });
            }
            runtime::Event::Thinking { .. } | runtime::Event::Answered { .. } => {}
        }
        events
    }
}

fn is_edit(tool: &str) -> bool {
    EDITING_TOOLS.contains(&tool)
}

/// The preview of a command is that command, and that of an edit starts with the file's path.
fn approval(tool: String, preview: String) -> Approval {
    let action = if tool == COMMAND_TOOL {
        Action::Command { command: preview, dir: None }
    } else if is_edit(&tool) {
        Action::Edit { paths: preview.lines().take(1).map(Into::into).collect(), diff: preview }
    } else {
        Action::Other { input: preview }
    };
    Approval { tool, action }
}
