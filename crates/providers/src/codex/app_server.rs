//! One thread of Codex's app server.

use std::collections::HashMap;

use bridge_text::Lines;
use serde_json::{Value, json};

use super::approval::{Approvals, script};
use crate::{
    SERVER_NAME,
    driver::{
        Effects, Event, Failure, Input, Protocol, REFUSED, Reply, Request, Spending, Tally, TurnEnd,
    },
    headless::Launch,
    json::{items, text},
    rpc::{self, Calls, Incoming},
};

#[derive(PartialEq)]
enum Call {
    Initialize,
    OpenThread,
    StartTurn,
    Interrupt,
}

pub(super) struct AppServer {
    calls: Calls<Call>,
    /// The parameters of `thread/start`, which `thread/resume` takes too.
    settings: Value,
    resumed: Option<String>,
    thread: Option<String>,
    /// The messages that wait for the thread to open.
    waiting: Vec<String>,
    running_turn: Option<String>,
    /// The turn that ended last, and its end until that is reported.
    ended_turn: String,
    end: Option<TurnEnd>,
    last_text: String,
    approvals: Approvals,
    /// The commands whose output comes in pieces, by their items' ids.
    outputs: HashMap<String, Lines>,
    tally: Tally,
}

impl Protocol for AppServer {
    fn open(&mut self, effects: &mut Effects) {
        self.calls.call(Call::Initialize, "initialize", introduction(), effects);
    }

    fn read(&mut self, message: &Value, effects: &mut Effects) {
        match self.calls.sort(message) {
            Some(Incoming::Response(call, Ok(result))) => self.read_result(call, result, effects),
            Some(Incoming::Response(call, Err(error))) => match call {
                Call::OpenThread if self.resumed.is_some() => {
                    effects.fail(Failure::of_resuming(error))
                }
                Call::Initialize | Call::OpenThread | Call::StartTurn => {
                    effects.fail(Failure::from_words(error))
                }
                // The turn had just ended.
                Call::Interrupt => {}
            },
            Some(Incoming::Request { id, method, params }) => {
                match self.approvals.read(id, method, params) {
                    Some((id, approval)) => {
                        effects.emit(Event::Request { id, request: Request::Approval(approval) })
                    }
                    None => effects.send(rpc::unsupported(id)),
                }
            }
            Some(Incoming::Notification { method, params }) => {
                self.read_notification(method, params, effects)
            }
            None => {}
        }
    }

    fn write(&mut self, input: Input, effects: &mut Effects) {
        match input {
            Input::Message(text) => self.say(text, effects),
            Input::Answer { id, reply } => {
                let Some(response) = self.approvals.answer(&id, reply == Reply::Allow) else {
                    return;
                };
                // The message goes first, so that it is there when the refused call returns.
                if let Reply::Refuse(Some(_)) = reply {
                    self.say(REFUSED.into(), effects);
                }
                effects.send(response);
            }
            Input::Interrupt => {
                self.waiting.clear();
                if let Some(turn) = &self.running_turn {
                    let params = json!({"threadId": self.thread, "turnId": turn});
                    self.calls.call(Call::Interrupt, "turn/interrupt", params, effects);
                }
            }
        }
    }
}

impl AppServer {
    pub(super) fn new(settings: Value, launch: &Launch) -> Self {
        Self {
            calls: Calls::new(),
            settings,
            resumed: launch.conversation.map(Into::into),
            thread: None,
            waiting: Vec::new(),
            running_turn: None,
            ended_turn: String::new(),
            end: None,
            last_text: String::new(),
            approvals: Approvals::default(),
            outputs: HashMap::new(),
            tally: launch.tally,
        }
    }

    /// During a turn `turn/start` steers that turn. Unlike `turn/steer`, it cannot come too late.
    fn say(&mut self, text: String, effects: &mut Effects) {
        let Some(thread) = &self.thread else { return self.waiting.push(text) };
        let params = json!({"threadId": thread, "input": [{"type": "text", "text": text}]});
        self.calls.call(Call::StartTurn, "turn/start", params, effects);
    }

    fn read_result(&mut self, call: Call, result: &Value, effects: &mut Effects) {
        match call {
            Call::Initialize => {
                effects.send(rpc::notification("initialized", json!({})));
                let mut params = self.settings.clone();
                if let Some(thread) = &self.resumed {
                    (params["threadId"], params["excludeTurns"]) = (json!(thread), true.into());
                }
                let method = if self.resumed.is_some() { "thread/resume" } else { "thread/start" };
                self.calls.call(Call::OpenThread, method, params, effects);
            }
            Call::OpenThread => {
                let thread = self.thread.insert(text(&result["thread"]["id"]).into());
                effects.emit(Event::Started(thread.clone()));
                std::mem::take(&mut self.waiting)
                    .into_iter()
                    .for_each(|text| self.say(text, effects));
            }
            Call::StartTurn => {
                let turn = text(&result["turn"]["id"]);
                if turn != self.ended_turn {
                    (self.running_turn, self.end) = (Some(turn.into()), None);
                }
                self.report_end(effects);
            }
            Call::Interrupt => {}
        }
    }

    fn read_notification(&mut self, method: &str, params: &Value, effects: &mut Effects) {
        effects.events.extend(self.approvals.observe(method, params).map(Event::Withdrawn));
        // The threads of subagents report here too.
        let is_own = params["threadId"].as_str() == self.thread.as_deref();
        match method {
            "item/started" => read_call(&params["item"], effects),
            "item/completed" => self.read_item(&params["item"], effects),
            "item/commandExecution/outputDelta" => {
                let lines = self.outputs.entry(text(&params["itemId"]).into()).or_default();
                effects
                    .events
                    .extend(lines.push(text(&params["delta"]).as_bytes()).map(Event::Output));
            }
            "thread/tokenUsage/updated" if self.thread.is_some() => {
                let tokens =
                    |usage: &Value| Spending::tokens(&usage["inputTokens"], &usage["outputTokens"]);
                if is_own {
                    self.tally.read_meter(tokens(&params["tokenUsage"]["total"]));
                } else {
                    self.tally.spent.add(tokens(&params["tokenUsage"]["last"]));
                }
                effects.emit(Event::Usage(self.tally));
            }
            "error" if params["willRetry"] == true => {
                effects.emit(Event::Stderr(explain(&params["error"])))
            }
            "turn/completed" if is_own => self.read_end(&params["turn"], effects),
            _ => {}
        }
    }

    fn read_item(&mut self, item: &Value, effects: &mut Effects) {
        match text(&item["type"]) {
            "agentMessage" => {
                self.last_text = text(&item["text"]).into();
                effects.emit(Event::Text(self.last_text.clone()));
            }
            "commandExecution" => {
                match self.outputs.remove(text(&item["id"])) {
                    Some(mut lines) => effects.events.extend(lines.finish().map(Event::Output)),
                    None => effects.output(text(&item["aggregatedOutput"])),
                }
                if let Some(code) = item["exitCode"].as_i64().filter(|code| *code != 0) {
                    effects.result(&format!("Exit code {code}"), true);
                }
            }
            "fileChange" if item["status"] == "failed" => {
                effects.emit(Event::Denied { tool: "apply_patch".into(), is_edit: true });
            }
            "mcpToolCall" if item["server"] != SERVER_NAME => {
                items(&item["result"]["content"])
                    .for_each(|part| effects.output(text(&part["text"])));
            }
            _ => {}
        }
    }

    fn read_end(&mut self, turn: &Value, effects: &mut Effects) {
        let failure = match text(&turn["status"]) {
            "completed" => None,
            "interrupted" => Some(Failure::other("Its turn was interrupted.")),
            _ => Some(Failure::from_words(explain(&turn["error"]))),
        };
        (self.running_turn, self.ended_turn) = (None, text(&turn["id"]).into());
        self.end = Some(TurnEnd { text: std::mem::take(&mut self.last_text), failure });
        self.report_end(effects);
    }

    /// A message that is on its way may start another turn, which its response will show.
    fn report_end(&mut self, effects: &mut Effects) {
        if !self.calls.is_waiting_for(&Call::StartTurn) {
            effects.events.extend(self.end.take().map(Event::End));
        }
    }
}

/// The parameters of `initialize`. Permission profiles are a part of the experimental API.
pub(super) fn introduction() -> Value {
    let client = json!({"name": SERVER_NAME, "version": env!("CARGO_PKG_VERSION")});
    json!({"clientInfo": client, "capabilities": {"experimentalApi": true}})
}

fn read_call(item: &Value, effects: &mut Effects) {
    let summary = match text(&item["type"]) {
        "commandExecution" => format!("exec_command {}", script(text(&item["command"]))),
        "fileChange" => {
            let paths: Vec<_> =
                items(&item["changes"]).map(|change| text(&change["path"])).collect();
            format!("apply_patch {}", paths.join(" "))
        }
        "mcpToolCall" => {
            format!("{}.{} {}", text(&item["server"]), text(&item["tool"]), item["arguments"])
        }
        "webSearch" => format!("web_search {}", text(&item["query"])),
        _ => return,
    };
    effects.emit(Event::Tool { summary, is_edit: item["type"] == "fileChange" });
}

fn explain(error: &Value) -> String {
    format!("{} {}", text(&error["message"]), text(&error["additionalDetails"])).trim().into()
}

#[cfg(test)]
mod tests;
