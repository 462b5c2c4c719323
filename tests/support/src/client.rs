//! The one client of the hub's transports and of the proxy's pipes.
//!
//! This client has no timeouts and no retries, and returns every failure. The fault tests and the
//! benchmark use it directly. [`Socket`](crate::Socket), [`Sse`](crate::Sse) and
//! [`Proxy`](crate::Proxy) wrap it for ordinary tests, which should fail at the first surprise.
//!
//! Calls are generic over what they return, so that the benchmark parses only the fields it needs.

mod endpoint;
mod mcp;
mod pipes;
pub mod rpc;
mod sse;
mod websocket;

use serde_json::Value;

pub use self::{
    endpoint::Endpoint,
    mcp::{McpSession, last_message},
    pipes::Pipes,
    sse::SseSession,
    websocket::WebSocket,
};

pub type Result<T> = std::result::Result<T, Error>;

#[derive(Debug)]
pub enum Error {
    /// The connection or the session ended before the answer came. The text gives the cause.
    Disconnected(String),
    /// The peer sent something that does not have the expected form.
    Malformed(String),
    /// The peer answered with this JSON-RPC error, or a tool failed with this object.
    Refused(Value),
}

/// A notification on a WebSocket, or an event on a stream.
pub struct Event<T> {
    pub name: String,
    pub data: T,
}

impl Error {
    fn closed() -> Self {
        Self::Disconnected("the peer closed the connection".into())
    }
}

/// Every error of the transport libraries means that the connection has failed.
impl<E: std::error::Error> From<E> for Error {
    fn from(error: E) -> Self {
        Self::Disconnected(format!("{error:?}"))
    }
}
