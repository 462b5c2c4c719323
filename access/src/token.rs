//! Tokens: how they are made, where a request carries one, and what it grants.

use std::{fmt, str::FromStr, sync::Arc};

use axum::{
    extract::{Request, State},
    http::{HeaderMap, HeaderValue, Method, StatusCode, header},
    middleware::Next,
    response::Response,
};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use tokio_util::sync::CancellationToken;
use uuid::Uuid;

use crate::{Channel, SignIn, refuse};

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum Role {
    /// Acts as the agents that it registers, and reads only their tasks.
    Agent,
    /// Does everything.
    Operator,
    /// Reads everything.
    Viewer,
}

/// Who is asking. [`authenticate`] puts one in the extensions of each request.
#[derive(Clone, Debug)]
pub struct Grant {
    pub name: Arc<str>,
    pub role: Role,
    /// Cancelled when the token is revoked or rotated, or the session ends. Whatever outlives a
    /// request must watch it.
    pub revoked: CancellationToken,
}

/// An unguessable string. It has no `Debug` or `Display`, so it cannot slip into a log.
#[derive(Clone)]
pub struct Secret(String);

/// What a request shows to get in.
#[derive(Clone)]
pub enum Credential {
    Token(Secret),
    SignIn(SignIn, Secret),
}

/// Where a listener keeps its tokens.
pub trait Keyring: Send + Sync + 'static {
    /// The route at which a `POST` opens a session. A link is good for nothing else.
    const SIGN_IN_ROUTE: &str;

    /// Browsers send a host's cookies to all its ports, so each kind of listener has its own.
    fn cookie(&self) -> &str;

    /// What a caller without a token is told.
    fn hint(&self) -> &str;

    /// `Ok(None)` refuses the request; an error says why no answer can be given now.
    fn grant(
        &self,
        presented: Option<Credential>,
        channel: Channel,
    ) -> impl Future<Output = Result<Option<Grant>, String>> + Send;
}

/// Middleware that answers 401 to a request that the keyring does not let in.
pub async fn authenticate<K: Keyring>(
    State(keyring): State<Arc<K>>,
    mut request: Request,
    next: Next,
) -> Response {
    let is_sign_in = request.method() == Method::POST && request.uri().path() == K::SIGN_IN_ROUTE;
    let presented = match Credential::presented(keyring.cookie(), request.headers()) {
        Some(Credential::SignIn(SignIn::Link, code)) if !is_sign_in => {
            Some(Credential::Token(code))
        }
        presented => presented,
    };
    let complaint = match presented {
        Some(Credential::Token(_)) => {
            "This token is not valid here. It may be mistyped, revoked or rotated."
        }
        Some(Credential::SignIn(SignIn::Link, _)) => SignIn::SPENT_LINK,
        Some(Credential::SignIn(SignIn::Session, _)) => "This session has ended. Sign in again.",
        None => keyring.hint(),
    };
    let channel = Channel::of(&request);
    match keyring.grant(presented, channel).await {
        Ok(Some(grant)) => {
            request.extensions_mut().insert(grant);
            next.run(request).await
        }
        Ok(None) => {
            let mut response = refuse(StatusCode::UNAUTHORIZED, "forbidden", complaint);
            let challenge = HeaderValue::from_static("Bearer");
            response.headers_mut().insert(header::WWW_AUTHENTICATE, challenge);
            response
        }
        Err(reason) => refuse(StatusCode::SERVICE_UNAVAILABLE, "unavailable", &reason),
    }
}

impl Credential {
    /// What is in a request's `Authorization` header, or else the session in the named cookie.
    pub fn presented(cookie: &str, headers: &HeaderMap) -> Option<Self> {
        let values = |name| headers.get_all(name).iter().filter_map(|value| value.to_str().ok());
        let bearer = values(header::AUTHORIZATION)
            .filter_map(|value| value.split_once(' '))
            .find(|(scheme, _)| scheme.eq_ignore_ascii_case("bearer"));
        if let Some(text) = bearer.map(|(_, text)| text.trim()) {
            return Some(match text.starts_with(SignIn::Link.prefix()) {
                true => Self::SignIn(SignIn::Link, text.into()),
                false => Self::Token(text.into()),
            });
        }
        let pairs = values(header::COOKIE).flat_map(|value| value.split(';'));
        let (_, session) = pairs
            .filter_map(|pair| pair.trim().split_once('='))
            .find(|(name, _)| *name == cookie)?;
        Some(Self::SignIn(SignIn::Session, session.into()))
    }
}

impl Secret {
    /// 122 random bits. The prefix tells people and secret scanners what it is.
    pub fn generate(prefix: &str) -> Self {
        Self(format!("{prefix}{}", Uuid::new_v4().simple()))
    }

    pub fn reveal(&self) -> &str {
        &self.0
    }

    /// What is stored. A fast hash is enough, because there is nothing to guess.
    pub fn hash(&self) -> String {
        hex::encode(Sha256::digest(&self.0))
    }
}

impl From<&str> for Secret {
    fn from(text: &str) -> Self {
        Self(text.into())
    }
}

impl Role {
    pub fn as_str(self) -> &'static str {
        match self {
            Self::Agent => "agent",
            Self::Operator => "operator",
            Self::Viewer => "viewer",
        }
    }
}

impl fmt::Display for Role {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(self.as_str())
    }
}

impl FromStr for Role {
    type Err = &'static str;

    fn from_str(text: &str) -> Result<Self, Self::Err> {
        [Self::Agent, Self::Operator, Self::Viewer]
            .into_iter()
            .find(|role| role.as_str().eq_ignore_ascii_case(text))
            .ok_or("the roles are agent, operator and viewer")
    }
}
