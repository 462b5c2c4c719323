//! The four APIs as their vendors describe them: what a reply looks like, and what a request is
//! refused for.

use super::super::rig::*;

/// What a model attaches to a reply, and wants back with it.
pub(super) const SIGNATURE: &str = "c2lnbmVk";
pub(super) const THOUGHT: &str = "I should look first.";

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Api {
    Chat(Thinking),
    Responses,
    Anthropic,
    Gemini,
}

/// How a server of chat completions treats a model's thinking.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Thinking {
    /// It sends none, and refuses `reasoning_content`.
    Refused,
    /// It sends `reasoning_content`, and wants it back in each of the model's messages.
    Required,
    /// It signs each call in `extra_content`, as Gemini does.
    Signed,
}

impl Api {
    /// The field of a request that holds the history.
    pub(super) fn history(self) -> &'static str {
        match self {
            Self::Chat(_) | Self::Anthropic => "messages",
            Self::Responses => "input",
            Self::Gemini => "contents",
        }
    }

    /// Why the vendor would refuse this request, after it has sent `replies` replies.
    pub(super) fn refusal(self, body: &Value, replies: usize) -> Option<&'static str> {
        let tools = match self {
            Self::Gemini => &body["tools"][0]["functionDeclarations"],
            Self::Chat(_) | Self::Responses | Self::Anthropic => &body["tools"],
        };
        let has_combinator = entries(tools).any(|tool| {
            let tool = tool.get("function").unwrap_or(tool);
            let schema = tool.get("input_schema").unwrap_or(&tool["parameters"]);
            ["anyOf", "oneOf", "allOf"].iter().any(|it| schema.get(it).is_some())
        });
        let history = body[self.history()].to_string();
        let misses = |needle: &str, wanted: usize| history.matches(needle).count() != wanted;
        let rules = [
            (entries(tools).count() > 128, "too many tools"),
            (has_combinator, "a combinator at the root of a schema"),
            (body.get("temperature").is_some(), "a sampling parameter"),
        ];
        let own_rules = match self {
            Self::Chat(Thinking::Refused) => {
                vec![(misses("reasoning_content", 0), "reasoning_content is not permitted")]
            }
            Self::Chat(Thinking::Required) => {
                vec![(misses(THOUGHT, replies), "reasoning_content must be passed back")]
            }
            Self::Chat(Thinking::Signed) | Self::Gemini => {
                vec![(misses(SIGNATURE, replies.min(1)), "a call lacks its thought signature")]
            }
            Self::Responses => vec![
                (body["store"] != false, "the conversation would be stored"),
                (
                    !body["include"].to_string().contains("encrypted"),
                    "no reasoning would be returned",
                ),
                (misses(SIGNATURE, replies), "an item lacks its reasoning"),
            ],
            Self::Anthropic => vec![
                (!body["max_tokens"].is_u64(), "max_tokens is required"),
                (body.get("cache_control").is_none(), "nothing would be cached"),
                (misses(SIGNATURE, replies), "a thinking block is missing"),
            ],
        };
        rules.into_iter().chain(own_rules).find_map(|(is_broken, rule)| is_broken.then_some(rule))
    }

    /// A reply that thinks, and then makes the call or else says "All done.". It has used 1,000 tokens
    /// and made 100.
    pub(super) fn reply(self, call: Option<(&str, Value)>) -> Vec<Value> {
        match self {
            Self::Chat(thinking) => chat_reply(thinking, call),
            Self::Responses => responses_reply(call),
            Self::Anthropic => anthropic_reply(call),
            Self::Gemini => gemini_reply(call),
        }
    }
}

/// Its call has no `index`, and no `[DONE]` follows it.
fn chat_reply(thinking: Thinking, call: Option<(&str, Value)>) -> Vec<Value> {
    let reason = if call.is_some() { "tool_calls" } else { "stop" };
    let said = call.map_or(json!({"content": "All done."}), |(name, arguments)| {
        let function = json!({"name": name, "arguments": arguments.to_string()});
        let mut call = json!({"id": "Ab3dE6gH9", "type": "function", "function": function});
        if thinking == Thinking::Signed {
            call["extra_content"] = json!({"google": {"thought_signature": SIGNATURE}});
        }
        json!({"tool_calls": [call]})
    });
    let thought = (thinking == Thinking::Required).then(|| json!({"reasoning_content": THOUGHT}));
    let deltas = thought.into_iter().chain([said]).map(|it| json!({"choices": [{"delta": it}]}));
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100});
    let end = json!({"choices": [{"delta": {}, "finish_reason": reason}], "usage": usage});
    deltas.chain([end]).collect()
}

fn responses_reply(call: Option<(&str, Value)>) -> Vec<Value> {
    let id = format!("rs_{}", call.is_some());
    let thought =
        json!({"type": "reasoning", "id": id, "summary": [], "encrypted_content": SIGNATURE});
    let said = match call {
        Some((name, arguments)) => json!({
            "type": "function_call", "id": "fc_1", "call_id": "call_1", "status": "completed",
            "name": name, "arguments": arguments.to_string(),
        }),
        None => responses_message(json!({"type": "output_text", "text": "All done."})),
    };
    responses_events(&[thought, said])
}

pub(super) fn responses_message(part: Value) -> Value {
    json!({"type": "message", "id": "msg_1", "role": "assistant", "status": "completed", "content": [part]})
}

pub(super) fn responses_events(items: &[Value]) -> Vec<Value> {
    let done = items.iter().enumerate().map(|(index, item)| {
        json!({"type": "response.output_item.done", "output_index": index, "item": item})
    });
    let usage = json!({"input_tokens": 1000, "output_tokens": 100, "total_tokens": 1100});
    let response = json!({"id": "resp_1", "status": "completed", "output": items, "usage": usage});
    done.chain([json!({"type": "response.completed", "response": response})]).collect()
}

fn anthropic_reply(call: Option<(&str, Value)>) -> Vec<Value> {
    let (block, delta, reason) = match call {
        Some((name, arguments)) => (
            json!({"type": "tool_use", "id": "toolu_1", "name": name, "input": {}}),
            json!({"type": "input_json_delta", "partial_json": arguments.to_string()}),
            "tool_use",
        ),
        None => (
            json!({"type": "text", "text": ""}),
            json!({"type": "text_delta", "text": "All done."}),
            "end_turn",
        ),
    };
    let usage = json!({"input_tokens": 1000, "output_tokens": 100});
    vec![
        json!({"type": "message_start", "message": {"id": "msg_1", "role": "assistant", "content": [], "usage": usage}}),
        json!({"type": "content_block_start", "index": 0, "content_block": {"type": "thinking", "thinking": ""}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "thinking_delta", "thinking": THOUGHT}}),
        json!({"type": "content_block_delta", "index": 0, "delta": {"type": "signature_delta", "signature": SIGNATURE}}),
        json!({"type": "content_block_stop", "index": 0}),
        json!({"type": "content_block_start", "index": 1, "content_block": block}),
        json!({"type": "content_block_delta", "index": 1, "delta": delta}),
        json!({"type": "content_block_stop", "index": 1}),
        json!({"type": "message_delta", "delta": {"stop_reason": reason}, "usage": usage}),
        json!({"type": "message_stop"}),
    ]
}

/// Its call has no id, and ends with `STOP` as a text does.
fn gemini_reply(call: Option<(&str, Value)>) -> Vec<Value> {
    let part = call.map_or(json!({"text": "All done."}), |(name, arguments)| {
        json!({"functionCall": {"name": name, "args": arguments}, "thoughtSignature": SIGNATURE})
    });
    let candidate = json!({"content": {"role": "model", "parts": [part]}, "finishReason": "STOP"});
    let usage =
        json!({"promptTokenCount": 1000, "candidatesTokenCount": 100, "totalTokenCount": 1100});
    vec![json!({"candidates": [candidate], "usageMetadata": usage})]
}
