//! The model client: OpenAI's chat completions and Responses, Anthropic's messages and Gemini's own
//! API. `rig-core` speaks all four, and no other crate names its types.

mod failure;
mod http;
mod message;
mod model;
mod probe;
mod request;
mod routing;
mod stream;
mod tools;
mod usage;
mod vendor;

pub use failure::{Failure, retry_after};
pub use http::client_for;
pub use message::{Image, Message, Original, ToolCall};
pub use model::{Effort, Model, Options};
pub use request::Request;
pub use stream::{Chunk, Reply, ReplyStream};
pub use tools::Tool;
pub use usage::{Price, Usage};
pub use vendor::Vendor;
