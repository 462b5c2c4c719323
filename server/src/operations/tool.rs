//! An operation called as a tool, by a model that is connected to the hub directly.

use std::sync::Arc;

use bridge_protocol::{Call, Error, tools::Presenter};
use serde_json::json;

use super::{call, fetch::acknowledge, heartbeat};
use crate::{connection::Connection, hub::Hub};

/// Returns the text of the tool's result. Pass `agent_key` to hand a new key to the model in that text.
pub(crate) async fn call_tool(
    hub: &Hub,
    connection: &Arc<Connection>,
    mut request: Call,
    agent_key: Option<&str>,
) -> Result<String, Error> {
    let presenter = Presenter::prepare(&mut request.request);
    let reply = call(hub, connection, request).await;
    heartbeat::record_work(hub, connection);
    let mut output = reply.map(|reply| presenter.present(json!(reply), connection.agent().ok()))?;
    if let Some(key) = agent_key {
        output.insert("agent_key", key);
        output.insert("next", "Pass this agent_key in every later call, and keep it to yourself.");
    }
    // The call has succeeded, so a failure here only leaves the inbox's count out of the result.
    let inbox = heartbeat::reply(hub, connection, false).await;
    acknowledge(hub, connection, output.read().to_vec()).await;
    Ok(output.finish(inbox.as_ref().ok()))
}
