//! MCP's HTTP+SSE transport of 2024-11-05, for which rmcp has no client.

use std::future::ready;

use anyhow::{Context, ensure};
use futures_util::{Sink, Stream, StreamExt, sink};
use reqwest::{Client, header::ACCEPT};
use rmcp::model::{ClientJsonRpcMessage, ServerJsonRpcMessage};
use sse_stream::SseStream;
use url::Url;

/// Opens the server's stream, whose first event says where messages are posted.
pub(super) async fn connect(
    client: Client,
    url: Url,
) -> anyhow::Result<(
    impl Sink<ClientJsonRpcMessage, Error = reqwest::Error> + Send + Unpin + 'static,
    impl Stream<Item = ServerJsonRpcMessage> + Send + Unpin + 'static,
)> {
    let request = client.get(url.clone()).header(ACCEPT, "text/event-stream");
    let response = request.send().await?.error_for_status()?;
    let events = SseStream::from_bytes_stream(response.bytes_stream());
    let mut events = events.scan((), |(), event| ready(event.ok())).boxed();

    let mut endpoints = (&mut events).filter(|it| ready(it.event.as_deref() == Some("endpoint")));
    let endpoint = endpoints.next().await.and_then(|event| event.data);
    let endpoint = url.join(&endpoint.context("its stream names no endpoint")?)?;
    // Each message carries the entry's headers.
    ensure!(endpoint.origin() == url.origin(), "its endpoint is on another server");

    let outgoing = sink::unfold((), move |(), message: ClientJsonRpcMessage| {
        let sending = client.post(endpoint.clone()).json(&message).send();
        // The endpoint's query holds the session, which is a credential.
        async move {
            let response = sending.await.and_then(|it| it.error_for_status());
            response.map(drop).map_err(reqwest::Error::without_url)
        }
    });
    let incoming =
        events.filter_map(|event| ready(event.data.and_then(|it| serde_json::from_str(&it).ok())));
    Ok((Box::pin(outgoing), incoming))
}
