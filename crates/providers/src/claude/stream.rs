//! Claude Code's streaming JSON.

use std::collections::{HashMap, HashSet};

use serde_json::{Value, json};
use uuid::Uuid;

use super::{
    approval::{self, QUESTION_TOOL},
    settings::our_tools,
};
use crate::{
    driver::{
        Cause, Effects, Event, Failure, Input, Protocol, Reply, Request, Spending, Tally, TurnEnd,
    },
    hooks,
    json::{items, members, text},
};

const EDITING_TOOLS: [&str; 4] = ["Edit", "MultiEdit", "NotebookEdit", "Write"];
const CACHED_INPUT: [&str; 2] = ["cache_read_input_tokens", "cache_creation_input_tokens"];
const LOST_CONVERSATION: &str = "No conversation found";

#[derive(Default)]
pub(super) struct Stream {
    has_started: bool,
    /// Whether the CLI says when it starts on each message.
    reports_messages: bool,
    /// The ids of the messages that it has yet to start on.
    unread: HashSet<String>,
    /// The requests that wait for an answer, by id.
    requests: HashMap<String, Value>,
    /// The ids of the calls of our own tools, and of the calls that we refused.
    own_calls: HashSet<String>,
    refused_calls: HashSet<String>,
    quota_resets_at: Option<i64>,
    tally: Tally,
    /// The model's replies in this turn that have been counted, and the tokens of the main agent's.
    counted_replies: HashSet<String>,
    counted_tokens: Spending,
}

impl Protocol for Stream {
    fn read(&mut self, line: &Value, effects: &mut Effects) {
        match text(&line["type"]) {
            "system" if line["subtype"] == "init" => self.read_init(line, effects),
            "command_lifecycle" if line["state"] != "queued" => {
                self.unread.remove(text(&line["command_uuid"]));
            }
            "assistant" => self.read_reply(line, effects),
            "user" => self.read_tool_results(line, effects),
            "control_request" => self.read_request(line, effects),
            "control_cancel_request" => {
                if let Some((id, _)) = self.requests.remove_entry(text(&line["request_id"])) {
                    effects.emit(Event::Withdrawn(id));
                }
            }
            "rate_limit_event" if line["rate_limit_info"]["status"] == "rejected" => {
                self.quota_resets_at = line["rate_limit_info"]["resetsAt"].as_i64();
            }
            "result" => self.read_result(line, effects),
            _ => {}
        }
    }

    fn write(&mut self, input: Input, effects: &mut Effects) {
        match input {
            Input::Message(content) => {
                let id = Uuid::new_v4().to_string();
                let message = json!({"role": "user", "content": content});
                // Without `client_composed`, `@path` would read a file unasked, and `/clear` would run.
                effects.send(json!({"type": "user", "uuid": id, "client_composed": true, "message": message}));
                self.unread.insert(id);
            }
            Input::Answer { id, reply } => {
                let Some(request) = self.requests.remove(&id) else { return };
                let response = self.response_to(request, reply);
                let response =
                    json!({"subtype": "success", "request_id": id, "response": response});
                effects.send(json!({"type": "control_response", "response": response}));
            }
            Input::Interrupt => {
                self.unread.clear();
                let request = json!({"subtype": "interrupt", "cancel_queued": true});
                effects.send(json!({"type": "control_request", "request_id": "interrupt", "request": request}));
            }
        }
    }
}

impl Stream {
    pub(super) fn new(tally: Tally) -> Self {
        Self { tally, ..Self::default() }
    }

    fn read_init(&mut self, line: &Value, effects: &mut Effects) {
        self.reports_messages = items(&line["capabilities"]).any(|it| it == "msg_lifecycle_v1");
        let id = text(&line["session_id"]);
        if !self.has_started && !id.is_empty() {
            self.has_started = true;
            effects.emit(Event::Started(id.into()));
        }
    }

    fn read_reply(&mut self, line: &Value, effects: &mut Effects) {
        let message = &line["message"];
        for block in items(&message["content"]) {
            match text(&block["type"]) {
                "text" => effects.emit(Event::Text(text(&block["text"]).into())),
                "tool_use" => self.read_call(block, effects),
                _ => {}
            }
        }
        // Tokens are counted as they are used, because a turn that is killed has no result. Each block
        // of a reply has a line of its own, which repeats the reply's usage.
        if self.counted_replies.insert(text(&message["id"]).into()) {
            let used = tokens(&message["usage"]);
            if line["parent_tool_use_id"].is_null() {
                self.counted_tokens.add(used);
            }
            self.tally.spent.add(used);
            effects.emit(Event::Usage(self.tally));
        }
    }

    fn read_call(&mut self, call: &Value, effects: &mut Effects) {
        let (tool, input) = (text(&call["name"]), &call["input"]);
        if tool.starts_with(&our_tools()) {
            self.own_calls.insert(text(&call["id"]).into());
        }
        let subject = input["command"].as_str().or(input["file_path"].as_str());
        let summary = format!("{tool} {}", subject.map_or_else(|| input.to_string(), String::from));
        effects.emit(Event::Tool { summary, is_edit: EDITING_TOOLS.contains(&tool) });
    }

    /// The results of our own tools are left out, since they only repeat what the hub has.
    fn read_tool_results(&mut self, line: &Value, effects: &mut Effects) {
        let blocks = items(&line["message"]["content"]);
        for result in blocks.filter(|block| block["type"] == "tool_result") {
            if !self.own_calls.remove(text(&result["tool_use_id"])) {
                let has_failed = result["is_error"] == true;
                effects.result(text(&result["content"]), has_failed);
                items(&result["content"])
                    .for_each(|part| effects.result(text(&part["text"]), has_failed));
            }
        }
    }

    fn read_request(&mut self, line: &Value, effects: &mut Effects) {
        let (id, asked) = (text(&line["request_id"]), &line["request"]);
        if asked["subtype"] != "can_use_tool" {
            let response = json!({"subtype": "error", "request_id": id, "error": "Not supported."});
            return effects.send(json!({"type": "control_response", "response": response}));
        }
        let request = match text(&asked["tool_name"]) {
            QUESTION_TOOL => Request::Question(questions(&asked["input"])),
            tool => Request::Approval(approval::of_call(tool, &asked["input"])),
        };
        self.requests.insert(id.into(), asked.clone());
        effects.emit(Event::Request { id: id.into(), request });
    }

    fn response_to(&mut self, mut request: Value, reply: Reply) -> Value {
        match reply {
            Reply::Allow => hooks::permission(&reply),
            Reply::Words(words) => {
                let mut input = request["input"].take();
                let asked = items(&input["questions"]).map(|it| text(&it["question"]).to_owned());
                let answers = asked.map(|question| (question, words.clone())).collect();
                if let Some(input) = input.as_object_mut() {
                    input.insert("answers".into(), answers);
                }
                json!({"behavior": "allow", "updatedInput": input})
            }
            Reply::Refuse(_) => {
                self.refused_calls.insert(text(&request["tool_use_id"]).into());
                hooks::permission(&reply)
            }
        }
    }

    fn read_result(&mut self, line: &Value, effects: &mut Effects) {
        self.count_result(line);
        effects.emit(Event::Usage(self.tally));
        for denial in items(&line["permission_denials"]) {
            if !self.refused_calls.remove(text(&denial["tool_use_id"])) {
                let tool = text(&denial["tool_name"]);
                effects.emit(Event::Denied {
                    tool: tool.into(),
                    is_edit: EDITING_TOOLS.contains(&tool),
                });
            }
        }
        let failure = (line["is_error"] == true).then(|| self.failure(line));
        // A message that came too late for this turn starts the next by itself. A resumed conversation
        // may also begin with a turn of its own, about the commands that it had left running.
        if failure.is_none() && self.reports_messages && !self.unread.is_empty() {
            return;
        }
        effects.emit(Event::End(TurnEnd { text: text(&line["result"]).into(), failure }));
    }

    fn count_result(&mut self, line: &Value) {
        let counted = std::mem::take(&mut self.counted_tokens);
        self.counted_replies.clear();
        self.tally.spent.add(tokens(&line["usage"]).beyond(counted));

        // The total outlasts a resume, but after a kill it falls back to when it was last saved. So the
        // meter is first read as it stood before this turn.
        let Some(total) = line["total_cost_usd"].as_f64().filter(|total| *total > 0.0) else {
            return;
        };
        if let Some(models) = line.get("model_usage_since_last_result") {
            let of_turn: f64 = members(models).filter_map(|(_, it)| it["costUSD"].as_f64()).sum();
            self.tally.read_meter(Spending::cost(Some((total - of_turn).max(0.0))));
        }
        self.tally.read_meter(Spending::cost(Some(total)));
    }

    fn failure(&self, line: &Value) -> Failure {
        let said = items(&line["errors"]).chain([&line["result"]]).map(text);
        let said: Vec<_> = said.filter(|words| !words.is_empty()).collect();
        let mut failure = Failure::from_words(if said.is_empty() {
            text(&line["subtype"]).into()
        } else {
            said.join(" ")
        });
        let is_outage =
            matches!(line["api_error_status"].as_u64(), Some(401 | 402 | 429 | 503 | 529));
        if is_outage || failure.cause != Cause::Other {
            failure.cause = Cause::Outage { resets_at: self.quota_resets_at };
        } else if !self.has_started && failure.message.contains(LOST_CONVERSATION) {
            failure.cause = Cause::LostConversation;
        }
        failure
    }
}

fn tokens(usage: &Value) -> Spending {
    let mut used = Spending::tokens(&usage["input_tokens"], &usage["output_tokens"]);
    for name in CACHED_INPUT {
        used.add(Spending::tokens(&usage[name], &Value::Null));
    }
    used
}

/// The questions of one call as one text, each with its choices.
fn questions(input: &Value) -> String {
    let describe = |question: &Value| {
        let choices = items(&question["options"]).map(|it| format!("\n- {}", text(&it["label"])));
        format!("{}{}", text(&question["question"]), choices.collect::<String>())
    };
    items(&input["questions"]).map(describe).collect::<Vec<_>>().join("\n\n")
}

#[cfg(test)]
mod tests;
