//! `/api/tokens`, for operators: what `agent-bridge token` does, from anywhere.

use axum::{
    Extension, Json,
    body::Body,
    extract::{Path, State},
    http::StatusCode,
};
use bridge_access::{Secret, SignIn};
use bridge_protocol::{Error, ErrorKind, Name, Parameters, Role, Time, params::NewToken};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Terms, TokenChange, TokenInfo, Tokens,
    error::unfinished,
    grant::Grant,
    hub::Hub,
    store,
    transport::http::{HttpError, arguments},
};

#[derive(Serialize, ToSchema)]
pub(super) struct TokenList {
    tokens: Vec<Token>,
    /// The newest 1,000, newest first.
    changes: Vec<TokenChange>,
}

#[derive(Serialize, ToSchema)]
struct Token {
    name: String,
    /// `agent`, `member`, `operator` or `viewer`.
    role: &'static str,
    /// The person whose token it is.
    owner: String,
    /// The only projects that it reaches. Empty means all.
    projects: Vec<String>,
    #[schema(value_type = Option<String>, format = DateTime)]
    expires_at: Option<Time>,
    #[schema(value_type = String, format = DateTime)]
    created_at: Time,
}

#[derive(Serialize, ToSchema)]
pub(super) struct IssuedToken {
    name: String,
    /// It is not stored, so this is the only sight of it.
    token: String,
    /// The command to run on the other machine. Null for a viewer.
    join: Option<String>,
    /// Signs a browser in once, within 10 minutes, as `/#token=CODE`.
    sign_in_code: String,
}

/// The tokens, without their secrets, and who has changed them.
#[utoipa::path(get, path = "/api/tokens", responses((status = OK, body = TokenList, description = "The tokens")))]
pub(super) async fn list_tokens(
    Extension(grant): Extension<Grant>,
) -> Result<Json<TokenList>, HttpError> {
    grant.require_may_manage_tokens()?;
    let (tokens, changes) =
        grant.readers.read(|db| Ok((db.tokens()?, db.token_changes()?))).await?;
    let show = |TokenInfo { name, role, owner, scope, created_at, expires_at, .. }| Token {
        name,
        role: role.as_str(),
        owner,
        projects: scope.projects().into(),
        expires_at,
        created_at,
    };
    Ok(Json(TokenList { tokens: tokens.into_iter().map(show).collect(), changes }))
}

/// Makes a token.
#[utoipa::path(post, path = "/api/tokens", responses((status = CREATED, body = IssuedToken, description = "The token")))]
pub(super) async fn create_token(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    body: Body,
) -> Result<(StatusCode, Json<IssuedToken>), HttpError> {
    grant.require_may_manage_tokens()?;
    let NewToken { name, role, owner, projects, expires } =
        NewToken::parse(arguments(body).await?)?;
    let role = role.map_or(Ok(Role::Agent), |role| role.parse()).map_err(Error::invalid_params)?;
    let terms = Terms {
        role,
        owner,
        projects: projects.unwrap_or_default(),
        lifetime: expires.map(|it| it.0),
    };
    let issued = with_tokens(&hub, &grant, move |tokens| {
        issue(tokens, &name, &tokens.create(&name, terms)?)
    })
    .await?;
    Ok((StatusCode::CREATED, Json(issued)))
}

/// Replaces a token's secret. Its agents stay its own.
#[utoipa::path(post, path = "/api/tokens/{name}/rotate", params(("name" = String, Path)), responses(
    (status = OK, body = IssuedToken, description = "The token"),
))]
pub(super) async fn rotate_token(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(name): Path<String>,
) -> Result<Json<IssuedToken>, HttpError> {
    grant.require_may_manage_tokens()?;
    let name: Name = name.parse().map_err(not_found)?;
    Ok(Json(
        with_tokens(&hub, &grant, move |tokens| issue(tokens, &name, &tokens.rotate(&name)?))
            .await
            .map_err(not_found)?,
    ))
}

/// Ends a token, and closes its connections.
#[utoipa::path(delete, path = "/api/tokens/{name}", params(("name" = String, Path)), responses(
    (status = NO_CONTENT, description = "It is revoked"),
))]
pub(super) async fn revoke_token(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    Path(name): Path<String>,
) -> Result<StatusCode, HttpError> {
    grant.require_may_manage_tokens()?;
    let name: Name = name.parse().map_err(not_found)?;
    with_tokens(&hub, &grant, move |tokens| tokens.revoke(&name)).await.map_err(not_found)?;
    Ok(StatusCode::NO_CONTENT)
}

/// Turns an invalid parameter into a 404, for a route whose only parameter is the name in its path.
fn not_found(error: Error) -> HttpError {
    if error.kind == ErrorKind::InvalidParams {
        return HttpError(StatusCode::NOT_FOUND, error);
    }
    error.into()
}

fn issue(tokens: &Tokens, name: &Name, secret: &Secret) -> anyhow::Result<IssuedToken> {
    Ok(IssuedToken {
        name: name.to_string(),
        token: secret.reveal().into(),
        join: tokens.join_line(secret)?,
        sign_in_code: tokens.sign_in(SignIn::Link, &secret.hash())?.reveal().into(),
    })
}

/// Runs `work` on a database connection of its own, exactly as `agent-bridge token` does.
pub(super) async fn with_tokens<T: Send + 'static>(
    hub: &Hub,
    grant: &Grant,
    work: impl FnOnce(&Tokens) -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let _turn = grant.account.read_turn().await?;
    let (storage, caller) = (hub.config.storage.clone(), grant.clone());
    let run = move || work(&Tokens::open(&storage)?.on_behalf_of(&caller));
    let outcome = tokio::task::spawn_blocking(run).await;
    outcome.map_err(unfinished)?.map_err(|error| match error.downcast::<Error>() {
        Ok(refusal) => refusal,
        Err(failure) => store::failure(failure).report(),
    })
}
