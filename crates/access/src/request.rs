//! Gives each request an id and a span, and turns a handler's panic into a 500.
//!
//! The span holds the method, the matched route and the id, and nothing else. The path, the query
//! and the headers stay out of the log, because they carry tokens, cookies and session ids.

use std::{any::Any, fmt::Display, time::Duration};

use axum::{
    Router,
    extract::{MatchedPath, Request},
    http::{HeaderName, HeaderValue, StatusCode},
    middleware::{Next, from_fn},
    response::Response,
};
use tower_http::{
    catch_panic::CatchPanicLayer, trace::TraceLayer, validate_request::ValidateRequestHeaderLayer,
};
use tracing::{Instrument, Span, field};
use uuid::Uuid;

use crate::{Site, refuse, site::SiteCheck};

const ID_HEADER: HeaderName = HeaderName::from_static("x-request-id");

tokio::task_local! {
    /// The id of the request that the current task serves.
    static REQUEST_ID: Option<Uuid>;
}

/// Wraps every route that `router` has so far, and lets in only the requests that `site` accepts. Call this last,
/// so that every refusal gets an id too.
pub fn trace_and_check(router: Router, site: Site) -> Router {
    let trace = TraceLayer::new_for_http()
        .make_span_with(request_span)
        .on_request(())
        .on_response(|response: &Response<_>, elapsed: Duration, _: &Span| {
            tracing::debug!(status = response.status().as_u16(), ?elapsed, "answered");
        })
        .on_eos(())
        .on_failure(());
    let catch_panic = CatchPanicLayer::custom(|panic| {
        refuse(StatusCode::INTERNAL_SERVER_ERROR, "unavailable", &report_panic(panic))
    });
    let check = ValidateRequestHeaderLayer::custom(SiteCheck(site.into()));
    // Each call of `layer` boxes all that is inside it, which every request then clones.
    router.layer((from_fn(assign_id), trace, catch_panic, check))
}

/// Logs the `detail` of a failure, and returns the `public` message with the id under which an
/// operator finds that detail.
///
/// Outside a request the detail is logged only for debugging, because background work retries often
/// and reports its own failures.
pub fn report_failure(public: &str, detail: impl Display) -> String {
    let Some(id) = current_id() else {
        tracing::debug!("{detail}");
        return public.into();
    };
    tracing::error!("{detail}");
    format!("{public} The server's log has the details under request {id}.")
}

/// Logs a caught panic, and returns the message for the caller.
pub fn report_panic(panic: Box<dyn Any + Send>) -> String {
    let formatted = panic.downcast_ref::<String>().map(String::as_str);
    let message = formatted.or(panic.downcast_ref::<&str>().copied()).unwrap_or("no message");
    report_failure(
        "The server failed on this request, which is a bug. Try again, and report it if it lasts.",
        format_args!("a handler panicked: {message}"),
    )
}

/// A request's id and span, for work that goes on in another task, such as a WebSocket's.
#[derive(Clone)]
pub struct RequestScope {
    id: Option<Uuid>,
    span: Span,
}

impl RequestScope {
    pub fn current() -> Self {
        Self { id: current_id(), span: Span::current() }
    }

    /// Makes `work` log, and report its failures, as a part of the request.
    pub fn attach<F: Future>(self, work: F) -> impl Future<Output = F::Output> {
        REQUEST_ID.scope(self.id, work.instrument(self.span))
    }
}

fn current_id() -> Option<Uuid> {
    REQUEST_ID.try_with(|id| *id).unwrap_or_default()
}

/// tower-http's own layer for this keeps an id that the client sent, which would let any client
/// write into the log.
async fn assign_id(request: Request, next: Next) -> Response {
    let id = Uuid::new_v4();
    let mut response = REQUEST_ID.scope(Some(id), next.run(request)).await;
    let value = HeaderValue::try_from(id.to_string()).expect("a UUID is ASCII");
    response.headers_mut().insert(ID_HEADER, value);
    response
}

/// The span has the level ERROR so that an error carries the id however little else is logged.
fn request_span(request: &Request) -> Span {
    let route = request.extensions().get::<MatchedPath>().map(MatchedPath::as_str);
    tracing::error_span!(
        "request",
        method = %request.method(),
        route = route.map(field::display),
        id = current_id().map(field::display),
    )
}

#[cfg(test)]
mod tests {
    use axum::{
        body::{Body, to_bytes},
        routing::get,
    };
    use serde_json::Value;
    use tower_service::Service;

    use super::*;

    /// Serves one request. Returns its status, its id, its body and what was logged at ERROR.
    async fn serve(routes: Router, uri: &str) -> (StatusCode, String, String, String) {
        let log = tempfile::NamedTempFile::new().unwrap();
        let subscriber = tracing_subscriber::fmt()
            .with_max_level(tracing::Level::ERROR)
            .with_writer(log.reopen().unwrap());
        let _subscribed = tracing::subscriber::set_default(subscriber.finish());

        let request = Request::get(uri)
            .header("host", "localhost")
            .header(ID_HEADER, "chosen")
            .body(Body::empty())
            .unwrap();
        let (head, body) =
            trace_and_check(routes, Site::Open).call(request).await.unwrap().into_parts();
        let body = String::from_utf8(to_bytes(body, usize::MAX).await.unwrap().into()).unwrap();
        let id = head.headers[ID_HEADER].to_str().unwrap().into();
        (head.status, id, body, std::fs::read_to_string(log.path()).unwrap())
    }

    #[tokio::test]
    async fn a_panic_is_logged_with_the_route_and_answered_with_the_id() {
        let broken = async || -> String { panic!("index {} is out of range", 7) };
        let routes = Router::new().route("/things/{id}", get(broken));
        let (status, id, body, log) = serve(routes, "/things/hidden?session_id=hidden").await;

        assert_eq!(status, StatusCode::INTERNAL_SERVER_ERROR);
        assert_eq!(serde_json::from_str::<Value>(&body).unwrap()["kind"], "unavailable");
        assert!(body.contains(&id) && !body.contains("index 7"), "{body}");
        assert!(log.contains(&format!("method=GET route=/things/{{id}} id={id}")), "{log}");
        assert!(log.contains("index 7 is out of range"), "{log}");
        assert!(!log.contains("hidden") && !log.contains("chosen"), "{log}");
    }

    #[tokio::test]
    async fn a_failure_in_a_spawned_task_keeps_the_id_of_its_request() {
        let handler = async || {
            let work = async { report_failure("Try again.", "no such table") };
            tokio::spawn(RequestScope::current().attach(work)).await.unwrap()
        };
        let (_, id, body, log) = serve(Router::new().route("/", get(handler)), "/").await;

        assert!(body.starts_with("Try again.") && body.contains(&id), "{body}");
        assert!(!body.contains("no such table"), "{body}");
        assert!(log.contains(&id) && log.contains("no such table"), "{log}");
    }
}
