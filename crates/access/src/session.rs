//! Sign-in links and sessions, which stand in for a token in a browser. A token itself is not safe
//! there, because the history keeps links and cookies go to every port of a host.

use std::time::Duration;

use axum::{http::StatusCode, response::Response};
use cookie::{Cookie, CookieBuilder, SameSite};
use strum::IntoStaticStr;

use crate::{Secret, refuse};

/// A secret that stands for a token for a while, and ends with that token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, IntoStaticStr)]
#[strum(serialize_all = "lowercase")]
pub enum SignIn {
    /// The code in a sign-in link, which is traded for a session once.
    Link,
    /// The value of a browser's cookie.
    Session,
}

impl SignIn {
    pub(crate) const SPENT_LINK: &str = "This sign-in link has been used or has expired. Make a new \
        one with `agent-bridge token link`, or for a runtime with `agent-bridge runtime --link`.";

    pub fn generate(self) -> Secret {
        Secret::generate(self.prefix())
    }

    pub fn lifetime(self) -> Duration {
        match self {
            Self::Link => Duration::from_secs(10 * 60),
            Self::Session => Duration::from_secs(30 * 24 * 60 * 60),
        }
    }

    pub fn as_str(self) -> &'static str {
        self.into()
    }

    /// When two requests race to use one link, the loser gets this answer.
    pub fn refuse_spent_link() -> Response {
        refuse(StatusCode::UNAUTHORIZED, "forbidden", Self::SPENT_LINK)
    }

    pub(crate) fn prefix(self) -> &'static str {
        match self {
            Self::Link => "abl_",
            Self::Session => "abs_",
        }
    }
}

/// The `Set-Cookie` value that gives a browser a session which scripts cannot read.
pub fn sign_in_cookie(name: &str, session: &Secret, path: &str, secure: bool) -> String {
    let lifetime = SignIn::Session.lifetime();
    cookie(name, session.reveal(), path, lifetime).secure(secure).to_string()
}

/// The `Set-Cookie` value that makes a browser forget its session.
pub fn sign_out_cookie(name: &str, path: &str) -> String {
    cookie(name, "", path, Duration::ZERO).to_string()
}

fn cookie<'a>(
    name: &'a str,
    value: &'a str,
    path: &'a str,
    lifetime: Duration,
) -> CookieBuilder<'a> {
    Cookie::build((name, value))
        .path(path)
        .max_age(cookie::time::Duration::seconds(lifetime.as_secs() as i64))
        .http_only(true)
        .same_site(SameSite::Strict)
}
