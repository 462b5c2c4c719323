//! MCP on stdin and stdout, in every revision. Only this module and its children know `rmcp`.

mod batches;

use std::{collections::HashMap, io, pin::Pin, sync::Arc, time::Duration};

use bridge_protocol::{
    Error, InboxId,
    tools::{INSTRUCTIONS, failure, has_blank_arguments},
};
use parking_lot::Mutex;
use rmcp::{
    ErrorData, RoleServer, ServerHandler,
    model::{
        CallToolRequestParams, CallToolResponse, CallToolResult, ClientJsonRpcMessage,
        ClientNotification, ClientRequest, ContentBlock, GetMeta, Implementation,
        InitializeRequestParams, InitializeResult, ListToolsResult, PaginatedRequestParams,
        RequestId, ServerCapabilities, ServerConfig, ServerJsonRpcMessage,
    },
    service::{RequestContext, serve_directly},
    transport::{Transport, async_rw::AsyncRwTransport},
};

use self::batches::{Batches, Outgoing};
use crate::{
    Config,
    context::Context,
    conversation::Conversation,
    conversations::Conversations,
    hooks,
    tools::{self, Tool},
};

/// A client that has not said who it is by now is registered without its name.
const INITIALIZE_TIMEOUT: Duration = Duration::from_secs(2);

/// Serves until the client closes stdin.
pub async fn serve_stdio(config: Config) -> anyhow::Result<()> {
    let (data_dir, dir) = (config.data_dir.clone(), config.dir.clone());
    let conversations = Arc::new(Conversations::new(Context::load(config).await?));
    let proxy =
        Arc::new(Proxy { conversations: conversations.clone(), unwritten: Mutex::default() });
    let batches = Arc::new(Batches::default());
    let stdio = AsyncRwTransport::new_server(batches.clone().split_stdin(), tokio::io::stdout());
    let transport = AckingTransport { inner: stdio, proxy: proxy.clone(), batches };
    let service = serve_directly(proxy, transport, None);

    // A conversation joins the hub when it is first needed. `server/discover` is no such need,
    // because some clients send it to a process that they then throw away.
    let join_anyway = async {
        tokio::time::sleep(INITIALIZE_TIMEOUT).await;
        conversations.current();
    };
    let answer_hooks = async {
        if let Some(data_dir) = data_dir
            && let Err(error) = hooks::serve(&data_dir, &dir, conversations.clone()).await
        {
            tracing::warn!("hooks cannot reach this proxy: {error}");
        }
    };
    tokio::select! {
        quit = service.waiting() => Ok(quit.map(drop)?),
        (.., never) = async { tokio::join!(join_anyway, answer_hooks, std::future::pending()) } => never,
    }
}

struct Proxy {
    conversations: Arc<Conversations>,
    /// The news in results that are not written yet.
    unwritten: Mutex<HashMap<RequestId, News>>,
}

type News = (Arc<Conversation>, Vec<InboxId>);

impl Proxy {
    /// Writes the results of these requests, and then marks their news as read.
    fn deliver<W: Future<Output = io::Result<()>>>(
        &self,
        requests: &[RequestId],
        write: W,
    ) -> impl Future<Output = io::Result<()>> + use<W> {
        let mut news: Vec<News> = Vec::new();
        for (conversation, ids) in requests.iter().filter_map(|id| self.unwritten.lock().remove(id))
        {
            match news.iter_mut().find(|(other, _)| Arc::ptr_eq(other, &conversation)) {
                Some((_, all)) => all.extend(ids),
                None => news.push((conversation, ids)),
            }
        }
        // Two batches that locked conversations in different orders would wait for each other.
        news.sort_by_key(|(conversation, _)| Arc::as_ptr(conversation).addr());
        async move {
            let mut holds = Vec::new();
            for (conversation, _) in &news {
                holds.push(conversation.hold_calls().await);
            }
            write.await?;
            for ((conversation, ids), held) in news.iter().zip(holds) {
                conversation.acknowledge(ids.clone(), held).await;
            }
            Ok(())
        }
    }
}

impl ServerHandler for Proxy {
    fn get_info(&self) -> ServerConfig {
        ServerConfig::new(ServerCapabilities::builder().enable_tools().build())
            .with_server_info(Implementation::new("agent-bridge", env!("CARGO_PKG_VERSION")))
            .with_instructions(INSTRUCTIONS)
    }

    async fn initialize(
        &self,
        mut request: InitializeRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<InitializeResult, ErrorData> {
        let result = self.negotiate_initialize(&request)?;
        request.protocol_version = result.protocol_version.clone();
        context.peer.set_peer_info(request);
        self.conversations.current();
        Ok(result)
    }

    /// This needs no hub, so a client that starts first still gets its tools.
    async fn list_tools(
        &self,
        _: Option<PaginatedRequestParams>,
        _: RequestContext<RoleServer>,
    ) -> Result<ListToolsResult, ErrorData> {
        self.conversations.current();
        serde_json::from_value(tools::all().map(|tool| tool.definition()).collect())
            .map(ListToolsResult::with_all_items)
            .map_err(|error| ErrorData::internal_error(error.to_string(), None))
    }

    async fn call_tool(
        &self,
        CallToolRequestParams { name, arguments, .. }: CallToolRequestParams,
        context: RequestContext<RoleServer>,
    ) -> Result<CallToolResponse, ErrorData> {
        let tool =
            Tool::find(&name).map_err(|error| ErrorData::invalid_params(error.message, None))?;
        let conversation = self.conversations.of_call(&context.meta);
        let call = conversation.call(tool, arguments.unwrap_or_default());
        let outcome = context.ct.run_until_cancelled(call).await;
        let result = match outcome.unwrap_or(Err(Error::unavailable("The call was cancelled."))) {
            Ok(result) => {
                if !result.read.is_empty() {
                    self.unwritten.lock().insert(context.id, (conversation.clone(), result.read));
                }
                CallToolResult::success(vec![ContentBlock::text(result.text)])
            }
            Err(error) => CallToolResult::error(vec![ContentBlock::text(failure(&error))]),
        };
        Ok(result.into())
    }
}

/// Marks news as read only after the result that holds it has been written. A proxy that dies in
/// between leaves the news unread.
struct AckingTransport<T> {
    inner: T,
    proxy: Arc<Proxy>,
    batches: Arc<Batches>,
}

impl<T: Transport<RoleServer, Error = io::Error>> Transport<RoleServer> for AckingTransport<T> {
    type Error = T::Error;

    fn send(
        &mut self,
        message: ServerJsonRpcMessage,
    ) -> impl Future<Output = Result<(), Self::Error>> + Send + 'static {
        let id = match &message {
            ServerJsonRpcMessage::Response(response) => Some(response.id.clone()),
            ServerJsonRpcMessage::Error(error) => error.id.clone(),
            ServerJsonRpcMessage::Request(_) | ServerJsonRpcMessage::Notification(_) => None,
        };
        let outgoing = id.as_ref().map_or(Outgoing::Alone, |id| self.batches.gather(id, &message));
        let delivery: Pin<Box<dyn Future<Output = io::Result<()>> + Send>> = match outgoing {
            Outgoing::Alone => {
                Box::pin(self.proxy.deliver(id.as_slice(), self.inner.send(message)))
            }
            Outgoing::Held => Box::pin(std::future::ready(Ok(()))),
            Outgoing::Completes(batch) => {
                Box::pin(self.proxy.deliver(&batch.answered.clone(), batch.write()))
            }
        };
        delivery
    }

    async fn receive(&mut self) -> Option<ClientJsonRpcMessage> {
        let message = self.inner.receive().await?;
        let message = with_empty_arguments(&message).unwrap_or(message);
        if let ClientJsonRpcMessage::Request(request) = &message {
            let client = if let ClientRequest::InitializeRequest(hello) = &request.request {
                Some(hello.params.client_info.clone())
            } else {
                request.request.get_meta().client_info()
            };
            if let Some(client) = client {
                self.proxy.conversations.set_client(client.name);
            }
        }
        if let ClientJsonRpcMessage::Notification(notice) = &message
            && let ClientNotification::CancelledNotification(cancelled) = &notice.notification
            && let Some(id) = &cancelled.params.request_id
            && let Outgoing::Completes(batch) = self.batches.cancel(id)
        {
            tokio::spawn(self.proxy.deliver(&batch.answered.clone(), batch.write()));
        }
        Some(message)
    }

    async fn close(&mut self) -> Result<(), Self::Error> {
        self.inner.close().await
    }
}

/// Rewrites a tool call whose arguments are blank, which `rmcp` would take for an unknown method
/// and refuse.
fn with_empty_arguments(message: &ClientJsonRpcMessage) -> Option<ClientJsonRpcMessage> {
    let ClientJsonRpcMessage::Request(request) = message else { return None };
    let ClientRequest::CustomRequest(call) = &request.request else { return None };
    call.params.as_ref().filter(|it| call.method == "tools/call" && has_blank_arguments(it))?;
    let mut message = serde_json::to_value(message).ok()?;
    message["params"]["arguments"] = serde_json::json!({});
    serde_json::from_value(message).ok()
}
