//! The guard in front of every HTTP listener: which sites may reach it, and who is asking.
//!
//! A listener is *open* (loopback only, and its own user needs no token) or *guarded* (every
//! request carries a token). Put [`Site::check`] before all routes, and [`authenticate`] before all
//! but the public ones.

pub mod page;
mod session;
mod single;
mod site;
mod token;

use axum::{
    Json,
    http::StatusCode,
    response::{IntoResponse, Response},
};

pub use session::{SignIn, sign_in_cookie, sign_out_cookie};
pub use single::SingleToken;
pub use site::{Channel, Site, is_loopback};
pub use token::{Credential, Grant, Keyring, Role, Secret, authenticate};

/// An error in the form that every listener answers with.
pub fn refuse(status: StatusCode, kind: &str, message: &str) -> Response {
    (status, Json(serde_json::json!({"kind": kind, "error": message}))).into_response()
}
