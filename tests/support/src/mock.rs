//! A web service that answers as the test says, and keeps what it was sent.

use axum::{
    Router,
    http::{HeaderMap, StatusCode, Uri, header::RETRY_AFTER},
};
use serde_json::Value;
use tokio::{
    net::TcpListener,
    sync::{mpsc, oneshot},
};

use crate::wait::soon;

pub struct Mock {
    pub url: String,
    requests: mpsc::UnboundedReceiver<Received>,
}

/// A request to the mock. It stays unanswered until the test answers it, or gets 503 when dropped.
pub struct Received {
    pub path: String,
    pub headers: HeaderMap,
    pub body: String,
    reply: oneshot::Sender<(u16, HeaderMap, Value)>,
}

impl Mock {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::unbounded_channel();
        let app =
            Router::new().fallback(async move |uri: Uri, headers: HeaderMap, body: String| {
                let (reply, answer) = oneshot::channel();
                let _ = sender.send(Received { path: uri.path().into(), headers, body, reply });
                let (status, headers, body) =
                    answer.await.unwrap_or((503, HeaderMap::new(), Value::Null));
                (StatusCode::from_u16(status).unwrap(), headers, axum::Json(body))
            });
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, requests }
    }

    pub async fn next(&mut self) -> Received {
        soon("a request to the mock", self.requests.recv()).await.unwrap()
    }
}

impl Received {
    pub fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub fn answer(self, status: u16, body: Value) {
        self.respond(status, HeaderMap::new(), body);
    }

    pub fn ask_to_wait(self, seconds: u32) {
        self.respond(429, HeaderMap::from_iter([(RETRY_AFTER, seconds.into())]), Value::Null);
    }

    fn respond(self, status: u16, headers: HeaderMap, body: Value) {
        // The client may have given up, or been killed.
        let _ = self.reply.send((status, headers, body));
    }
}
