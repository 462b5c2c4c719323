//! The error that the routes and the socket answer with.

use axum::{
    http::StatusCode,
    response::{IntoResponse, Response},
};
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use crate::{session::InUse, turn::AnswerError};

pub(super) struct ApiError {
    status: StatusCode,
    /// The `kind` in the error's body, for programs to match on.
    kind: &'static str,
    pub(super) message: String,
}

/// Reads a request's body, or a frame of the socket.
pub(super) fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, ApiError> {
    serde_json::from_slice(json)
        .map_err(|error| ApiError::invalid(format!("The JSON is not understood: {error}.")))
}

impl ApiError {
    pub(super) fn new(status: StatusCode, kind: &'static str, message: impl Into<String>) -> Self {
        Self { status, kind, message: message.into() }
    }

    pub(super) fn invalid(message: impl Into<String>) -> Self {
        Self::new(StatusCode::BAD_REQUEST, "invalid_params", message)
    }

    pub(super) fn conflict(message: impl Into<String>) -> Self {
        Self::new(StatusCode::CONFLICT, "conflict", message)
    }

    pub(super) fn into_frame(self) -> Value {
        json!({"type": "refused", "message": self.message})
    }
}

impl From<anyhow::Error> for ApiError {
    fn from(error: anyhow::Error) -> Self {
        if error.is::<InUse>() {
            return Self::conflict(error.to_string());
        }
        Self::new(StatusCode::SERVICE_UNAVAILABLE, "unavailable", format!("{error:#}"))
    }
}

impl From<AnswerError> for ApiError {
    fn from(error: AnswerError) -> Self {
        match error {
            AnswerError::Closed => Self::conflict(error.to_string()),
            AnswerError::IsQuestion => Self::invalid(error.to_string()),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        bridge_access::refuse(self.status, self.kind, &self.message)
    }
}
