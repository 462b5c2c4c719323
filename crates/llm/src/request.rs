//! What a model is sent.

use rig_core::{
    completion::CompletionRequest,
    message::{
        self as wire, AssistantContent, AssistantMessage, ToolName, ToolResultContent, UserContent,
    },
};

use crate::{
    message::{Image, Message, Original, ToolCall},
    tools::{self, Tool},
};

/// A vendor's cache holds only while the instructions, the tools and the earlier messages stay as
/// they were.
#[derive(Clone, Copy)]
pub struct Request<'a> {
    pub instructions: &'a str,
    pub messages: &'a [Message],
    pub tools: &'a [Tool],
}

impl Request<'_> {
    pub(crate) fn to_rig(self) -> CompletionRequest {
        let mut history = vec![wire::Message::system(self.instructions)];
        let is_answered_by = |_: &Message, next: &Message| matches!(next, Message::Tool { .. });
        for round in self.messages.chunk_by(is_answered_by) {
            match &round[0] {
                Message::User { content, context, .. } => history.push(user(content, context)),
                Message::Assistant { content, tool_calls, original, .. } => {
                    let reply = match original {
                        Some(Original(reply)) => (**reply).clone(),
                        None => rebuild(content, tool_calls),
                    };
                    let results = results(&reply, &round[1..]);
                    history.extend((!reply.content.is_empty()).then(|| reply.into()));
                    history.extend((!results.is_empty()).then(|| results.into()));
                }
                Message::Tool { .. } => {}
            }
        }
        CompletionRequest::from(history).tools(tools::definitions(self.tools))
    }

    pub(crate) fn has_images(self) -> bool {
        self.messages.iter().any(|message| !message.images().is_empty())
    }
}

fn user(content: &str, context: &str) -> wire::Message {
    match context {
        "" => wire::Message::user(content),
        _ => wire::Message::user(format!("{content}\n\n<context>\n{context}\n</context>")),
    }
}

fn rebuild(text: &str, calls: &[ToolCall]) -> AssistantMessage {
    let text = (!text.trim().is_empty()).then(|| AssistantContent::text(text));
    let calls = calls.iter().filter_map(|ToolCall { id, name, arguments }| {
        Some(AssistantContent::tool_call(id, ToolName::new(name).ok()?, arguments.clone()))
    });
    AssistantMessage::new(text.into_iter().chain(calls).collect())
}

/// A history holds results in the order of their calls.
fn results(reply: &AssistantMessage, messages: &[Message]) -> Vec<UserContent> {
    let result = |(call, message): (&wire::ToolCall, &Message)| {
        let images = (message.images().iter())
            .map(|Image(data)| ToolResultContent::image_base64(data, None, None));
        let text = ToolResultContent::text(message.content());
        let mut result = call.result([text].into_iter().chain(images).collect());
        result.is_error = matches!(message, Message::Tool { is_error: true, .. });
        UserContent::ToolResult(result)
    };
    reply.tool_calls().zip(messages).map(result).collect()
}
