//! A caller of `/mcp`, which has no connection of its own and is pushed nothing.

use reqwest::{RequestBuilder, Response};
use serde::de::DeserializeOwned;
use serde_json::Value;

use super::{
    Endpoint, Result,
    rpc::{self, ToolResult},
};

/// Each request names its endpoint, because a session holds on every replica.
pub struct McpSession {
    pub path: &'static str,
    /// A stateless caller has no id.
    pub id: Option<String>,
    /// The `MCP-Protocol-Version` header, which older clients do not send.
    pub revision: Option<&'static str>,
}

impl McpSession {
    pub fn stateless(path: &'static str) -> Self {
        Self { path, id: None, revision: None }
    }

    pub async fn initialize(
        endpoint: &Endpoint,
        path: &'static str,
        client_name: &str,
    ) -> Result<Self> {
        let params = rpc::initialize_params(client_name, rpc::REVISION);
        let request = Self::stateless(path).post(endpoint, "initialize", &params);
        let response = request.send().await?.error_for_status()?;
        let id = response.headers()["mcp-session-id"].to_str()?.into();
        Ok(Self { path, id: Some(id), revision: Some(rpc::REVISION) })
    }

    pub fn post(&self, endpoint: &Endpoint, method: &str, params: &Value) -> RequestBuilder {
        let mut request = endpoint
            .post_json(self.path, rpc::request(rpc::ONLY_ID, method, params))
            .header("accept", "application/json, text/event-stream");
        if let Some(id) = &self.id {
            request = request.header("mcp-session-id", id);
        }
        if let Some(revision) = self.revision {
            request = request.header("mcp-protocol-version", revision);
        }
        request
    }

    pub async fn call_tool<T: DeserializeOwned>(
        &self,
        endpoint: &Endpoint,
        name: &str,
        arguments: &Value,
    ) -> Result<T> {
        let request = self.post(endpoint, "tools/call", &rpc::tool_params(name, arguments));
        let body = request.send().await?.text().await?;
        rpc::answer::<ToolResult>(last_data(&body))?.object()
    }
}

/// The whole JSON-RPC message with which `/mcp` answered a request.
pub async fn last_message(response: Response) -> Result<Value> {
    rpc::parse(last_data(&response.text().await?))
}

/// The answer is either the body itself, or the last event of a stream in the body.
fn last_data(body: &str) -> &str {
    body.lines().rev().find_map(|line| line.strip_prefix("data: ")).unwrap_or(body)
}
