//! The agent over HTTP: the routes, the chat page, and a client.

mod answer;
mod error;
mod log_follower;
mod peers;
mod remote;
mod routes;
mod session;
mod sessions;
mod socket;

use std::sync::Arc;

use axum::{
    Router,
    extract::Path,
    http::HeaderMap,
    routing::{get, post},
};
use bridge_access::{SingleToken, page};
use bridge_client::Endpoint;
use tokio::net::TcpListener;

pub use self::remote::Remote;
use self::sessions::Sessions;
use crate::config::Config;

#[derive(rust_embed::Embed)]
#[folder = "assets"]
struct Assets;

/// Serves until `shutdown`, and then cancels the turns that are running. Pipelines send their tasks
/// to `hub`. A message that names no pipeline is answered by `pipeline`, or else by the agent.
pub async fn serve(
    listener: TcpListener,
    token: SingleToken,
    config: Arc<Config>,
    hub: Endpoint,
    pipeline: Option<String>,
    shutdown: impl Future<Output = ()>,
) -> std::io::Result<()> {
    let sessions = Arc::new(Sessions::new(config, hub, pipeline));
    let guarded = Router::new()
        .route("/sessions", get(routes::list).post(routes::create))
        .route("/sessions/{id}", get(routes::show).patch(routes::rename).delete(routes::delete))
        .route("/sessions/{id}/answers", post(routes::answer))
        .route("/sessions/{id}/cancel", post(routes::cancel))
        .route("/chat", post(routes::chat))
        .route("/chat/stream", get(routes::stream_query).post(routes::stream))
        .route("/chat/ws/{id}", get(socket::upgrade))
        .route("/chat/log/{id}", get(socket::upgrade_to_log))
        .with_state(sessions.clone());
    let index = async |headers: HeaderMap| page::serve::<Assets>("index.html", &headers);
    let asset = async |Path(name): Path<String>, headers: HeaderMap| {
        page::serve::<Assets>(&format!("assets/{name}"), &headers)
    };
    let public = Router::new().route("/", get(index)).route("/assets/{*name}", get(asset));
    tokio::select! {
        served = axum::serve(listener, token.guard(guarded, public)) => served?,
        () = shutdown => {}
    }
    sessions.close().await;
    Ok(())
}
