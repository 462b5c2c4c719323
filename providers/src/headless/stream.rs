//! What a headless turn's JSON lines add up to. Exit codes are no guide: all three CLIs exit with
//! 0 after a denied tool.

use std::collections::BTreeSet;

use serde::{Deserialize, Serialize};
use serde_json::Value;

use crate::{
    Provider,
    json::{items, text},
};

/// More kinds of denied tool than this add nothing to the report.
const DENIALS: usize = 20;
/// The tools with which the CLIs change files.
const EDITING_TOOLS: [&str; 7] =
    ["Edit", "MultiEdit", "NotebookEdit", "Write", "file_change", "replace", "write_file"];
/// How the CLIs say, in lower case, that the fault is not the task's. They share no code for it.
const WORDS_FOR_OUTAGE: [&str; 26] = [
    // The account has used up what it may.
    "429 too many",
    "402 payment required",
    "credit balance",
    "credit limit",
    "out of credits",
    "quota",
    "rate limit",
    "resource_exhausted",
    "spend cap",
    "upgrade to plus",
    "usage limit",
    // Nobody is signed in.
    "/login",
    "401 unauthorized",
    "api key not valid",
    "auth method",
    "invalid api key",
    "sign in again",
    // The vendor is out of reach, even after the CLI's own retries.
    "503 service unavailable",
    "at capacity",
    "capacity is unavailable",
    "connection error",
    "error sending request",
    "fetch failed",
    "high demand",
    "overloaded",
    "unable to connect",
];

#[derive(Clone, Debug, Default, PartialEq)]
pub struct Turn {
    /// The id by which to resume.
    pub conversation: Option<String>,
    /// The model's last words.
    pub text: String,
    pub tool_calls: usize,
    pub last_tool: String,
    pub denied: BTreeSet<String>,
    pub edits: Edits,
    pub error: Option<String>,
    pub outage: Option<Outage>,
    /// Whether the CLI said that the turn was over.
    pub is_complete: bool,
    /// The whole conversation's, earlier turns included.
    pub spending: Spending,
}

/// Calls of the tools that change files.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Edits {
    pub tried: u32,
    pub denied: u32,
}

/// The turn's error would have ended any other task's too: the quota or the credit is spent, nobody
/// is signed in, or the vendor is out of reach.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct Outage {
    /// In seconds since 1970, if the CLI says.
    pub resets_at: Option<i64>,
}

#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Spending {
    pub input_tokens: Option<i64>,
    pub output_tokens: Option<i64>,
    pub cost_usd: Option<f64>,
}

impl Turn {
    /// Takes in one line. One that is not understood is passed over.
    pub fn read(&mut self, provider: Provider, line: &[u8]) {
        let Some(line) = crate::json::read::<Value>(line) else { return };
        let id = line["session_id"].as_str().or(line["thread_id"].as_str());
        if self.conversation.is_none() {
            self.conversation = id.filter(|id| !id.is_empty()).map(str::to_owned);
        }
        match provider {
            Provider::Claude => self.read_claude(&line),
            Provider::Codex => self.read_codex(&line),
            Provider::Gemini => self.read_gemini(&line),
        }
    }

    /// A CLI that gives up before its turn begins says why on stderr alone.
    pub fn read_stderr(&mut self, stderr: &str) {
        if !self.is_complete && self.tool_calls == 0 && speaks_of_outage(stderr) {
            self.outage = Some(Outage::default());
        }
    }

    fn read_claude(&mut self, line: &Value) {
        match text(&line["type"]) {
            "assistant" => {
                let calls =
                    items(&line["message"]["content"]).filter(|block| block["type"] == "tool_use");
                calls.for_each(|call| self.called(text(&call["name"])));
            }
            "rate_limit_event" if line["rate_limit_info"]["status"] == "rejected" => {
                self.outage =
                    Some(Outage { resets_at: line["rate_limit_info"]["resetsAt"].as_i64() });
            }
            "result" => {
                self.is_complete = true;
                self.text = text(&line["result"]).into();
                items(&line["permission_denials"]).for_each(|it| self.deny(text(&it["tool_name"])));
                if line["is_error"] == true {
                    self.error =
                        Some(line["result"].as_str().unwrap_or(text(&line["subtype"])).into());
                }
                // With paid extra usage, a turn can succeed past a rejected limit.
                let is_outage =
                    matches!(line["api_error_status"].as_u64(), Some(401 | 402 | 429 | 503 | 529))
                        || self.error.as_deref().is_some_and(speaks_of_outage);
                self.outage = is_outage.then(|| self.outage.unwrap_or_default());
                let usage = &line["usage"];
                let inputs =
                    ["input_tokens", "cache_read_input_tokens", "cache_creation_input_tokens"];
                self.spend(
                    inputs
                        .iter()
                        .filter_map(|name| count(&usage[name]))
                        .reduce(i64::saturating_add),
                    &usage["output_tokens"],
                );
                // Unlike the tokens, this counts from the start of the conversation.
                let cost = line["total_cost_usd"].as_f64().filter(|cost| *cost >= 0.0);
                self.spending.cost_usd = cost.or(self.spending.cost_usd);
            }
            _ => {}
        }
    }

    fn read_codex(&mut self, line: &Value) {
        let item = &line["item"];
        match (text(&line["type"]), text(&item["type"])) {
            ("item.completed", "agent_message") => self.text = text(&item["text"]).into(),
            ("item.completed", "mcp_tool_call") => self.called(text(&item["tool"])),
            ("item.completed", kind @ ("command_execution" | "file_change")) => {
                self.called(kind);
                if item["status"] == "declined"
                    || (kind == "file_change" && item["status"] == "failed")
                {
                    self.deny(kind);
                }
            }
            ("turn.completed", _) => {
                self.is_complete = true;
                // These count from the start of the conversation.
                self.spending = Spending::default();
                self.spend(count(&line["usage"]["input_tokens"]), &line["usage"]["output_tokens"]);
            }
            ("turn.failed", _) => self.fail(text(&line["error"]["message"])),
            _ => {}
        }
    }

    fn read_gemini(&mut self, line: &Value) {
        match text(&line["type"]) {
            // It reports no final text, so that is whatever it said after its last tool.
            "message" if line["role"] == "assistant" => self.text += text(&line["content"]),
            "tool_use" => {
                self.text.clear();
                self.called(text(&line["tool_name"]));
            }
            // A tool that it may not use is one that it was not offered.
            "tool_result"
                if ["tool_not_registered", "policy_violation"]
                    .contains(&text(&line["error"]["type"])) =>
            {
                self.deny(&self.last_tool.clone());
            }
            "result" => {
                self.is_complete = true;
                self.spend(count(&line["stats"]["input_tokens"]), &line["stats"]["output_tokens"]);
                if line["status"] != "success" {
                    self.fail(text(&line["error"]["message"]));
                }
            }
            _ => {}
        }
    }

    fn called(&mut self, tool: &str) {
        self.tool_calls += 1;
        self.edits.tried += u32::from(EDITING_TOOLS.contains(&tool));
        self.last_tool = short(tool);
    }

    fn deny(&mut self, tool: &str) {
        self.edits.denied += u32::from(EDITING_TOOLS.contains(&tool));
        if self.denied.len() < DENIALS {
            self.denied.insert(short(tool));
        }
    }

    fn fail(&mut self, message: &str) {
        self.is_complete = true;
        self.error = Some(message.into());
        self.outage = speaks_of_outage(message).then(Outage::default);
    }

    fn spend(&mut self, input: Option<i64>, output: &Value) {
        let add =
            |total: Option<i64>, more| total.into_iter().chain(more).reduce(i64::saturating_add);
        self.spending.input_tokens = add(self.spending.input_tokens, input);
        self.spending.output_tokens = add(self.spending.output_tokens, count(output));
    }
}

fn speaks_of_outage(error: &str) -> bool {
    let error = error.to_lowercase();
    WORDS_FOR_OUTAGE.iter().any(|words| error.contains(words))
}

fn count(value: &Value) -> Option<i64> {
    value.as_i64().filter(|count| *count >= 0)
}

fn short(name: &str) -> String {
    name.chars().take(100).collect()
}

#[cfg(test)]
mod tests;
