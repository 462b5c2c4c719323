//! Tools, in a form and a number that every vendor accepts.

use rig_core::{
    completion::ToolDefinition,
    message::{self, ToolName},
};
use serde_json::{Map, Value, json};

use crate::message::ToolCall;

/// OpenAI refuses a request with more, and so do several others.
const MAX_TOOLS: usize = 128;
/// The tools that do not fit are called through this one.
const RELAY_TOOL: &str = "call_other_tool";
/// OpenAI and Anthropic refuse these at the root of a schema.
const COMBINATORS: [&str; 3] = ["allOf", "anyOf", "oneOf"];

#[derive(Clone, Debug)]
pub struct Tool {
    pub name: String,
    pub description: String,
    pub schema: Value,
}

pub(crate) fn definitions(tools: &[Tool]) -> Vec<ToolDefinition> {
    if tools.len() <= MAX_TOOLS {
        return tools.iter().cloned().filter_map(define).collect();
    }
    let (direct, others) = tools.split_at(MAX_TOOLS - 1);
    direct.iter().cloned().chain([relay_to(others)]).filter_map(define).collect()
}

/// The call that the model means, which is another than it made if it used the relay.
pub(crate) fn meant_call(call: &message::ToolCall) -> ToolCall {
    let (id, function) = (call.id.wire().into_owned(), &call.function);
    let arguments = match &function.invalid_arguments {
        Some(text) => text.as_str().into(),
        None => function.arguments_value(),
    };
    match arguments["tool"].as_str().filter(|_| function.name == RELAY_TOOL) {
        Some(name) => {
            let relayed = arguments.get("arguments").cloned().unwrap_or_else(|| json!({}));
            ToolCall { id, name: name.into(), arguments: relayed }
        }
        None => ToolCall { id, name: function.name.to_string(), arguments },
    }
}

fn relay_to(tools: &[Tool]) -> Tool {
    let describe = |Tool { name, description, schema }: &Tool| {
        format!("\n\n{name}: {description}\nIts arguments: {schema}")
    };
    // Azure limits the description of a tool, but not that of a parameter.
    let choices = format!("One of these.{}", tools.iter().map(describe).collect::<String>());
    Tool {
        name: RELAY_TOOL.into(),
        description: "Calls one of the further tools that its `tool` parameter lists.".into(),
        schema: json!({
            "type": "object",
            "properties": {
                "tool": {"type": "string", "description": choices},
                "arguments": {"type": "object", "additionalProperties": true},
            },
            "required": ["tool", "arguments"],
        }),
    }
}

/// The properties of a combinator's branches move to the root, and the rule itself into the
/// description, where the model still reads it.
fn define(Tool { name, mut description, schema }: Tool) -> Option<ToolDefinition> {
    let mut schema: Map<String, Value> = serde_json::from_value(schema).unwrap_or_default();
    let own = schema.get("properties").and_then(Value::as_object);
    let mut properties = own.cloned().unwrap_or_default();
    for combinator in COMBINATORS {
        let Some(branches) = schema.shift_remove(combinator) else { continue };
        let of_branches = branches.as_array().into_iter().flatten();
        for (name, property) in of_branches.filter_map(|it| it["properties"].as_object()).flatten()
        {
            properties.entry(name).or_insert_with(|| property.clone());
        }
        description += &format!("\n\nThe arguments must fit {}", json!({combinator: branches}));
    }
    schema.insert("type".into(), "object".into());
    schema.insert("properties".into(), properties.into());
    let name = ToolName::new(name).ok()?;
    Some(ToolDefinition { name, description, parameters: schema.into() })
}
