//! A client of the Agent Client Protocol, version 1, for one session.

mod dialect;
mod permissions;
mod setup;
mod tool_call;

use std::collections::{HashMap, VecDeque};

use bridge_text::Lines;
use serde_json::{Value, json};

pub(crate) use self::dialect::{Dialect, UsageReport};
use self::{
    permissions::Permissions,
    setup::{Setup, Step},
    tool_call::ToolCall,
};
use crate::{
    driver::{
        Effects, Event, Failure, Input, Protocol, REFUSED, Reply, Session, Spending, Tally, TurnEnd,
    },
    headless::Launch,
    json::text,
    rpc::{self, Calls, Incoming},
};

/// So much of the agent's last words is kept for a failure's report.
const LAST_TEXT_BYTES: usize = 1 << 20;

#[derive(PartialEq)]
enum Call {
    Setup(Step),
    Prompt,
    /// With the message, in case it comes too late for the turn.
    Steer(String),
}

struct Client {
    dialect: Dialect,
    calls: Calls<Call>,
    setup: Setup,
    /// `None` until the session is set up.
    session: Option<String>,
    /// The messages that wait for that, or for the turn to end.
    waiting: VecDeque<String>,
    permissions: Permissions,
    tool_calls: HashMap<String, ToolCall>,
    /// A call was refused, and the model has not been heard since.
    was_just_refused: bool,
    lines: Lines,
    last_text: String,
    tally: Tally,
}

pub(crate) fn session(dialect: Dialect, launch: &Launch) -> Session {
    let mut tally = launch.tally;
    if dialect.usage == UsageReport::ForEachProcess {
        (tally.meter.input_tokens, tally.meter.output_tokens) = (None, None);
    }
    Session::new(Client {
        calls: Calls::new(),
        setup: Setup::new(&dialect, launch),
        session: None,
        waiting: VecDeque::new(),
        permissions: Permissions::new(&dialect, launch.limits.clone()),
        tool_calls: HashMap::new(),
        was_just_refused: false,
        lines: Lines::default(),
        last_text: String::new(),
        tally,
        dialect,
    })
}

impl Protocol for Client {
    fn open(&mut self, effects: &mut Effects) {
        self.go_on_with_setup(effects);
    }

    fn read(&mut self, message: &Value, effects: &mut Effects) {
        match self.calls.sort(message) {
            Some(Incoming::Response(Call::Setup(step), outcome)) => {
                match self.setup.read(step, outcome) {
                    Ok(()) => self.go_on_with_setup(effects),
                    Err(failure) => effects.fail(failure),
                }
            }
            Some(Incoming::Response(Call::Prompt, outcome)) => self.read_stop(outcome, effects),
            Some(Incoming::Response(Call::Steer(message), outcome)) => {
                if !outcome.is_ok_and(|result| result["outcome"] == "injected") {
                    self.waiting.push_back(message);
                    self.send_next_message(effects);
                }
            }
            Some(Incoming::Request { id, method: "session/request_permission", params }) => {
                let call = self.update_tool_call(&params["toolCall"], effects).clone();
                self.permissions.read(id, &call, &params["options"], effects);
            }
            Some(Incoming::Request { id, .. }) => effects.send(rpc::unsupported(id)),
            // Loading a session replays its history as updates, which come before the setup is over.
            Some(Incoming::Notification { method: "session/update", params })
                if self.session.is_some() =>
            {
                self.read_update(&params["update"], effects);
            }
            Some(Incoming::Notification { .. }) | None => {}
        }
    }

    fn write(&mut self, input: Input, effects: &mut Effects) {
        match input {
            Input::Message(message) => self.say(message, effects),
            Input::Answer { id, reply } => {
                let is_allowed = reply == Reply::Allow;
                let Some((call, approval)) = self.permissions.answer(&id, is_allowed, effects)
                else {
                    return;
                };
                let call = self.tool_calls.entry(call).or_default();
                if is_allowed {
                    call.allowed = Some(approval);
                    return;
                }
                call.is_refused = true;
                self.was_just_refused = true;
                if let Reply::Refuse(Some(_)) = reply {
                    self.waiting.push_back(REFUSED.into());
                }
            }
            Input::Interrupt => {
                self.waiting.clear();
                self.was_just_refused = false;
                if let Some(session) = &self.session {
                    effects
                        .send(rpc::notification("session/cancel", json!({"sessionId": session})));
                }
                self.permissions.cancel_all(effects);
            }
        }
    }
}

impl Client {
    fn go_on_with_setup(&mut self, effects: &mut Effects) {
        if let Some((step, method, params)) = self.setup.next() {
            return self.calls.call(Call::Setup(step), method, params, effects);
        }
        effects.emit(Event::Started(self.setup.session().into()));
        self.session = Some(self.setup.session().into());
        self.send_next_message(effects);
    }

    /// Most agents take a second prompt as an order to cancel the first, so a message waits for the end
    /// of the turn unless the agent is known to take it sooner.
    fn say(&mut self, message: String, effects: &mut Effects) {
        let is_in_turn = self.calls.is_waiting_for(&Call::Prompt);
        if is_in_turn && self.setup.can_steer() {
            let params = self.prompt(&message);
            self.calls.call(Call::Steer(message), "_session/steering", params, effects);
        } else if is_in_turn && self.dialect.joins_prompts {
            self.calls.call(Call::Prompt, "session/prompt", self.prompt(&message), effects);
        } else if !self.waiting.contains(&message) {
            self.waiting.push_back(message);
            self.send_next_message(effects);
        }
    }

    fn send_next_message(&mut self, effects: &mut Effects) {
        if self.session.is_some()
            && !self.calls.is_waiting_for(&Call::Prompt)
            && let Some(message) = self.waiting.pop_front()
        {
            self.calls.call(Call::Prompt, "session/prompt", self.prompt(&message), effects);
        }
    }

    fn prompt(&self, message: &str) -> Value {
        json!({"sessionId": self.session, "prompt": [{"type": "text", "text": message}]})
    }

    fn read_update(&mut self, update: &Value, effects: &mut Effects) {
        match text(&update["sessionUpdate"]) {
            "agent_message_chunk" => {
                let piece = text(&update["content"]["text"]);
                if self.last_text.len() < LAST_TEXT_BYTES {
                    self.last_text += piece;
                }
                effects.events.extend(self.lines.push(piece.as_bytes()).map(Event::Text));
                if let Some(usage) = update["_meta"].get("usage") {
                    self.count(UsageReport::InChunks, usage, effects);
                }
            }
            "tool_call" => {
                self.was_just_refused = false;
                self.last_text.clear();
                self.update_tool_call(update, effects);
            }
            "tool_call_update" => {
                let has_ended = self.update_tool_call(update, effects).has_ended();
                if has_ended {
                    self.tool_calls.remove(text(&update["toolCallId"]));
                }
            }
            "usage_update" if update["cost"]["currency"] == "USD" => {
                self.tally.read_meter(Spending::cost(update["cost"]["amount"].as_f64()));
                effects.emit(Event::Usage(self.tally));
            }
            _ => {}
        }
    }

    fn update_tool_call(&mut self, update: &Value, effects: &mut Effects) -> &ToolCall {
        effects.events.extend(self.lines.finish().map(Event::Text));
        let call = self.tool_calls.entry(text(&update["toolCallId"]).into()).or_default();
        call.update(update, effects);
        call
    }

    fn read_stop(&mut self, outcome: Result<&Value, String>, effects: &mut Effects) {
        effects.events.extend(self.lines.finish().map(Event::Text));
        // Prompts that shared a turn each get its usage, which must count once.
        if self.calls.is_waiting_for(&Call::Prompt) {
            return;
        }
        if let Some(usage) = outcome.as_ref().ok().and_then(|result| result.get("usage")) {
            self.count(UsageReport::ForEachTurn, usage, effects);
            self.count(UsageReport::ForEachProcess, usage, effects);
        }
        let was_refused = std::mem::take(&mut self.was_just_refused);
        let failure = match outcome {
            Ok(result) if was_refused && result["stopReason"] == "cancelled" => None,
            Ok(result) => failure_of(text(&result["stopReason"])),
            Err(error) => Some(Failure::from_words(error)),
        };
        // Most agents end their turn at a refusal, before their model has heard of it.
        if was_refused && self.dialect.stops_at_refusal && self.waiting.is_empty() {
            self.waiting.push_back(REFUSED.into());
        }
        if failure.is_none() && !self.waiting.is_empty() {
            return self.send_next_message(effects);
        }
        effects.emit(Event::End(TurnEnd { text: std::mem::take(&mut self.last_text), failure }));
    }

    /// Counts tokens that were reported in this way, if it is the way that counts for this agent.
    fn count(&mut self, report: UsageReport, usage: &Value, effects: &mut Effects) {
        if report != self.dialect.usage {
            return;
        }
        let tokens = Spending::tokens(&usage["inputTokens"], &usage["outputTokens"]);
        match report {
            UsageReport::ForEachTurn | UsageReport::InChunks => self.tally.spent.add(tokens),
            UsageReport::ForEachProcess => self.tally.read_meter(tokens),
        }
        effects.emit(Event::Usage(self.tally));
    }
}

fn failure_of(stop_reason: &str) -> Option<Failure> {
    let words = match stop_reason {
        "end_turn" => return None,
        "cancelled" => "Its turn was cancelled",
        "max_tokens" => "Its model reached the limit on tokens",
        "max_turn_requests" => {
            "It was stopped for going round in a loop, or at its limit on requests"
        }
        "refusal" => "Its model refused to go on, or was stopped by a safety filter",
        _ => "It stopped for a reason that is not known",
    };
    Some(Failure::other(format!("{words} ({stop_reason}).")))
}

#[cfg(test)]
mod tests;
