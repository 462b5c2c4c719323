//! Answers a `tools/call` on `/mcp` without starting the library, which would cost several times as much as the call.
//! Only a request with nothing wrong or unusual about it comes this way, so every refusal is still the library's.

use std::{convert::Infallible, future::pending, time::Duration};

use axum::{
    body::Bytes,
    http::{HeaderMap, header},
    response::{IntoResponse, Response, Sse, sse::Event},
};
use bridge_protocol::{Method, rpc::Id, tools};
use futures_util::{FutureExt, StreamExt, future::BoxFuture, stream};
use rmcp::model::{ProtocolVersion, ServerResult};
use serde_json::{Value, json};
use tokio::time::timeout;

use super::{Handler, PROGRESS_PERIOD};
use crate::transport::rpc::{self, Message};

/// From this revision on there are no sessions, and each request says all that the server needs to know.
const STATELESS: &str = "2026-07-28";
const TASKS_EXTENSION: &str = "io.modelcontextprotocol/tasks";
/// A wait that takes longer is answered with a stream, because Claude Code gives up on a head that takes a minute.
const STREAM_AFTER: Duration = Duration::from_secs(1);

pub(in crate::transport) struct DirectCall {
    id: Id<'static>,
    method: Method,
    is_stateless: bool,
}

impl DirectCall {
    pub(in crate::transport) fn recognise(headers: &HeaderMap, message: &Message) -> Option<Self> {
        let has = |name, value: &str| headers.get_all(name).iter().eq([value]);
        let (params, meta) = (&message.params, &message.params["_meta"]);
        let name = params["name"].as_str().filter(|_| message.is("tools/call"))?;
        let method = Method::of_tool(name, std::iter::empty()).ok()?;
        let accepted = headers.get(header::ACCEPT)?.to_str().ok()?.split(',').map(str::trim);
        let is_well_formed = has("content-type", "application/json")
            && ["application/json", "text/event-stream"]
                .iter()
                .all(|it| accepted.clone().any(|a| a == *it))
            && (params.get("arguments").is_none_or(Value::is_object)
                || tools::has_blank_arguments(params));

        let has_revision = |revision| has("mcp-protocol-version", revision);
        let declared = &meta["io.modelcontextprotocol/protocolVersion"];
        let is_stateless = !declared.is_null();
        let fits_revision = if is_stateless {
            let abilities = &meta["io.modelcontextprotocol/clientCapabilities"];
            let wants_task =
                message.may_wait() && !abilities["extensions"][TASKS_EXTENSION].is_null();
            declared == STATELESS
                && has_revision(STATELESS)
                && has("mcp-method", "tools/call")
                && has("mcp-name", name)
                && abilities.is_object()
                && !wants_task
        } else {
            let known = ProtocolVersion::KNOWN_VERSIONS.iter().map(ProtocolVersion::as_str);
            !headers.contains_key("mcp-protocol-version")
                || known.filter(|it| *it < STATELESS).any(has_revision)
        };
        let id = message.id.clone().filter(|id| *id != Id::Null)?;
        (is_well_formed && fits_revision).then_some(Self { id, method, is_stateless })
    }

    /// `body` holds the request's reservation of the memory budget.
    pub(in crate::transport) async fn answer(
        self,
        handler: Handler,
        mut message: Message,
        body: Bytes,
    ) -> Response {
        let (may_wait, token) =
            (message.may_wait(), message.params["_meta"]["progressToken"].clone());
        let has_arguments = !tools::has_blank_arguments(&message.params);
        let call = self.method.parse(if has_arguments {
            message.params["arguments"].take()
        } else {
            Value::Null
        });
        let mut answer = async move {
            let _until_answered = body;
            let result = handler.run_tool(json!(self.id).to_string(), call, pending()).await;
            let mut result = ServerResult::CallToolResult(result);
            match self.is_stateless {
                true => result.fill_missing_result_type(),
                false => result.strip_result_type_for_legacy_peer(),
            }
            bridge_protocol::rpc::response(self.id, Ok(result))
        }
        .boxed();
        if !may_wait {
            return rpc::http_answer(Some(answer.await));
        }
        match timeout(STREAM_AFTER, &mut answer).await {
            Ok(text) => rpc::http_answer(Some(text)),
            Err(_) => keep_waiting(answer, token),
        }
    }
}

/// Sends progress, or a comment to a client that gave no `token` for that, until the answer comes.
fn keep_waiting(answer: BoxFuture<'static, String>, token: Value) -> Response {
    let progress = move |count: u32| match token.is_null() {
        true => Event::DEFAULT_KEEP_ALIVE,
        false => {
            let params = json!({"progressToken": token, "progress": count});
            Event::default().data(rpc::notification("notifications/progress", params))
        }
    };
    let outcomes = stream::unfold(Some(answer), async |answer| {
        let mut answer = answer?;
        let text = timeout(PROGRESS_PERIOD, &mut answer).await.ok();
        let unfinished = text.is_none().then_some(answer);
        Some((text, unfinished))
    });
    let events =
        stream::iter([None]).chain(outcomes).zip(stream::iter(1..)).map(move |(text, count)| {
            Ok::<_, Infallible>(
                text.map_or_else(|| progress(count), |text| Event::default().data(text)),
            )
        });
    Sse::new(events).into_response()
}
