//! The routes, and the guard in front of them. A transport frames messages and holds no rule.

mod batch;
mod body;
mod dashboard;
mod http;
mod link;
mod mcp;
mod meter;
mod rest;
mod rpc;
mod sse;
mod status;
mod streamable;
mod watch;
mod websocket;
mod weight;

use std::collections::BTreeSet;

use axum::{
    Json, Router,
    handler::Handler,
    http::{Method, StatusCode},
    middleware::{from_fn, from_fn_with_state},
    routing::{MethodRouter, get, on},
};
use bridge_access::{Site, authenticate, page, trace_and_check};
use serde_json::json;

use crate::hub::Hub;

/// A route that is not declared in `rest`.
struct Route(Method, &'static str, MethodRouter<Hub>);

fn guarded() -> Vec<Route> {
    vec![
        route(Method::GET, "/sse", sse::open),
        route(Method::POST, "/messages", sse::receive),
        route(Method::POST, "/mcp", streamable::receive),
        route(Method::DELETE, "/mcp", streamable::close),
        route(Method::GET, "/ws_proxy", link::upgrade),
        route(Method::GET, "/ws", watch::upgrade),
        route(Method::GET, "/api/openapi.json", rest::description),
    ]
}

/// These routes need no token.
fn public() -> Vec<Route> {
    vec![
        route(Method::GET, "/health", status::health),
        route(Method::GET, "/", dashboard::page.layer(page::compression())),
        route(Method::GET, "/assets/{*name}", dashboard::asset.layer(page::compression())),
    ]
}

/// Every route of a hub, like `GET /api/tasks/{id}`.
pub fn routes() -> BTreeSet<String> {
    let listed = guarded().into_iter().chain(public());
    let listed = listed.map(|Route(method, path, _)| format!("{method} {path}"));
    listed.chain(rest::documented()).collect()
}

pub(crate) fn router(hub: Hub, site: Site) -> Router {
    let no_route =
        json!({"kind": "invalid_params", "error": "No such route. /api/openapi.json lists them."});
    let routes = mount(guarded())
        .route_layer(from_fn(body::read_whole::<rpc::RpcError>))
        .merge(rest::router())
        .method_not_allowed_fallback((StatusCode::METHOD_NOT_ALLOWED, Json(no_route.clone())))
        .fallback((StatusCode::NOT_FOUND, Json(no_route)))
        .layer((from_fn_with_state(hub.keyring.clone(), authenticate), from_fn(meter::count)))
        .merge(mount(public()));
    // A reverse proxy may pass the prefix on or strip it, and local clients come without it.
    let routes = match hub.config.prefix() {
        "" => routes,
        prefix => Router::new()
            .route(&format!("{prefix}/"), get(dashboard::page.layer(page::compression())))
            .nest(prefix, routes.clone())
            .merge(routes),
    };
    trace_and_check(routes.with_state(hub), site)
}

fn route<T: 'static>(method: Method, path: &'static str, handler: impl Handler<T, Hub>) -> Route {
    let filter = method.clone().try_into().expect("a standard method");
    Route(method, path, on(filter, handler))
}

fn mount(routes: Vec<Route>) -> Router<Hub> {
    routes.into_iter().fold(Router::new(), |all, Route(_, path, handler)| all.route(path, handler))
}
