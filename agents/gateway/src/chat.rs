//! The chat services. A front end knows one service's wire, and the rest is the same for all.

mod command;
mod desk;
mod errands;
mod feishu;
mod front_end;
mod inbox;
mod outage;
mod outbox;
mod telegram;
mod turn;

use std::{convert::Infallible, sync::Arc};

use bridge_client::Rest;
use tokio::sync::Semaphore;
use url::Url;

use self::{
    desk::Desk,
    errands::Errands,
    feishu::Feishu,
    front_end::{Deed, Envelope, Inbound},
    inbox::{Inbox, Reply},
    telegram::Telegram,
};
pub(crate) use self::{front_end::FrontEnd, outbox::Outbox};
use crate::{Channel, Gateway};

/// While this many refusals are under way, further strangers get none.
const REFUSALS: usize = 4;

pub struct Service {
    pub(crate) name: &'static str,
    pub(crate) front_end: Arc<dyn FrontEnd>,
    /// The only ones who are obeyed.
    users: Vec<String>,
}

/// Obeys the gateway's chats. It returns only if a service refuses its credentials.
pub async fn serve(gateway: &Arc<Gateway>, hub: Rest) -> anyhow::Result<()> {
    let services = gateway.chats.iter().map(|service| service.serve(gateway, hub.clone()));
    futures_util::future::try_join_all(services).await?;
    std::future::pending().await
}

impl Service {
    pub fn telegram(api_url: Url, token: String, users: Vec<String>) -> anyhow::Result<Self> {
        Ok(Self { name: "telegram", front_end: Arc::new(Telegram::new(api_url, token)?), users })
    }

    pub fn feishu(
        base_url: Url,
        app_id: String,
        secret: String,
        users: Vec<String>,
    ) -> anyhow::Result<Self> {
        Ok(Self {
            name: "feishu",
            front_end: Arc::new(Feishu::new(base_url, app_id, secret)?),
            users,
        })
    }

    async fn serve(&self, gateway: &Arc<Gateway>, hub: Rest) -> anyhow::Result<()> {
        let errands = Errands::resume(gateway, hub, self.name)?;
        let inbox = Inbox::load(gateway.site.dir.join(format!("{}-obeyed.json", self.name)))?;
        let (inbox, refusals) = (Arc::new(inbox), Arc::new(Semaphore::new(REFUSALS)));
        inbox.owed().into_iter().for_each(|reply| self.reply(gateway, &inbox, reply));
        let receive = |inbound: Inbound| match self.heeds(&inbound) {
            true => inbox.add(inbound),
            false => self.refuse(gateway, &refusals, inbound.chat, &inbound.user),
        };
        tokio::select! {
            refusal = self.front_end.listen(&receive) => Err(refusal),
            never = self.obey(gateway, &errands, &inbox) => match never {},
        }
    }

    async fn obey(
        &self,
        gateway: &Gateway,
        errands: &Arc<Errands>,
        inbox: &Arc<Inbox>,
    ) -> Infallible {
        loop {
            let inbound = inbox.begin().await;
            let channel = Channel::of_chat(self.name, &inbound.chat);
            // A user may have been taken off the list while the message waited for a restart.
            let outbox = gateway.site.router.outbox(&channel).filter(|_| self.heeds(&inbound));
            let Inbound { id, chat, deed, .. } = inbound;
            let Some(outbox) = outbox else {
                inbox.finish(&id);
                continue;
            };
            let text = Desk { gateway, errands, channel, outbox }.obey(&id, deed).await;
            if !text.is_empty() {
                inbox.record_reply(&id, &text);
            }
            self.reply(gateway, inbox, Reply { event: id, chat, text });
        }
    }

    fn heeds(&self, inbound: &Inbound) -> bool {
        matches!(inbound.deed, Deed::Moved(_)) || self.users.contains(&inbound.user)
    }

    fn reply(&self, gateway: &Gateway, inbox: &Arc<Inbox>, Reply { event, chat, text }: Reply) {
        let channel = Channel::of_chat(self.name, &chat);
        let (inbox, Some(outbox)) = (inbox.clone(), gateway.site.router.outbox(&channel)) else {
            return;
        };
        outbox.say(&text);
        gateway.spawn(async move {
            outbox.delivered().await;
            inbox.finish(&event);
        });
    }

    /// Tried once and past any outbox, so that strangers can make nothing pile up.
    fn refuse(&self, gateway: &Gateway, refusals: &Arc<Semaphore>, chat: String, user: &str) {
        let Ok(permit) = refusals.clone().try_acquire_owned() else { return };
        let setting = format!("{}_USERS", self.name.to_uppercase());
        tracing::info!("refused the user {user:?}, who is not in {setting}");
        let text = format!(
            "I obey only listed users. To be one, add {user} to {setting} and restart the gateway."
        );
        let front_end = self.front_end.clone();
        gateway.spawn(async move {
            front_end.send_text(&Envelope::new(&chat), &text).await.ok();
            drop(permit);
        });
    }
}
