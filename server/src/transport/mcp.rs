//! Standard MCP, in every revision. This is the only module that knows `rmcp`. It is started for
//! one request at a time, so an idle connection costs nothing here, and sessions stay ours.

use std::{sync::Arc, time::Duration};

use axum::{body::Body, extract::Request, response::Response};
use bridge_access::Secret;
use bridge_core::{StandingWait, WaitEnd};
use bridge_protocol::{
    Error, ErrorKind, Method,
    tools::{self, INSTRUCTIONS, ToolInfo},
};
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, CancelTaskParams,
        ClientJsonRpcMessage, ContentBlock, CreateTaskResult, CustomRequest, CustomResult,
        DetailedTask, ErrorCode, GetTaskParams, GetTaskResult, Implementation, ListToolsResult,
        PaginatedRequestParams, ProgressNotificationParam, ServerCapabilities, ServerConfig,
        ServerJsonRpcMessage, Task, TaskPayload, TaskStatus,
    },
    service::{RequestContext, serve_directly},
    transport::{
        OneshotTransport, StreamableHttpServerConfig, StreamableHttpService,
        streamable_http_server::session::never::NeverSessionManager,
    },
};
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use super::rpc::{Message, Refusal};
use crate::{
    connection::{Connection, Frame, Kind},
    hub::Hub,
    operations::{self, standing},
    to_json,
};

/// Claude Code gives up on a call that sends nothing for a minute.
const PROGRESS_PERIOD: Duration = Duration::from_secs(20);

/// How often a client is asked to look at an MCP task.
const POLL_PERIOD: Duration = Duration::from_secs(1);

/// Serves one request of one connection.
#[derive(Clone)]
pub(super) struct Handler {
    pub(super) hub: Hub,
    pub(super) connection: Arc<Connection>,
    pub(super) identity: Identity,
}

/// How the connection was recognised.
#[derive(Clone)]
pub(super) enum Identity {
    /// By its stream, its session id or its URL.
    Transport,
    /// By this key, which a registration hands to the model.
    Key(Secret),
}

impl Handler {
    /// Takes note of what a message says about its connection, and counts it as a heartbeat.
    pub(super) async fn observe(&self, message: &Message) {
        let connection = &self.connection;
        {
            let mut live = connection.live();
            live.initialized |= message.is("initialize");
            live.client_name = message.client_name().or(live.client_name.take());
            if message.is("notifications/cancelled")
                && let Some(request) = live.requests.get(&message.params["requestId"].to_string())
            {
                request.cancel();
            }
        }
        // If this fails, the operations that need it fail too, and say why.
        self.hub.attend(connection).await.ok();
    }

    /// Answers a request that came beside a stream, on that stream. Returns the answer too.
    pub(super) async fn answer_on_stream(self, request: &[u8]) -> Result<Option<String>, Refusal> {
        let connection = self.connection.clone();
        let answer = self.answer(request).await?;
        if let Some(text) = &answer {
            connection.send(Frame::Rpc(text.clone()));
        }
        Ok(answer)
    }

    /// Returns the answer to a request. Its progress goes to the connection's stream, if it has one.
    pub(super) async fn answer(self, request: &[u8]) -> Result<Option<String>, Refusal> {
        let request: ClientJsonRpcMessage = serde_json::from_slice(request)
            .map_err(|_| Error::invalid_params("This is not a valid MCP request."))?;
        let connection = self.connection.clone();
        let (transport, mut outgoing) = OneshotTransport::<RoleServer>::new(request);
        let _service = serve_directly(self, transport, None);
        while let Some(message) = outgoing.recv().await {
            let text = to_json(&message);
            if matches!(message, ServerJsonRpcMessage::Response(_) | ServerJsonRpcMessage::Error(_))
            {
                return Ok(Some(text));
            }
            if connection.kind != Kind::Requests {
                connection.send(Frame::Rpc(text));
            }
        }
        Ok(None)
    }

    /// Answers a POST to `/mcp`. Unless it is quick, the answer is a stream: Claude Code gives up on
    /// a response whose head takes a minute.
    pub(super) async fn answer_http(self, request: Request, is_quick: bool) -> Response {
        // Our own guard has checked the host, and knows the names that this hub goes by.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(is_quick)
            .disable_allowed_hosts();
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(self.clone()), sessions, config);
        service.handle(request).await.map(Body::new)
    }

    /// The key to hand over with the reply to `method`.
    fn new_key(&self, method: Method) -> Option<&str> {
        match &self.identity {
            Identity::Key(key) if method == Method::Register => Some(key.reveal()),
            _ => None,
        }
    }

    fn explain(&self, mut error: Error) -> Error {
        if error.kind == ErrorKind::NotRegistered && matches!(self.identity, Identity::Key(_)) {
            error.message =
                "Pass the agent_key that agent_register gave you. If you have none, or \
                             it no longer works, call agent_register first."
                    .into();
        }
        error
    }

    /// Runs a request until it is done or its client no longer wants it. A fetch that is given up
    /// marks nothing as read.
    async fn unless_cancelled<T>(
        &self,
        context: &RequestContext<RoleServer>,
        is_slow: bool,
        work: impl Future<Output = Result<T, Error>>,
    ) -> Result<T, Error> {
        let id = json!(context.id).to_string();
        let cancelled = context.ct.child_token();
        self.connection.live().requests.insert(id.clone(), cancelled.clone());
        let outcome = tokio::select! {
            outcome = work => outcome.map_err(|error| self.explain(error)),
            () = report_progress(context, is_slow, &cancelled) => {
                Err(Error::unavailable("The call was cancelled."))
            }
        };
        self.connection.live().requests.remove(&id);
        outcome
    }
}

/// Shows the client that a slow call is alive, until it is cancelled.
async fn report_progress(
    context: &RequestContext<RoleServer>,
    is_slow: bool,
    cancelled: &CancellationToken,
) {
    if let Some(token) = context.meta.get_progress_token().filter(|_| is_slow) {
        let report = async {
            for count in 1_u32.. {
                let progress = ProgressNotificationParam::new(token.clone(), count.into());
                context.peer.notify_progress(progress).await.ok();
                tokio::time::sleep(PROGRESS_PERIOD).await;
            }
        };
        cancelled.run_until_cancelled(report).await;
    }
    cancelled.cancelled().await;
}

impl ServerHandler for Handler {
    fn get_info(&self) -> ServerConfig {
        let mut capabilities = ServerCapabilities::builder().enable_tools().enable_tasks().build();
        capabilities.extensions.take_if(|_| self.connection.kind != Kind::Requests);
        ServerConfig::new(capabilities)
            .with_server_info(Implementation::new("agent-bridge", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        let tools = ToolInfo::all().map(|tool| match self.connection.kind {
            Kind::Requests => tool.with_string("agent_key", "From agent_register, if it gave one."),
            Kind::Sse | Kind::WebSocket => tool,
        });
        serde_json::from_value(tools.map(|tool| tool.definition()).collect())
            .map(ListToolsResult::with_all_items)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    async fn call_tool(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let method = Method::of_tool(&name, ToolInfo::all()).map_err(protocol_error)?;
        let call = method.parse(arguments.map(Value::Object).unwrap_or_default());
        if let Ok(call) = &call
            && self.connection.kind == Kind::Requests
            && context.client_capabilities().is_some_and(|client| client.supports_tasks())
            && let Ok(Some((id, wait))) =
                standing::open(&self.hub, &self.connection, &call.request).await
        {
            return Ok(CallToolResponse::Task(CreateTaskResult::new(mcp_task(id.reveal(), &wait))));
        }
        let outcome = async {
            let call = call?;
            let is_slow = !call.request.wait().is_zero();
            let work =
                operations::call_tool(&self.hub, &self.connection, call, self.new_key(method));
            self.unless_cancelled(&context, is_slow, work).await
        };
        Ok(match outcome.await {
            Ok(text) => tool_result(text, false).into(),
            Err(error) => tool_result(tools::failure(&error), true).into(),
        })
    }

    async fn get_task(
        &self,
        GetTaskParams { task_id, .. }: GetTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetTaskResult, ErrorData> {
        let wait = standing::poll(&self.hub, &self.connection.peer, &task_id)
            .await
            .map_err(protocol_error)?;
        let task = mcp_task(&task_id, &wait);
        let payload = match wait.end {
            None => TaskPayload::Working,
            Some(WaitEnd::Cancelled) => TaskPayload::Cancelled,
            Some(WaitEnd::Result { text, is_error }) => TaskPayload::Completed {
                result: rmcp::model::object(json!(tool_result(text, is_error))),
            },
        };
        Ok(GetTaskResult::new(DetailedTask::new(task, payload)))
    }

    /// Ends the wait, and not the task that it waits for.
    async fn cancel_task(
        &self,
        CancelTaskParams { task_id, .. }: CancelTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<(), ErrorData> {
        standing::cancel(&self.hub, &self.connection.peer, &task_id).await.map_err(protocol_error)
    }

    /// An operation called as a method on `/mcp`.
    async fn on_custom_request(
        &self,
        CustomRequest { method, params, .. }: CustomRequest,
        context: RequestContext<RoleServer>,
    ) -> Result<CustomResult, ErrorData> {
        let Some(method) = Method::find(&method) else {
            let names: Vec<_> = Method::ALL.iter().map(|method| method.name()).collect();
            let message = format!("No such method. Besides MCP's there are {}.", names.join(", "));
            return Err(ErrorData::new(ErrorCode::METHOD_NOT_FOUND, message, None));
        };
        let call = method.parse(params.unwrap_or_default()).map_err(protocol_error)?;
        let work = operations::call(&self.hub, &self.connection, call);
        let reply = self.unless_cancelled(&context, false, work).await.map_err(protocol_error)?;
        let mut result = json!(reply);
        if let Some(key) = self.new_key(method) {
            result["agent_key"] = key.into();
        }
        Ok(CustomResult(result))
    }
}

fn tool_result(text: String, is_error: bool) -> CallToolResult {
    let content = vec![ContentBlock::text(text)];
    if is_error { CallToolResult::error(content) } else { CallToolResult::success(content) }
}

fn mcp_task(id: &str, wait: &StandingWait) -> Task {
    Task::new(id, TaskStatus::Working, wait.opened_at.to_rfc3339(), crate::now().to_rfc3339())
        .with_ttl_ms(StandingWait::LIFETIME.as_millis() as u64)
        .with_poll_interval_ms(POLL_PERIOD.as_millis() as u64)
}

fn protocol_error(Error { kind, message }: Error) -> ErrorData {
    ErrorData::new(ErrorCode(kind.code()), message, Some(json!({"kind": kind})))
}
