//! The whole guard of a listener that has one token, whose holder may do everything.

mod sign_ins;

use std::{io, path::Path, sync::Arc};

use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, StatusCode, header::SET_COOKIE},
    middleware::from_fn_with_state,
    response::{IntoResponse, Response},
    routing::{get, post},
};
use tokio_util::sync::CancellationToken;

use self::sign_ins::SignIns;
use crate::{
    Channel, Credential, Denial, Keyring, Secret, SignIn, Site, authenticate, page, refuse,
    report_failure, sign_in_cookie, sign_out_cookie, trace_and_check,
};

/// What a request that was let in carries.
#[derive(Clone)]
pub struct Grant {
    /// Cancelled when its session ends. A stream or a socket must close then.
    pub revoked: CancellationToken,
}

pub struct SingleToken {
    token: Secret,
    sign_ins: SignIns,
    cookie: String,
    hint: String,
    site: Site,
}

impl SingleToken {
    /// `program` is the command that listens, such as `runtime`.
    pub fn new(program: &str, token: Secret, data_dir: &Path, site: Site) -> Self {
        let hint = format!(
            "This {program} wants a token in `Authorization: Bearer`: its {}_TOKEN, or else the one \
             in the file {program}-token of its data directory.",
            program.to_uppercase()
        );
        let sign_ins = Self::sign_ins(program, &token, data_dir);
        Self { token, sign_ins, cookie: format!("agent_bridge_{program}"), hint, site }
    }

    /// Makes a sign-in link and returns its code. The program need not be running.
    pub fn link(program: &str, token: &Secret, data_dir: &Path) -> io::Result<Secret> {
        Self::sign_ins(program, token, data_dir).add(SignIn::Link)
    }

    /// Builds the listener's whole router, with `/sign-in`, `/health` and request tracing.
    /// `page_files` are the routes of a web page's files, which are compressed and need no token.
    pub fn guard(self, guarded: Router, page_files: Router) -> Router {
        let site = self.site.clone();
        let keyring = Arc::new(self);
        let router = guarded
            .route("/sign-in", post(sign_in).delete(sign_out).with_state(keyring.clone()))
            .fallback(async || refuse(StatusCode::NOT_FOUND, "invalid_params", "No such route."))
            .layer(from_fn_with_state(keyring, authenticate))
            .merge(page_files.layer(page::compression()))
            .route("/health", get(Json(serde_json::json!({"status": "ok"}))));
        trace_and_check(router, site)
    }

    fn sign_ins(program: &str, token: &Secret, data_dir: &Path) -> SignIns {
        SignIns::new(data_dir.join(format!("{program}-sign-ins")), token)
    }

    fn is_behind_tls(&self) -> bool {
        matches!(&self.site, Site::Guarded { public_url: Some(url), .. } if url.scheme() == "https")
    }
}

async fn sign_in(State(keyring): State<Arc<SingleToken>>, headers: HeaderMap) -> Response {
    open_session(&keyring, &headers).unwrap_or_else(unavailable)
}

fn open_session(keyring: &SingleToken, headers: &HeaderMap) -> io::Result<Response> {
    match Credential::presented(&keyring.cookie, headers) {
        Some(Credential::Token(_)) => {}
        Some(Credential::SignIn(SignIn::Link, code)) => {
            if !keyring.sign_ins.end(SignIn::Link, &code)? {
                return Ok(SignIn::refuse_spent_link());
            }
        }
        // A session must not open another session, or it could be renewed for ever.
        Some(Credential::SignIn(SignIn::Session, _)) | None => {
            return Ok(StatusCode::NO_CONTENT.into_response());
        }
    }
    let session = keyring.sign_ins.add(SignIn::Session)?;
    let cookie = sign_in_cookie(&keyring.cookie, &session, "/", keyring.is_behind_tls());
    Ok((StatusCode::NO_CONTENT, [(SET_COOKIE, cookie)]).into_response())
}

async fn sign_out(State(keyring): State<Arc<SingleToken>>, headers: HeaderMap) -> Response {
    if let Some(Credential::SignIn(kind, secret)) = Credential::presented(&keyring.cookie, &headers)
        && let Err(error) = keyring.sign_ins.end(kind, &secret)
    {
        return unavailable(error);
    }
    (StatusCode::NO_CONTENT, [(SET_COOKIE, sign_out_cookie(&keyring.cookie, "/"))]).into_response()
}

fn unavailable(error: io::Error) -> Response {
    let public = format!("Cannot keep sessions in the data directory: {}.", error.kind());
    let message = report_failure(&public, format_args!("cannot keep sessions: {error}"));
    refuse(StatusCode::SERVICE_UNAVAILABLE, "unavailable", &message)
}

impl Keyring for SingleToken {
    type Grant = Grant;

    const SIGN_IN_ROUTE: &str = "/sign-in";

    fn cookie(&self) -> &str {
        &self.cookie
    }

    fn hint(&self) -> &str {
        &self.hint
    }

    async fn grant(&self, presented: Option<Credential>, _: Channel) -> Result<Grant, Denial> {
        let revoked = presented.and_then(|credential| match credential {
            // Comparing hashes keeps the time of the comparison from revealing the token.
            Credential::Token(token) => {
                (token.hash() == self.token.hash()).then(CancellationToken::new)
            }
            Credential::SignIn(kind, secret) => self.sign_ins.find(kind, &secret),
        });
        revoked.map(|revoked| Grant { revoked }).ok_or(Denial::Unknown)
    }
}
