//! The routes that describe the hub itself.

use axum::{
    Extension, Json,
    extract::State,
    http::{StatusCode, header},
    response::IntoResponse,
};
use bridge_protocol::Stats;
use serde::Serialize;
use utoipa::ToSchema;

use super::http::HttpError;
use crate::{grant::Grant, hub::Hub};

#[derive(Serialize, ToSchema)]
pub(super) struct Health {
    /// `ok` or `unavailable`.
    status: &'static str,
}

/// Whether the hub can write. It needs no token.
#[utoipa::path(get, path = "/health", security(()), responses(
    (status = OK, body = Health, description = "The hub is working"),
    (status = SERVICE_UNAVAILABLE, body = Health, description = "The hub cannot write"),
))]
pub(super) async fn health(State(hub): State<Hub>) -> (StatusCode, Json<Health>) {
    match hub.writer.can_write() {
        true => (StatusCode::OK, Json(Health { status: "ok" })),
        false => (StatusCode::SERVICE_UNAVAILABLE, Json(Health { status: "unavailable" })),
    }
}

/// Counts of agents and tasks. An agent's token counts only the tasks of its agents.
#[utoipa::path(get, path = "/api/stats", responses((status = OK, body = Stats, description = "The counts")))]
pub(super) async fn stats(Extension(grant): Extension<Grant>) -> Result<Json<Stats>, HttpError> {
    let reader = grant.reader();
    Ok(Json(grant.readers.read(move |db| db.stats(&reader)).await?))
}

/// Metrics for Prometheus.
#[utoipa::path(get, path = "/metrics", responses(
    (status = OK, body = String, content_type = "application/openmetrics-text", description = "The metrics"),
))]
pub(super) async fn metrics(
    State(hub): State<Hub>,
    grant: Extension<Grant>,
) -> Result<impl IntoResponse, HttpError> {
    let connections = grant.principal.scope.is_unlimited().then(|| hub.publisher.connections.len());
    let Json(stats) = stats(grant).await?;
    let report = hub.publisher.metrics.report(&stats, connections);
    let format = "application/openmetrics-text; version=1.0.0; charset=utf-8";
    Ok(([(header::CONTENT_TYPE, format)], report))
}
