//! `/api/session`: how a browser trades a token or a sign-in link for a session.

use axum::{
    Extension, Json,
    extract::State,
    http::{HeaderMap, StatusCode, header::SET_COOKIE},
    response::{AppendHeaders, IntoResponse, Response},
};
use bridge_access::{Channel, Credential, Grant, SignIn, sign_in_cookie, sign_out_cookie};
use serde::Serialize;
use utoipa::ToSchema;

use super::tokens::change;
use crate::{
    hub::Hub,
    keyring::{COOKIE, LOCAL},
    transport::http::Failure,
};

#[derive(Serialize, ToSchema)]
pub(super) struct Whoami {
    /// The token's name.
    name: String,
    /// `agent`, `operator` or `viewer`.
    role: &'static str,
    /// The hub's version.
    version: &'static str,
    /// Whether the hub wants a token of this caller.
    guarded: bool,
}

/// Whom the hub takes the caller for.
#[utoipa::path(get, path = "/api/session", responses((status = OK, body = Whoami, description = "The caller")))]
pub(super) async fn whoami(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
) -> Json<Whoami> {
    let version = env!("CARGO_PKG_VERSION");
    Json(Whoami {
        name: grant.name.to_string(),
        role: grant.role.as_str(),
        version,
        guarded: hub.is_guarded || &*grant.name != LOCAL,
    })
}

/// Opens a session for the caller's token or sign-in link, and sets it as a cookie.
#[utoipa::path(post, path = "/api/session", responses((status = OK, body = Whoami, description = "The caller")))]
pub(super) async fn sign_in(
    State(hub): State<Hub>,
    grant: Extension<Grant>,
    Extension(channel): Extension<Channel>,
    headers: HeaderMap,
) -> Result<Response, Failure> {
    // An open hub has not checked what its own user presents.
    let presented = Credential::presented(COOKIE, &headers).filter(|_| !channel.is_own_user);
    let session = match presented {
        Some(Credential::Token(token)) => {
            Some(change(&hub, move |tokens| tokens.sign_in(SignIn::Session, &token.hash())).await?)
        }
        Some(Credential::SignIn(SignIn::Link, code)) => {
            match change(&hub, move |tokens| tokens.redeem(&code)).await? {
                None => return Ok(SignIn::refuse_spent_link()),
                session => session,
            }
        }
        // A session that could open another would never have to end.
        Some(Credential::SignIn(SignIn::Session, _)) | None => None,
    };
    let is_secure = channel.is_encrypted || hub.config.is_behind_tls();
    let cookie = session.map(|it| (SET_COOKIE, sign_in_cookie(COOKIE, &it, path(&hub), is_secure)));
    Ok((AppendHeaders(cookie), whoami(State(hub), grant).await).into_response())
}

/// Ends the session, and removes its cookie.
#[utoipa::path(delete, path = "/api/session", responses((status = NO_CONTENT, description = "Signed out")))]
pub(super) async fn sign_out(
    State(hub): State<Hub>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, Failure> {
    if let Some(Credential::SignIn(_, session)) = Credential::presented(COOKIE, &headers) {
        change(&hub, move |tokens| tokens.sign_out(&session)).await?;
        hub.keyring.refresh().await?;
    }
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, sign_out_cookie(COOKIE, path(&hub)))]))
}

fn path(hub: &Hub) -> &str {
    Some(hub.config.prefix()).filter(|prefix| !prefix.is_empty()).unwrap_or("/")
}
