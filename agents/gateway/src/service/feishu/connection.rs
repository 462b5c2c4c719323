//! One long connection: a WebSocket on which Feishu sends events, and which we keep alive with pings.

use std::time::Duration;

use anyhow::{Context, bail};
use futures_util::{SinkExt, StreamExt};
use prost::Message as _;
use serde_json::Value;
use tokio::{
    net::TcpStream,
    time::{Instant, timeout, timeout_at},
};
use tokio_tungstenite::{MaybeTlsStream, WebSocketStream, connect_async, tungstenite::Message};
use url::Url;

use super::frame::{Frame, Pieces};

/// The longest wait for a handshake, a write or a pong. After it the connection counts as dead.
const SOCKET_TIMEOUT: Duration = Duration::from_secs(20);
/// Feishu may ask for more frequent pings.
const LONGEST_PING_SECONDS: u64 = 120;

pub(super) struct Connection {
    socket: WebSocketStream<MaybeTlsStream<TcpStream>>,
    service: i32,
    pieces: Pieces,
    ping_interval: Duration,
    /// When the next ping is due, or its pong is overdue.
    deadline: Instant,
    awaits_pong: bool,
}

impl Connection {
    /// `endpoint` is Feishu's answer to where to connect. Its URL holds a ticket, so no error shows it.
    pub(super) async fn open(endpoint: &Value) -> anyhow::Result<Self> {
        let url = Url::parse(endpoint["URL"].as_str().unwrap_or_default())
            .context("Feishu named no address")?;
        let service = url
            .query_pairs()
            .find(|(key, _)| key == "service_id")
            .and_then(|(_, id)| id.parse().ok());
        let (socket, _) = timeout(SOCKET_TIMEOUT, connect_async(url.as_str()))
            .await
            .context("no handshake")??;
        let mut connection = Self {
            socket,
            service: service.unwrap_or(0),
            pieces: Pieces::default(),
            ping_interval: Duration::from_secs(LONGEST_PING_SECONDS),
            deadline: Instant::now(),
            awaits_pong: false,
        };
        connection.configure(&endpoint["ClientConfig"]);
        Ok(connection)
    }

    /// The next whole event. Feishu repeats it unless it is acknowledged within three seconds.
    pub(super) async fn next_event(&mut self) -> anyhow::Result<Frame> {
        loop {
            let Ok(message) = timeout_at(self.deadline, self.socket.next()).await else {
                self.ping().await?;
                continue;
            };
            let Message::Binary(bytes) = message.context("Feishu closed the connection")?? else {
                continue;
            };
            let frame = Frame::decode(bytes)?;
            match frame.header("type") {
                "pong" => {
                    self.configure(&serde_json::from_slice(&frame.payload).unwrap_or_default());
                    self.awaits_pong = false;
                    self.deadline = Instant::now() + self.ping_interval;
                }
                "event" => {
                    if let Some(event) = self.pieces.add(frame) {
                        return Ok(event);
                    }
                }
                _ => {}
            }
        }
    }

    pub(super) async fn acknowledge(&mut self, event: Frame) -> anyhow::Result<()> {
        self.send(event.into_acknowledgement()).await
    }

    async fn ping(&mut self) -> anyhow::Result<()> {
        if self.awaits_pong {
            bail!("Feishu did not answer a ping");
        }
        self.awaits_pong = true;
        self.deadline = Instant::now() + SOCKET_TIMEOUT;
        self.send(Frame::ping(self.service)).await
    }

    async fn send(&mut self, frame: Frame) -> anyhow::Result<()> {
        let sent = self.socket.send(Message::binary(frame.encode_to_vec()));
        Ok(timeout(SOCKET_TIMEOUT, sent).await.context("Feishu stopped reading")??)
    }

    fn configure(&mut self, config: &Value) {
        if let Some(seconds) = config["PingInterval"].as_u64() {
            self.ping_interval = Duration::from_secs(seconds.clamp(1, LONGEST_PING_SECONDS));
        }
    }
}
