//! The dashboard's static files, which are built from `frontend/` and embedded in the binary.

use axum::{
    extract::{OriginalUri, Path},
    http::HeaderMap,
    response::{IntoResponse, Redirect, Response},
};
use bridge_access::page::serve;
use rust_embed::Embed;

#[derive(Embed)]
#[folder = "assets"]
struct Assets;

pub(super) async fn page(OriginalUri(uri): OriginalUri, headers: HeaderMap) -> Response {
    // The page's links are relative, so under a prefix its address needs the trailing slash.
    if !uri.path().ends_with('/') {
        return Redirect::permanent(&format!("{}/", uri.path())).into_response();
    }
    serve::<Assets>("index.html", &headers)
}

pub(super) async fn asset(Path(name): Path<String>, headers: HeaderMap) -> Response {
    serve::<Assets>(&format!("assets/{name}"), &headers)
}
