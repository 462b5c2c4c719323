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

use super::soon;

pub(crate) struct Mock {
    pub(crate) url: String,
    requests: mpsc::UnboundedReceiver<Received>,
}

/// A request that stays unanswered for as long as this is kept.
pub(crate) struct Received {
    pub(crate) path: String,
    pub(crate) headers: HeaderMap,
    pub(crate) body: String,
    reply: oneshot::Sender<(u16, HeaderMap, Value)>,
}

impl Mock {
    pub(crate) async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let (sender, requests) = mpsc::unbounded_channel();
        let app =
            Router::new().fallback(async move |uri: Uri, headers: HeaderMap, body: String| {
                let (reply, answer) = oneshot::channel();
                sender.send(Received { path: uri.path().into(), headers, body, reply }).ok();
                let (status, headers, body) =
                    answer.await.unwrap_or((503, HeaderMap::new(), Value::Null));
                (StatusCode::from_u16(status).unwrap(), headers, axum::Json(body))
            });
        tokio::spawn(axum::serve(listener, app).into_future());
        Self { url, requests }
    }

    pub(crate) async fn next(&mut self) -> Received {
        soon("a request to the mock", self.requests.recv()).await.unwrap()
    }
}

impl Received {
    pub(crate) fn json(&self) -> Value {
        serde_json::from_str(&self.body).unwrap()
    }

    pub(crate) fn header(&self, name: &str) -> &str {
        self.headers[name].to_str().unwrap()
    }

    pub(crate) fn answer(self, status: u16, body: Value) {
        self.reply.send((status, HeaderMap::new(), body)).ok();
    }

    pub(crate) fn ask_to_wait(self, seconds: u32) {
        let headers = HeaderMap::from_iter([(RETRY_AFTER, seconds.into())]);
        self.reply.send((429, headers, Value::Null)).ok();
    }
}
