//! The model client: any endpoint that speaks OpenAI's chat completions, or Anthropic's messages.

mod http;
mod message;
mod model;
mod request;
mod routing;
mod stream;

pub use http::client_for;
pub use message::{Message, Tool, ToolCall};
pub use model::{Model, Provider};
pub use request::Request;
pub use stream::{Failure, Piece, Reply, ReplyStream, Tokens, retry_after};
