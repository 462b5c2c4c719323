//! Finds the credential that a request carries, and asks the listener's keyring what it grants.

use std::sync::Arc;

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::Response,
};
use cookie::Cookie;

use crate::{Channel, Secret, SignIn, refuse};

/// Why a keyring lets a request no further.
pub enum Denial {
    /// It has no credential, or one that the keyring does not know.
    Unknown,
    /// Its credential no longer counts, for the reason given.
    Lapsed(String),
    /// The keyring cannot answer now, for the reason given.
    Unavailable(String),
}

/// What a request shows to get in.
#[derive(Clone)]
pub enum Credential {
    Token(Secret),
    SignIn(SignIn, Secret),
}

/// Where a listener keeps its tokens.
pub trait Keyring: Send + Sync + 'static {
    /// Who is asking. [`authenticate`] puts this in the extensions of each request that it lets in.
    type Grant: Clone + Send + Sync;

    /// The route at which a `POST` opens a session. A link is good for nothing else.
    const SIGN_IN_ROUTE: &str;

    /// Browsers send a host's cookies to all its ports, so each kind of listener has its own.
    fn cookie(&self) -> &str;

    /// The message for a caller who has no token.
    fn hint(&self) -> &str;

    fn grant(
        &self,
        presented: Option<Credential>,
        channel: Channel,
    ) -> impl Future<Output = Result<Self::Grant, Denial>> + Send;
}

/// Middleware that answers 401 to a request that the keyring does not let in.
pub async fn authenticate<K: Keyring>(
    State(keyring): State<Arc<K>>,
    mut request: Request,
    next: Next,
) -> Response {
    let is_sign_in = request.method() == Method::POST && request.uri().path() == K::SIGN_IN_ROUTE;
    let mut presented = Credential::presented(keyring.cookie(), request.headers());
    // On any other route a link's code is checked as a token, and so refused.
    if !is_sign_in && let Some(Credential::SignIn(SignIn::Link, code)) = presented {
        presented = Some(Credential::Token(code));
    }
    let complaint = match presented {
        Some(Credential::Token(_)) => {
            "This token is not valid here. It may be mistyped, revoked or rotated."
        }
        Some(Credential::SignIn(SignIn::Link, _)) => SignIn::SPENT_LINK,
        Some(Credential::SignIn(SignIn::Session, _)) => "This session has ended. Sign in again.",
        None => keyring.hint(),
    };
    let channel = Channel::of(&request);
    let complaint = match keyring.grant(presented, channel).await {
        Ok(grant) => {
            request.extensions_mut().insert(grant);
            return next.run(request).await;
        }
        Err(Denial::Unavailable(reason)) => {
            return refuse(StatusCode::SERVICE_UNAVAILABLE, "unavailable", &reason);
        }
        Err(Denial::Lapsed(reason)) => reason,
        Err(Denial::Unknown) => complaint.into(),
    };
    let mut response = refuse(StatusCode::UNAUTHORIZED, "forbidden", &complaint);
    response.headers_mut().insert(header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer"));
    response
}

impl Credential {
    /// Reads a request's `Authorization` header, or else the session in the named cookie.
    pub fn presented(cookie_name: &str, headers: &HeaderMap) -> Option<Self> {
        let values = |name| headers.get_all(name).iter().filter_map(|value| value.to_str().ok());
        let bearer = values(header::AUTHORIZATION)
            .filter_map(|value| value.split_once(' '))
            .find(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if let Some((_, text)) = bearer {
            return Some(Self::from_bearer(text.trim()));
        }
        let mut cookies = values(header::COOKIE).flat_map(Cookie::split_parse).flatten();
        let session = cookies.find(|cookie| cookie.name() == cookie_name)?;
        Some(Self::SignIn(SignIn::Session, session.value().into()))
    }

    fn from_bearer(text: &str) -> Self {
        if text.starts_with(SignIn::Link.prefix()) {
            return Self::SignIn(SignIn::Link, text.into());
        }
        Self::Token(text.into())
    }
}
