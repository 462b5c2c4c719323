//! The error format that all our listeners share.

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};

/// Builds an error response. Programs match on `kind`, and people read `message`.
pub fn refuse(status: StatusCode, kind: &str, message: &str) -> Response {
    (status, Json(serde_json::json!({"kind": kind, "error": message}))).into_response()
}
