//! A dialog of a Codex terminal, as a second client of Codex's daemon sees it. The daemon sends each of a
//! thread's clients the open requests, and takes the first answer.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use async_trait::async_trait;
use futures_util::{SinkExt, StreamExt};
use serde_json::{Value, json};
use tokio::{net::UnixStream, time::timeout};
use tokio_tungstenite::{WebSocketStream, client_async, tungstenite::Message};

use super::{app_server::introduction, approval::Approvals, settings::config_dir};
use crate::{
    driver::{Approval, Effects, Reply},
    json::{self, items},
    mcp_client::Dialog,
    rpc::{self, Calls, Incoming},
};

const SOCKET: &str = "app-server-control/app-server-control.sock";
/// How long a request may take to follow its hook. A client keeps its thread loaded, so it must not stay.
const REQUEST_TIMEOUT: Duration = Duration::from_secs(15);

enum Call {
    Initialize,
    Join,
}

struct Client {
    socket: WebSocketStream<UnixStream>,
    approvals: Approvals,
}

struct Request {
    client: Client,
    id: String,
    approval: Approval,
}

pub(super) async fn find_dialog(thread: &str) -> Result<Option<Box<dyn Dialog>>> {
    let stream =
        UnixStream::connect(config_dir()?.join(SOCKET)).await.context("Codex has no daemon")?;
    let find = async {
        let (socket, _) = client_async("ws://localhost/", stream).await?;
        let mut client = Client { socket, approvals: Approvals::default() };
        let (id, approval) = client.first_request(thread).await?;
        Ok(Some(Box::new(Request { client, id, approval }) as _))
    };
    timeout(REQUEST_TIMEOUT, find).await.unwrap_or(Ok(None))
}

impl Client {
    async fn first_request(&mut self, thread: &str) -> Result<(String, Approval)> {
        let (mut calls, mut effects) = (Calls::new(), Effects::default());
        calls.call(Call::Initialize, "initialize", introduction(), &mut effects);
        loop {
            for message in std::mem::take(&mut effects.messages) {
                self.send(message).await?;
            }
            match calls.sort(&self.receive().await?) {
                Some(Incoming::Response(_, Err(error))) => return Err(anyhow!(error)),
                Some(Incoming::Response(Call::Initialize, Ok(_))) => {
                    effects.send(rpc::notification("initialized", json!({})));
                    // The running turn has the diff of an edit that began before we came.
                    let page = json!({"limit": 1, "itemsView": "full"});
                    let params =
                        json!({"threadId": thread, "excludeTurns": true, "initialTurnsPage": page});
                    calls.call(Call::Join, "thread/resume", params, &mut effects);
                }
                Some(Incoming::Response(Call::Join, Ok(joined))) => {
                    items(&joined["initialTurnsPage"]["data"][0]["items"])
                        .for_each(|item| self.approvals.keep_if_edit(item));
                }
                // Any other request is left for the terminal to answer.
                Some(Incoming::Request { id, method, params }) if params["threadId"] == thread => {
                    if let Some(request) = self.approvals.read(id, method, params) {
                        return Ok(request);
                    }
                }
                Some(Incoming::Notification { method, params }) => {
                    _ = self.approvals.observe(method, params)
                }
                Some(Incoming::Request { .. }) | None => {}
            }
        }
    }

    async fn send(&mut self, message: Value) -> Result<()> {
        Ok(self.socket.send(Message::text(message.to_string())).await?)
    }

    async fn receive(&mut self) -> Result<Value> {
        let message = self.socket.next().await.context("Codex's daemon has gone")??;
        Ok(json::read(&message.into_data()).unwrap_or_default())
    }
}

#[async_trait]
impl Dialog for Request {
    fn approval(&self) -> &Approval {
        &self.approval
    }

    async fn closed(&mut self) {
        while let Ok(message) = self.client.receive().await {
            let method = json::text(&message["method"]);
            if self.client.approvals.observe(method, &message["params"]).is_some() {
                return;
            }
        }
    }

    async fn answer(&mut self, reply: Reply) -> Result<()> {
        let response = self.client.approvals.answer(&self.id, reply == Reply::Allow);
        self.client.send(response.context("the request no longer waits")?).await?;
        // The daemon must read the answer before it learns that we have left.
        Ok(self.client.socket.close(None).await?)
    }
}
