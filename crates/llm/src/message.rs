//! A conversation, in a form that belongs to no vendor. It is stored as it is serialized here.

use anyhow::ensure;
use base64::{Engine, prelude::BASE64_STANDARD};
use rig_core::message::AssistantMessage;
use serde::{Deserialize, Deserializer, Serialize};
use serde_json::Value;

/// In Base64 this is within Anthropic's 5 MB, the lowest limit among the vendors.
const MAX_IMAGE_BYTES: usize = 3 << 20;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(tag = "role", rename_all = "snake_case")]
pub enum Message {
    User {
        content: String,
        /// What the person typed, if `content` was made from it.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        typed: String,
        /// What hooks and the agent added for the model.
        #[serde(default, skip_serializing_if = "String::is_empty")]
        context: String,
    },
    Assistant {
        #[serde(default)]
        content: String,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        tool_calls: Vec<ToolCall>,
        #[serde(default, skip_serializing_if = "String::is_empty")]
        reasoning: String,
        /// Anthropic's thinking blocks, in a stored reply that has no `original`. They are bound to
        /// another system prompt, so they are never sent.
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        signed: Vec<Value>,
        #[serde(
            default,
            skip_serializing_if = "Option::is_none",
            deserialize_with = "if_readable"
        )]
        original: Option<Original>,
    },
    Tool {
        tool_call_id: String,
        content: String,
        #[serde(default, skip_serializing_if = "std::ops::Not::not")]
        is_error: bool,
        #[serde(default, skip_serializing_if = "Vec::is_empty")]
        images: Vec<Image>,
    },
}

/// A reply as its vendor sent it, with the signatures and the reasoning that the vendor wants back.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Original(pub(crate) Box<AssistantMessage>);

/// A PNG, JPEG, GIF or WebP file, in Base64.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Image(pub(crate) String);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolCall {
    pub id: String,
    pub name: String,
    /// An object, or else the text that the model wrote in place of one.
    pub arguments: Value,
}

impl Message {
    pub fn user(content: impl Into<String>) -> Self {
        Self::User { content: content.into(), typed: String::new(), context: String::new() }
    }

    pub fn assistant(content: impl Into<String>) -> Self {
        Self::Assistant {
            content: content.into(),
            tool_calls: Vec::new(),
            reasoning: String::new(),
            signed: Vec::new(),
            original: None,
        }
    }

    /// The result of a call that succeeded.
    pub(crate) fn result(call_id: &str, content: &str) -> Self {
        let (tool_call_id, content) = (call_id.into(), content.into());
        Self::Tool { tool_call_id, content, is_error: false, images: Vec::new() }
    }

    pub fn content(&self) -> &str {
        let (Self::User { content, .. }
        | Self::Assistant { content, .. }
        | Self::Tool { content, .. }) = self;
        content
    }

    pub fn tool_calls(&self) -> &[ToolCall] {
        match self {
            Self::Assistant { tool_calls, .. } => tool_calls,
            Self::User { .. } | Self::Tool { .. } => &[],
        }
    }

    pub fn images(&self) -> &[Image] {
        match self {
            Self::Tool { images, .. } => images,
            Self::User { .. } | Self::Assistant { .. } => &[],
        }
    }

    /// Removes the message's images, and tells the model why they are missing.
    pub fn drop_images(&mut self, reason: &str) {
        if let Self::Tool { images, content, .. } = self
            && !std::mem::take(images).is_empty()
        {
            *content += &format!("\n[The image is left out, because {reason}.]");
        }
    }

    /// The message without the parts that only a model reads.
    pub fn for_people(mut self) -> Self {
        match &mut self {
            Self::Assistant { original, .. } => *original = None,
            Self::Tool { images, .. } => images.clear(),
            Self::User { .. } => {}
        }
        self
    }
}

impl Image {
    pub fn new(bytes: &[u8]) -> anyhow::Result<Self> {
        ensure!(bytes.len() <= MAX_IMAGE_BYTES, "the image is over {} MiB", MAX_IMAGE_BYTES >> 20);
        Ok(Self(BASE64_STANDARD.encode(bytes)))
    }

    pub fn from_base64(data: &str) -> anyhow::Result<Self> {
        Self::new(&BASE64_STANDARD.decode(data)?)
    }
}

/// The form of an original is rig's, and may change. The other fields hold all that was said, so the
/// conversation opens without it.
fn if_readable<'de, D: Deserializer<'de>>(from: D) -> Result<Option<Original>, D::Error> {
    Ok(serde_json::from_value(Value::deserialize(from)?).ok())
}
