//! Acts on what people say and press in the chats.

mod command;
mod handler;
mod inbox;
mod tasks;

use std::{convert::Infallible, sync::Arc};

use bridge_client::Rest;
use tokio::sync::Semaphore;

use self::{
    handler::Handler,
    inbox::{Inbox, Reply},
    tasks::ChatTasks,
};
use crate::{
    Channel, Gateway, Service,
    service::front_end::{Action, Envelope, Inbound},
};

/// While this many refusals are under way, further strangers get none.
const MAX_REFUSALS: usize = 4;

/// Serves the gateway's chats. It returns only if a service refuses its credentials.
pub async fn serve(gateway: &Arc<Gateway>, hub: Rest) -> anyhow::Result<()> {
    let serve = async |service| Listener::load(gateway, service, hub.clone())?.run().await;
    futures_util::future::try_join_all(gateway.chats.iter().map(serve)).await?;
    std::future::pending().await
}

/// Takes one service's messages, and handles them one at a time.
struct Listener<'a> {
    gateway: &'a Gateway,
    service: &'a Service,
    tasks: Arc<ChatTasks>,
    inbox: Arc<Inbox>,
    refusals: Arc<Semaphore>,
}

impl<'a> Listener<'a> {
    fn load(gateway: &'a Gateway, service: &'a Service, hub: Rest) -> anyhow::Result<Self> {
        let tasks = ChatTasks::resume(gateway, hub, service.name)?;
        let inbox = Inbox::load(gateway.site.dir.join(format!("{}-obeyed.json", service.name)))?;
        let refusals = Arc::new(Semaphore::new(MAX_REFUSALS));
        Ok(Self { gateway, service, tasks, inbox: inbox.into(), refusals })
    }

    async fn run(&self) -> anyhow::Result<()> {
        self.inbox.owed().into_iter().for_each(|reply| self.reply(reply));
        let receive = |inbound: Inbound| {
            if self.is_allowed(&inbound) {
                self.inbox.add(inbound);
            } else {
                self.refuse(inbound.chat, &inbound.user);
            }
        };
        tokio::select! {
            refusal = self.service.front_end.listen(&receive) => Err(refusal),
            never = self.handle_messages() => match never {},
            never = self.tasks.look_for_held_tasks(self.gateway) => match never {},
        }
    }

    async fn handle_messages(&self) -> Infallible {
        let Self { gateway, tasks, inbox, .. } = self;
        loop {
            let inbound = inbox.begin().await;
            let channel = Channel::of_chat(self.service.name, &inbound.chat);
            // A user may have been taken off the list while the message waited for a restart.
            let outbox = gateway.site.router.outbox(&channel).filter(|_| self.is_allowed(&inbound));
            let Inbound { id, chat, action, .. } = inbound;
            let Some(outbox) = outbox else {
                inbox.finish(&id);
                continue;
            };
            let text = Handler { gateway, tasks, channel, outbox }.handle(&id, action).await;
            if !text.is_empty() {
                inbox.record_reply(&id, &text);
            }
            self.reply(Reply { event: id, chat, text });
        }
    }

    fn is_allowed(&self, inbound: &Inbound) -> bool {
        matches!(inbound.action, Action::Moved(_)) || self.service.users.contains(&inbound.user)
    }

    fn reply(&self, Reply { event, chat, text }: Reply) {
        let channel = Channel::of_chat(self.service.name, &chat);
        let Some(outbox) = self.gateway.site.router.outbox(&channel) else { return };
        outbox.say(&text);
        let inbox = self.inbox.clone();
        self.gateway.spawn(async move {
            outbox.delivered().await;
            inbox.finish(&event);
        });
    }

    /// A refusal is tried once and bypasses the outbox, so that strangers can make nothing pile up.
    fn refuse(&self, chat: String, user: &str) {
        let Ok(permit) = self.refusals.clone().try_acquire_owned() else { return };
        let setting = format!("{}_USERS", self.service.name.to_uppercase());
        tracing::info!("refused the user {user:?}, who is not in {setting}");
        let text = format!(
            "I obey only listed users. To be one, add {user} to {setting} and restart the gateway."
        );
        let front_end = self.service.front_end.clone();
        self.gateway.spawn(async move {
            if let Err(failure) = front_end.send_text(&Envelope::new(&chat), &text).await {
                tracing::debug!("cannot tell a stranger of the refusal: {failure}");
            }
            drop(permit);
        });
    }
}
