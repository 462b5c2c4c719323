//! The conversations that one proxy serves. Most clients start a proxy for each conversation. Some
//! share one proxy between all the threads of a directory, and each thread is then an agent of its own.

use std::sync::Arc;

use bridge_providers::{Provider, hooks::Event, mcp_client::Thread};
use parking_lot::Mutex;
use serde_json::{Map, Value};

use crate::{context::Context, conversation::Conversation, wake::WakeMessage};

/// A client seldom says that a thread is over. Past this many, the one unused for longest leaves the hub.
const MAX_THREADS: usize = 32;

pub(crate) struct Conversations {
    context: Arc<Context>,
    /// The MCP client's name for itself.
    client: Mutex<Option<String>>,
    /// The conversation that was used last comes last.
    open: Mutex<Vec<Open>>,
}

struct Open {
    /// `None` until a thread is known, and always for a client without threads.
    thread: Option<String>,
    conversation: Arc<Conversation>,
}

impl Conversations {
    pub(crate) fn new(context: Context) -> Self {
        Self { context: context.into(), client: Mutex::default(), open: Mutex::default() }
    }

    pub(crate) fn set_client(&self, name: String) {
        *self.client.lock() = Some(name);
    }

    /// The conversation that was used last. The first call joins the hub.
    pub(crate) fn current(&self) -> Arc<Conversation> {
        let mut open = self.open.lock();
        if open.is_empty() {
            open.push(Open { thread: None, conversation: self.join(None) });
        }
        open[open.len() - 1].conversation.clone()
    }

    /// The conversation that a tool call with this `_meta` belongs to.
    pub(crate) fn of_call(&self, meta: &Map<String, Value>) -> Arc<Conversation> {
        if let Some(provider) = self.provider()
            && let Some(thread) = provider.mcp_client().and_then(|it| it.thread_of_call(meta))
        {
            let conversation = self.of_thread(provider, thread.id);
            conversation.waker.routes.set_thread(provider, thread);
            return conversation;
        }
        self.current()
    }

    /// Takes in a hook's event, and returns what the hook should tell the model. `is_ours` is as for
    /// [`Waker::on_hook`](crate::wake::Waker::on_hook).
    pub(crate) fn on_hook(
        &self,
        provider: Provider,
        session: &str,
        event: Event,
        is_ours: bool,
    ) -> Option<WakeMessage> {
        if !self.accepts_hook(provider, session) {
            return None;
        }
        if event == Event::ConversationEnded && has_threads(provider) {
            self.open.lock().retain(|open| open.thread.as_deref() != Some(session));
            return None;
        }
        self.of_session(provider, session).waker.on_hook(event, is_ours)
    }

    /// Holds a waiting hook until its conversation is to be woken. Returns `None` if that hook will
    /// never be needed.
    pub(crate) async fn wait_for_wake(
        &self,
        provider: Provider,
        session: &str,
    ) -> Option<WakeMessage> {
        self.of_hook(provider, session)?.waker.wait_for_wake().await
    }

    /// The conversation that a hook reports on, if that is one of this proxy's.
    pub(crate) fn of_hook(&self, provider: Provider, session: &str) -> Option<Arc<Conversation>> {
        self.accepts_hook(provider, session).then(|| self.of_session(provider, session))
    }

    /// Whether a hook comes from this proxy's own client, and names its conversation.
    fn accepts_hook(&self, provider: Provider, session: &str) -> bool {
        // The first hook can come before the client has said who it is.
        self.client.lock().get_or_insert_with(|| provider.client_name().into());
        self.provider() == Some(provider) && !session.is_empty()
    }

    fn of_session(&self, provider: Provider, session: &str) -> Arc<Conversation> {
        let conversation =
            if has_threads(provider) { self.of_thread(provider, session) } else { self.current() };
        conversation.identify(provider, session);
        conversation
    }

    /// The first thread takes over the agent that registered before any thread was known.
    fn of_thread(&self, provider: Provider, id: &str) -> Arc<Conversation> {
        let mut open = self.open.lock();
        let position = |wanted| open.iter().position(|it| it.thread.as_deref() == wanted);
        let Open { thread, conversation } = match position(Some(id)).or_else(|| position(None)) {
            Some(index) => open.remove(index),
            None => Open { thread: None, conversation: self.join(Some(id)) },
        };
        if thread.is_none() {
            conversation.identify(provider, id);
            conversation.waker.routes.set_thread(provider, Thread { id, is_one_shot: false });
        }
        open.push(Open { thread: Some(id.into()), conversation: conversation.clone() });
        if open.len() > MAX_THREADS {
            open.remove(0);
        }
        conversation
    }

    fn join(&self, thread: Option<&str>) -> Arc<Conversation> {
        let client = self.client.lock().clone();
        Conversation::join(self.context.clone(), client.as_deref(), thread).into()
    }

    fn provider(&self) -> Option<Provider> {
        Provider::of_mcp_client(self.client.lock().as_deref()?)
    }
}

fn has_threads(provider: Provider) -> bool {
    provider.mcp_client().is_some_and(|client| client.has_threads())
}
