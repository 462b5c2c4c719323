//! What stands in for a token in a browser, whose history keeps links and whose cookies go to every
//! port of a host.

use std::time::Duration;

use axum::{http::StatusCode, response::Response};

use crate::{Secret, refuse};

/// A secret that stands for a token for a while, and ends with that token.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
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
        match self {
            Self::Link => "link",
            Self::Session => "session",
        }
    }

    /// The answer to the slower of two requests that bring the same link.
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
    let cookie = cookie(name, session.reveal(), path, SignIn::Session.lifetime());
    if secure { format!("{cookie}; Secure") } else { cookie }
}

pub fn sign_out_cookie(name: &str, path: &str) -> String {
    cookie(name, "", path, Duration::ZERO)
}

fn cookie(name: &str, value: &str, path: &str, lifetime: Duration) -> String {
    let seconds = lifetime.as_secs();
    format!("{name}={value}; Path={path}; Max-Age={seconds}; HttpOnly; SameSite=Strict")
}
