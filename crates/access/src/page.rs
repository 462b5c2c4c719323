//! A web page's files, which are embedded in the binary and served under a strict policy.

use axum::{
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use rust_embed::Embed;
use tower_http::{CompressionLevel, compression::CompressionLayer};

/// A page shows text that agents wrote. Under this policy, markup that escaped into the page could
/// neither run nor load anything.
const POLICY: &str = "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; \
                      connect-src 'self'; base-uri 'none'; form-action 'none'; frame-ancestors 'none'";

/// The layer for the routes of a page's files, and for no others: compression would hold a stream's
/// events back, and the size of a compressed reply can betray a secret in it.
pub fn compression() -> CompressionLayer {
    // These routes need no token, so a request for one must stay cheap.
    CompressionLayer::new().quality(CompressionLevel::Fastest)
}

pub fn serve<Assets: Embed>(name: &str, request: &HeaderMap) -> Response {
    let Some(file) = Assets::get(name) else { return StatusCode::NOT_FOUND.into_response() };
    // The tag is weak because the file has the same tag whether or not it is compressed.
    let tag = format!("W/\"{}\"", hex::encode(&file.metadata.sha256_hash()[..12]));
    let headers = [
        (header::CONTENT_TYPE, file.metadata.mimetype()),
        (header::CONTENT_SECURITY_POLICY, POLICY),
        (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
        (header::REFERRER_POLICY, "no-referrer"),
        // A file keeps its name from one version to the next, so a browser must ask each time.
        (header::CACHE_CONTROL, "no-cache"),
        (header::ETAG, &tag),
    ];
    if request.get(header::IF_NONE_MATCH).is_some_and(|cached| *cached == tag) {
        return (StatusCode::NOT_MODIFIED, headers).into_response();
    }
    (headers, file.data.clone()).into_response()
}
