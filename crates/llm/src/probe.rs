//! Finds out whether a model can do an agent's work, with the smallest conversation that shows it.

use std::time::Duration;

use serde_json::json;

use crate::{failure::Failure, message::Message, model::Model, request::Request, tools::Tool};

const PROBE_TIMEOUT: Duration = Duration::from_secs(120);

impl Model {
    /// Has the model call a tool, and sends it the result, since it is then that a vendor wants its
    /// signatures back. Returns whether the model made the call.
    pub async fn calls_tools(&self) -> Result<bool, Failure> {
        let mut messages = vec![Message::user("Call the tool ping once, and then say OK.")];
        let reply = self.probe(&messages).await?;
        let results: Vec<_> =
            reply.tool_calls().iter().map(|call| Message::result(&call.id, "pong")).collect();
        if results.is_empty() {
            return Ok(false);
        }
        messages.push(reply);
        messages.extend(results);
        self.probe(&messages).await.map(|_| true)
    }

    async fn probe(&self, messages: &[Message]) -> Result<Message, Failure> {
        let ping = Tool {
            name: "ping".into(),
            description: "Checks the connection.".into(),
            schema: json!({"properties": {"word": {"type": "string"}}}),
        };
        let request = Request { instructions: "You test a connection.", messages, tools: &[ping] };
        let reply = tokio::time::timeout(PROBE_TIMEOUT, self.stream(request)?.finish()).await;
        let silence = format!("it did not answer in {} s", PROBE_TIMEOUT.as_secs());
        reply.map_err(|_| Failure::transient(silence))??.message
    }
}
