//! `/api/tokens`, for operators: what `agent-bridge token` does, from anywhere.

use axum::{
    Extension, Json,
    body::Body,
    extract::{Path, State},
    http::StatusCode,
};
use bridge_access::{Grant, Role, Secret, SignIn};
use bridge_protocol::{Error, ErrorKind, Name, Parameters, Time, params::NewToken};
use serde::Serialize;
use utoipa::ToSchema;

use crate::{
    Tokens,
    hub::Hub,
    operations::require_operator,
    transport::http::{Failure, arguments},
};

#[derive(Serialize, ToSchema)]
pub(super) struct TokenList {
    tokens: Vec<Token>,
}

#[derive(Serialize, ToSchema)]
struct Token {
    name: String,
    /// `agent`, `operator` or `viewer`.
    role: &'static str,
    #[schema(value_type = String, format = DateTime)]
    created_at: Time,
}

#[derive(Serialize, ToSchema)]
pub(super) struct IssuedToken {
    name: String,
    /// It is not stored, so this is the only sight of it.
    token: String,
    /// The command to run on the other machine.
    join: String,
    /// Signs a browser in once, within 10 minutes, as `/#token=CODE`.
    sign_in_code: String,
}

/// The tokens, without their secrets.
#[utoipa::path(get, path = "/api/tokens", responses((status = OK, body = TokenList, description = "The tokens")))]
pub(super) async fn list_tokens(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
) -> Result<Json<TokenList>, Failure> {
    require_operator(&grant)?;
    let tokens = hub.readers.read(|db| db.tokens()).await?.into_iter();
    let tokens =
        tokens.map(|it| Token { name: it.name, role: it.role.as_str(), created_at: it.created_at });
    Ok(Json(TokenList { tokens: tokens.collect() }))
}

/// Makes a token.
#[utoipa::path(post, path = "/api/tokens", responses((status = CREATED, body = IssuedToken, description = "The token")))]
pub(super) async fn create_token(
    State(hub): State<Hub>,
    Extension(grant): Extension<Grant>,
    body: Body,
) -> Result<(StatusCode, Json<IssuedToken>), Failure> {
    require_operator(&grant)?;
    let NewToken { name, role } = NewToken::parse(arguments(body).await?)?;
    let role = role.map_or(Ok(Role::Agent), |role| role.parse()).map_err(Error::invalid_params)?;
    let issued =
        change(&hub, move |tokens| issue(tokens, &name, &tokens.create(&name, role)?)).await?;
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
) -> Result<Json<IssuedToken>, Failure> {
    require_operator(&grant)?;
    let name: Name = name.parse()?;
    Ok(Json(
        change(&hub, move |tokens| issue(tokens, &name, &tokens.rotate(&name)?))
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
) -> Result<StatusCode, Failure> {
    require_operator(&grant)?;
    let name: Name = name.parse()?;
    change(&hub, move |tokens| tokens.revoke(&name)).await.map_err(not_found)?;
    Ok(StatusCode::NO_CONTENT)
}

/// For a change whose only parameter is the name in its path.
fn not_found(error: Error) -> Failure {
    match error.kind {
        ErrorKind::InvalidParams => Failure(StatusCode::NOT_FOUND, error),
        _ => error.into(),
    }
}

fn issue(tokens: &Tokens, name: &Name, secret: &Secret) -> anyhow::Result<IssuedToken> {
    Ok(IssuedToken {
        name: name.to_string(),
        token: secret.reveal().into(),
        join: tokens.join_line(secret)?,
        sign_in_code: tokens.sign_in(SignIn::Link, &secret.hash())?.reveal().into(),
    })
}

/// Goes by a connection of its own, exactly as the command does.
pub(super) async fn change<T: Send + 'static>(
    hub: &Hub,
    work: impl FnOnce(&Tokens) -> anyhow::Result<T> + Send + 'static,
) -> Result<T, Error> {
    let storage = hub.config.storage.clone();
    let outcome = tokio::task::spawn_blocking(move || work(&Tokens::open(&storage)?)).await;
    outcome.map_err(|_| crate::stopping())?.map_err(|error| {
        error.downcast().unwrap_or_else(|error| Error::unavailable(format!("{error:#}")))
    })
}
