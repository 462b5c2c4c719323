//! The REST routes, for people and their programs. Each is declared once, for both the router and
//! the OpenAPI document.

mod activity;
mod agents;
mod files;
mod openapi;
mod sign_in;
mod tasks;
mod tokens;
mod usage;

use axum::{
    Json, Router,
    extract::Request,
    middleware::{from_fn, map_request},
};
use bridge_protocol::Error;
use percent_encoding::percent_decode_str;
use utoipa_axum::{router::OpenApiRouter, routes};

use super::{body::read_whole, http::HttpError, status};
use crate::hub::Hub;

pub(super) fn router() -> Router<Hub> {
    routes().split_for_parts().0.route_layer(map_request(require_text_path))
}

/// Axum would refuse a path that is not UTF-8 in plain text, and every refusal here must be JSON.
async fn require_text_path(request: Request) -> Result<Request, HttpError> {
    match percent_decode_str(request.uri().path()).decode_utf8() {
        Ok(_) => Ok(request),
        Err(_) => Err(Error::invalid_params("The path must be UTF-8.").into()),
    }
}

pub(super) async fn description() -> Json<serde_json::Value> {
    Json(document())
}

/// The routes in the OpenAPI document, like `GET /api/tasks/{id}`.
pub(super) fn documented() -> Vec<String> {
    let mut routes = Vec::new();
    for (path, item) in document()["paths"].as_object().into_iter().flatten() {
        let methods = item.as_object().into_iter().flat_map(|item| item.keys());
        routes.extend(methods.map(|method| format!("{} {path}", method.to_uppercase())));
    }
    routes
}

fn document() -> serde_json::Value {
    openapi::document(routes().into_openapi())
}

fn routes() -> OpenApiRouter<Hub> {
    OpenApiRouter::new()
        .routes(routes!(agents::list_agents))
        .routes(routes!(agents::get_agent, agents::pause_agent))
        .routes(routes!(agents::retire_agent))
        .routes(routes!(agents::unshare_agent))
        .routes(routes!(tasks::list_tasks, tasks::delegate_task))
        .routes(routes!(tasks::get_task, tasks::update_task))
        .routes(routes!(tasks::task_history))
        .routes(routes!(tasks::task_log))
        .routes(routes!(tasks::purge_task))
        .routes(routes!(files::download_file))
        .routes(routes!(sign_in::whoami, sign_in::sign_in, sign_in::sign_out))
        .routes(routes!(tokens::list_tokens, tokens::create_token))
        .routes(routes!(tokens::rotate_token))
        .routes(routes!(tokens::revoke_token))
        .routes(routes!(activity::activity))
        .routes(routes!(usage::usage))
        .routes(routes!(status::stats))
        .routes(routes!(status::metrics))
        .route_layer(from_fn(read_whole::<HttpError>))
        // Only what comes after this line gets its body as a stream.
        .routes(routes!(files::upload_file))
}
