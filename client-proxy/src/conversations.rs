//! The conversations that one proxy serves. Most clients start a proxy for each; Codex shares one
//! between all the threads of a directory, and each of those is an agent of its own.

use std::sync::Arc;

use bridge_providers::{Provider, codex, hooks::Moment};
use parking_lot::Mutex;
use serde_json::{Map, Value};

use crate::{conversation::Conversation, hooks::Report, wake::Summons, workplace::Workplace};

/// Codex seldom says that a thread is over. Past this many, the one unused for longest leaves.
const THREADS: usize = 32;

pub(crate) struct Conversations {
    workplace: Arc<Workplace>,
    /// The MCP client's name for itself.
    client: Mutex<Option<String>>,
    /// Each with its Codex thread, once that is known. The one used last comes last.
    open: Mutex<Vec<(Option<String>, Arc<Conversation>)>>,
}

impl Conversations {
    pub(crate) fn new(workplace: Workplace) -> Self {
        Self { workplace: workplace.into(), client: Mutex::default(), open: Mutex::default() }
    }

    pub(crate) fn meet(&self, client: String) {
        *self.client.lock() = Some(client);
    }

    /// The conversation that was used last. The first call joins the hub.
    pub(crate) fn current(&self) -> Arc<Conversation> {
        let mut open = self.open.lock();
        if open.is_empty() {
            open.push((None, self.join(None)));
        }
        open[open.len() - 1].1.clone()
    }

    /// The conversation that a tool call with this `_meta` belongs to.
    pub(crate) fn of_call(&self, meta: &Map<String, Value>) -> Arc<Conversation> {
        let Some(thread) =
            codex::thread_of(meta).filter(|_| self.provider() == Some(Provider::Codex))
        else {
            return self.current();
        };
        let conversation = self.of_thread(thread);
        conversation.waker.routes.set_codex_thread(thread, codex::is_headless(meta));
        conversation
    }

    /// Returns what the model is to be told, if anything.
    pub(crate) async fn hook(
        &self,
        Report { provider, session, moment, is_ours, .. }: Report,
    ) -> Option<Summons> {
        // The first hook can come before the client has said who it is.
        self.client.lock().get_or_insert_with(|| provider.client_name().into());
        if self.provider() != Some(provider) || session.is_empty() {
            return None;
        }
        let conversation = match (provider, moment) {
            (Provider::Codex, Some(Moment::ConversationEnded)) => {
                self.open.lock().retain(|(thread, _)| thread.as_ref() != Some(&session));
                return None;
            }
            (Provider::Codex, _) => self.of_thread(&session),
            _ => self.current(),
        };
        conversation.identify(provider, &session);
        match moment {
            Some(moment) => conversation.waker.hook(moment, is_ours),
            None => {
                let summons = conversation.waker.routes.enlist_hook();
                conversation.waker.stir();
                summons.await.ok()
            }
        }
    }

    /// The first thread takes over the agent that registered before any thread was known.
    fn of_thread(&self, thread: &str) -> Arc<Conversation> {
        let mut open = self.open.lock();
        let position =
            |wanted: Option<&str>| open.iter().position(|(it, _)| it.as_deref() == wanted);
        let known = position(Some(thread)).or_else(|| position(None));
        let (was, conversation) =
            known.map_or_else(|| (None, self.join(Some(thread))), |at| open.remove(at));
        if was.is_none() {
            conversation.identify(Provider::Codex, thread);
            conversation.waker.routes.set_codex_thread(thread, false);
        }
        open.push((Some(thread.into()), conversation.clone()));
        if open.len() > THREADS {
            open.remove(0);
        }
        conversation
    }

    fn join(&self, thread: Option<&str>) -> Arc<Conversation> {
        let client = self.client.lock().clone();
        Conversation::join(self.workplace.clone(), client.as_deref(), thread).into()
    }

    fn provider(&self) -> Option<Provider> {
        Provider::of_mcp_client(self.client.lock().as_deref()?)
    }
}
