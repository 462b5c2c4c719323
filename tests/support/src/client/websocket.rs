//! A connection to `/ws_proxy` or `/ws`.

use futures_util::{SinkExt, StreamExt};
use serde::de::{DeserializeOwned, IgnoredAny};
use serde_json::Value;
use tokio::net::TcpStream;
use tokio_tungstenite::{
    MaybeTlsStream, WebSocketStream, connect_async_with_config,
    tungstenite::{Message, Utf8Bytes, client::IntoClientRequest, protocol::WebSocketConfig},
};

use super::{
    Endpoint, Error, Event, Result,
    rpc::{self, Incoming},
};

/// The socket answers pings only while it is being read, so an agent that pauses is silent.
pub struct WebSocket(WebSocketStream<MaybeTlsStream<TcpStream>>);

impl WebSocket {
    pub async fn open(endpoint: &Endpoint, path: &str) -> Result<Self> {
        Self::with_read_buffer(endpoint, path, 4096).await
    }

    /// The library clears its whole buffer before each read, so a large one is slow unless the
    /// messages are large or many.
    pub async fn with_read_buffer(endpoint: &Endpoint, path: &str, bytes: usize) -> Result<Self> {
        let mut request =
            format!("ws://127.0.0.1:{}{path}", endpoint.port).into_client_request()?;
        if let Some(token) = &endpoint.token {
            request.headers_mut().insert("authorization", format!("Bearer {token}").parse()?);
        }
        let config = WebSocketConfig::default().read_buffer_size(bytes);
        let disable_nagle = true;
        let (stream, _) = connect_async_with_config(request, Some(config), disable_nagle).await?;
        Ok(Self(stream))
    }

    pub async fn send(&mut self, text: String) -> Result<()> {
        Ok(self.0.send(Message::text(text)).await?)
    }

    /// Waits for the next text message.
    pub async fn receive(&mut self) -> Result<Utf8Bytes> {
        loop {
            if let Message::Text(text) = self.0.next().await.ok_or_else(Error::closed)?? {
                return Ok(text);
            }
        }
    }

    /// Makes a call, and passes the notifications that arrive before its answer to `on_event`.
    pub async fn call<T: DeserializeOwned, P: DeserializeOwned>(
        &mut self,
        method: &str,
        params: &Value,
        mut on_event: impl FnMut(Event<P>),
    ) -> Result<T> {
        self.send(rpc::request(rpc::ONLY_ID, method, params)).await?;
        loop {
            match rpc::incoming(&self.receive().await?)? {
                Incoming::Answer(result) => return Ok(result),
                Incoming::Notification(Some(event)) => on_event(event),
                Incoming::Notification(None) => {}
            }
        }
    }

    /// Waits for the next notification, while no call is under way.
    pub async fn next_event<P: DeserializeOwned>(&mut self) -> Result<Event<P>> {
        loop {
            let incoming = rpc::incoming::<IgnoredAny, P>(&self.receive().await?)?;
            if let Incoming::Notification(Some(event)) = incoming {
                return Ok(event);
            }
        }
    }
}
