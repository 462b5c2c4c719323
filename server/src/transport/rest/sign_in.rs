//! `/api/session`: how a browser trades a token or a sign-in link for a session.

use axum::{
    Extension, Json,
    extract::State,
    http::{HeaderMap, StatusCode, header::SET_COOKIE},
    response::{AppendHeaders, IntoResponse, Response},
};
use bridge_access::{Channel, Credential, Keyring, SignIn, sign_in_cookie, sign_out_cookie};
use bridge_protocol::Time;
use serde::Serialize;
use utoipa::ToSchema;

use super::tokens::with_tokens;
use crate::{grant::Grant, hub::Hub, store::LOCAL, transport::http::HttpError};

#[derive(Serialize, ToSchema)]
pub(super) struct Whoami {
    /// The token's name.
    name: String,
    /// `agent`, `member`, `operator` or `viewer`.
    role: &'static str,
    /// The person whose token it is.
    owner: String,
    /// The only projects that it reaches. Empty means all.
    projects: Vec<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Time>,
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
        name: grant.principal.token.to_string(),
        owner: grant.principal.owner.to_string(),
        projects: grant.principal.scope.projects().into(),
        expires_at: grant.expires_at,
        role: grant.role.as_str(),
        version,
        guarded: hub.is_guarded || &*grant.principal.token != LOCAL,
    })
}

/// Opens a session for the caller's token or sign-in link, and sets it as a cookie.
#[utoipa::path(post, path = "/api/session", responses((status = OK, body = Whoami, description = "The caller")))]
pub(super) async fn sign_in(
    State(hub): State<Hub>,
    grant: Extension<Grant>,
    Extension(channel): Extension<Channel>,
    headers: HeaderMap,
) -> Result<Response, HttpError> {
    // An open hub lets its own user in without checking the credential, so that credential must not
    // open a session.
    let presented =
        Credential::presented(hub.keyring.cookie(), &headers).filter(|_| !channel.is_own_user);
    let session = match presented {
        Some(Credential::Token(token)) => Some(
            with_tokens(&hub, &grant, move |tokens| tokens.sign_in(SignIn::Session, &token.hash()))
                .await?,
        ),
        Some(Credential::SignIn(SignIn::Link, code)) => {
            match with_tokens(&hub, &grant, move |tokens| tokens.redeem(&code)).await? {
                None => return Ok(SignIn::refuse_spent_link()),
                session => session,
            }
        }
        // A session must not open another session, or it could be renewed for ever.
        Some(Credential::SignIn(SignIn::Session, _)) | None => None,
    };
    let is_secure = channel.is_encrypted || hub.config.is_behind_tls();
    let cookie = session.map(|it| {
        (SET_COOKIE, sign_in_cookie(hub.keyring.cookie(), &it, cookie_path(&hub), is_secure))
    });
    Ok((AppendHeaders(cookie), whoami(State(hub), grant).await).into_response())
}

/// Ends the session, and removes its cookie.
#[utoipa::path(delete, path = "/api/session", responses((status = NO_CONTENT, description = "Signed out")))]
pub(super) async fn sign_out(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    headers: HeaderMap,
) -> Result<impl IntoResponse, HttpError> {
    if let Some(Credential::SignIn(_, session)) =
        Credential::presented(hub.keyring.cookie(), &headers)
    {
        with_tokens(&hub, &grant, move |tokens| tokens.sign_out(&session)).await?;
        hub.keyring.refresh().await?;
    }
    Ok((
        StatusCode::NO_CONTENT,
        [(SET_COOKIE, sign_out_cookie(hub.keyring.cookie(), cookie_path(&hub)))],
    ))
}

fn cookie_path(hub: &Hub) -> &str {
    Some(hub.config.prefix()).filter(|prefix| !prefix.is_empty()).unwrap_or("/")
}
