//! Standard MCP, in every revision. Only this module and its children know `rmcp`. The library is
//! started for one request at a time, so an idle connection costs nothing here and the hub keeps
//! its own sessions.

mod direct;

use std::{
    panic::AssertUnwindSafe,
    pin::{Pin, pin},
    sync::Arc,
    time::Duration,
};

use axum::{body::Body, extract::Request, response::Response};
use bridge_access::{RequestScope, Secret, report_panic};
use bridge_core::{StoredWait, WaitEnd};
use bridge_protocol::{
    Call, Error, ErrorKind, Method,
    tools::{self, INSTRUCTIONS, ToolInfo},
};
use futures_util::FutureExt;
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

pub(super) use self::direct::DirectCall;
use super::rpc::{Message, RpcError};
use crate::{
    connection::{Connection, Frame, Kind},
    hub::Hub,
    operations::{self, stored_wait},
    to_json,
};

/// Claude Code gives up on a call that sends nothing for a minute.
const PROGRESS_PERIOD: Duration = Duration::from_secs(20);

/// How often a client is asked to poll an MCP task.
const POLL_PERIOD: Duration = Duration::from_secs(1);

/// Serves one request of one connection.
#[derive(Clone)]
pub(super) struct Handler {
    pub(super) hub: Hub,
    pub(super) connection: Arc<Connection>,
    identity: Identity,
    request: RequestScope,
}

/// How the connection was recognised.
#[derive(Clone)]
pub(super) enum Identity {
    /// The stream, the session id or the URL identifies the connection.
    Transport,
    /// This key identifies the connection. A registration hands the key to the model.
    Key(Secret),
}

impl Handler {
    pub(super) fn new(hub: Hub, connection: Arc<Connection>, identity: Identity) -> Self {
        Self { hub, connection, identity, request: RequestScope::current() }
    }

    /// Takes note of what a message says about its connection, and counts it as a heartbeat.
    pub(super) async fn observe(&self, message: &Message) {
        let connection = &self.connection;
        {
            let mut state = connection.state();
            state.is_initialized |= message.is("initialize");
            state.client_name = message.client_name().or(state.client_name.take());
            if message.is("notifications/cancelled")
                && let Some(request) = state.requests.get(&message.params["requestId"].to_string())
            {
                request.cancel();
            }
        }
        // An operation repeats this step, and then tells the client why it failed.
        if let Err(error) = self.hub.record_heartbeat(connection).await {
            tracing::debug!("cannot bring the agent online: {error}");
        }
    }

    /// Sends the answer to a request on the connection's stream, and returns the answer too.
    pub(super) async fn answer_on_stream(self, request: &[u8]) -> Result<Option<String>, RpcError> {
        let connection = self.connection.clone();
        let answer = self.answer(request).await?;
        if let Some(text) = &answer {
            connection.send(Frame::Rpc(text.clone()));
        }
        Ok(answer)
    }

    /// Returns the answer to a request. Its progress goes to the connection's stream, if it has one.
    pub(super) async fn answer(self, request: &[u8]) -> Result<Option<String>, RpcError> {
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

    /// Answers a POST to `/mcp`. Unless `is_quick`, the answer is a stream, because Claude Code
    /// gives up on a response whose head takes a minute.
    pub(super) async fn answer_http(self, request: Request, is_quick: bool) -> Response {
        // Our own guard has checked the host, and knows the names that this hub goes by.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .with_json_response(is_quick)
            .disable_allowed_hosts();
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(self.clone()), sessions, config);
        Box::pin(service.handle(request)).await.map(Body::new)
    }

    /// The key that the reply to `method` must hand to the model, if any.
    fn new_key(&self, method: Method) -> Option<&str> {
        match &self.identity {
            Identity::Key(key) => (method == Method::Register).then(|| key.reveal()),
            Identity::Transport => None,
        }
    }

    fn advise_on_key(&self, mut error: Error) -> Error {
        if error.kind == ErrorKind::NotRegistered && matches!(self.identity, Identity::Key(_)) {
            error.message =
                "Pass the agent_key that agent_register gave you. If you have none, or \
                             it no longer works, call agent_register first."
                    .into();
        }
        error
    }

    /// `rmcp` calls a handler in a task of its own, beyond the reach of the router's layers. This
    /// gives work in that task its request's span and id again, and catches a panic in it.
    fn in_request<T>(
        &self,
        work: impl Future<Output = Result<T, Error>>,
    ) -> impl Future<Output = Result<T, Error>> {
        let caught = AssertUnwindSafe(work).catch_unwind().map(|outcome| {
            outcome.unwrap_or_else(|panic| Err(Error::unavailable(report_panic(panic))))
        });
        self.request.clone().attach(caught)
    }

    /// Runs a tool. `id` and `beside` are as for [`Self::unless_cancelled`].
    async fn run_tool(
        &self,
        id: String,
        call: Result<Call, Error>,
        beside: impl Future<Output = ()>,
    ) -> CallToolResult {
        let work = pin!(async {
            let call = call?;
            let key = self.new_key(call.request.method());
            operations::call_tool(&self.hub, &self.connection, call, key).await
        });
        match self.unless_cancelled(id, work, beside).await {
            Ok(text) => tool_result(text, false),
            Err(error) => tool_result(tools::failure(&error), true),
        }
    }

    /// Runs the request with this id, in JSON, until it is done, the client cancels it or `beside` ends. A cancelled
    /// fetch marks nothing as read. `work` is borrowed, since each future that took it would hold a copy of it.
    async fn unless_cancelled<T>(
        &self,
        id: String,
        work: Pin<&mut impl Future<Output = Result<T, Error>>>,
        beside: impl Future<Output = ()>,
    ) -> Result<T, Error> {
        let request = self.connection.begin_request(id);
        tokio::select! {
            biased;
            outcome = self.in_request(work) => outcome.map_err(|error| self.advise_on_key(error)),
            _ = request.cancelled.run_until_cancelled(beside) => {
                Err(Error::unavailable("The call was cancelled."))
            }
        }
    }
}

/// Sends progress for a slow call, so that the client keeps waiting. Returns when the library gives the call up.
async fn report_progress(context: &RequestContext<RoleServer>, is_slow: bool) {
    if let Some(token) = context.meta.get_progress_token().filter(|_| is_slow) {
        let report = async {
            for count in 1_u32.. {
                let progress = ProgressNotificationParam::new(token.clone(), count.into());
                // This fails only when the client has gone.
                let _ = context.peer.notify_progress(progress).await;
                tokio::time::sleep(PROGRESS_PERIOD).await;
            }
        };
        context.ct.run_until_cancelled(report).await;
    }
    context.ct.cancelled().await;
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
                self.in_request(stored_wait::open(&self.hub, &self.connection, &call.request)).await
        {
            return Ok(CallToolResponse::Task(CreateTaskResult::new(mcp_task(id.reveal(), &wait))));
        }
        let is_slow = call.as_ref().is_ok_and(|call| !call.request.wait().is_zero());
        let (id, progress) = (json!(context.id).to_string(), report_progress(&context, is_slow));
        Ok(self.run_tool(id, call, progress).await.into())
    }

    async fn get_task(
        &self,
        GetTaskParams { task_id, .. }: GetTaskParams,
        _: RequestContext<RoleServer>,
    ) -> Result<GetTaskResult, ErrorData> {
        let poll = stored_wait::poll(&self.hub, &self.connection.peer, &task_id);
        let wait = self.in_request(poll).await.map_err(protocol_error)?;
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
        let cancel = stored_wait::cancel(&self.hub, &self.connection.peer, &task_id);
        self.in_request(cancel).await.map_err(protocol_error)
    }

    /// Runs an operation that is called as a method on `/mcp`.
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
        let work = pin!(operations::call(&self.hub, &self.connection, call));
        let id = json!(context.id).to_string();
        let reply = self
            .unless_cancelled(id, work, context.ct.cancelled())
            .await
            .map_err(protocol_error)?;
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

fn mcp_task(id: &str, wait: &StoredWait) -> Task {
    Task::new(id, TaskStatus::Working, wait.opened_at.to_rfc3339(), crate::now().to_rfc3339())
        .with_ttl_ms(StoredWait::LIFETIME.as_millis() as u64)
        .with_poll_interval_ms(POLL_PERIOD.as_millis() as u64)
}

fn protocol_error(Error { kind, message }: Error) -> ErrorData {
    ErrorData::new(ErrorCode(kind.code()), message, Some(json!({"kind": kind})))
}
