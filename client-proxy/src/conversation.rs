//! One conversation of the MCP client, as one agent on the hub.

use std::{sync::Arc, time::Duration};

use bridge_client::Link;
use bridge_protocol::{
    Call, Error, InboxId, Method, Name, Parameters, Request, Task,
    params::{Ack, Beat, Delegate, RemoteSkill, Wait},
    tools::{Output, Presenter},
};
use bridge_providers::Provider;
use serde_json::{Map, Value, json};
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time::timeout,
};
use tokio_util::task::AbortOnDropHandle;

use crate::{
    identity,
    roster::Roster,
    tools::Tool,
    wake::{Routes, Waker},
    workplace::Workplace,
};

/// How long a result waits for the small calls that go with it.
pub(crate) const ERRAND: Duration = Duration::from_secs(2);

const UNPUSHED: &str = "You have changes or commits that are not pushed, and the other agent cannot \
                        see them. If it needs them, push, or send them with task_update's `files`.";

const END_YOUR_TURN: &str = "Do not poll. Go on with other work or end your turn: you are woken when \
                             there is news.";

pub(crate) struct Conversation {
    workplace: Arc<Workplace>,
    provider: Option<Provider>,
    is_one_shot: bool,
    link: Arc<Link>,
    roster: Arc<Roster>,
    pub(crate) waker: Arc<Waker>,
    /// Held from writing a result until the hub knows that it was read, so that a quick next call
    /// does not fetch the same news again.
    receipts: Arc<Mutex<()>>,
    _upkeep: AbortOnDropHandle<()>,
}

/// A tool's result, and the news in it that is to be marked as read once it is written.
pub(crate) struct Answer {
    pub(crate) text: String,
    pub(crate) read: Vec<InboxId>,
}

impl Conversation {
    pub(crate) fn join(
        workplace: Arc<Workplace>,
        client: Option<&str>,
        session: Option<&str>,
    ) -> Self {
        let config = &workplace.config;
        let provider = client.and_then(Provider::of_mcp_client);
        let is_one_shot = provider.is_some_and(Provider::is_one_shot);
        let routes = Routes::new(provider, is_one_shot, config);
        let mut registration = identity::registration(&workplace, client, session);
        if is_one_shot {
            identity::make_one_shot(&mut registration, config);
        }
        // Said at once, so that no sender is told in between that it cannot be woken.
        registration.wake = routes.name().and_then(Name::nearest);
        let link = Arc::new(Link::open(config.endpoint.clone(), registration, config.outage_wait));
        let (roster, waker) =
            (Arc::<Roster>::default(), Arc::new(Waker::new(link.clone(), routes, config.wake)));
        let upkeep = tokio::spawn({
            let (link, roster, waker) = (link.clone(), roster.clone(), waker.clone());
            async move { _ = tokio::join!(roster.refresh(&link), waker.run()) }
        });
        let _upkeep = AbortOnDropHandle::new(upkeep);
        Self {
            workplace,
            provider,
            is_one_shot,
            link,
            roster,
            waker,
            receipts: Arc::default(),
            _upkeep,
        }
    }

    /// Notes the client's id for this conversation, which it may tell late, and changes at `/clear`.
    pub(crate) fn identify(&self, provider: Provider, session: &str) {
        if let Some(instance) = identity::instance(provider, session) {
            let instance =
                if self.is_one_shot { identity::one_shot_instance(instance) } else { instance };
            self.link.set_instance(instance);
        }
    }

    pub(crate) async fn call(
        &self,
        tool: Tool,
        arguments: Map<String, Value>,
    ) -> Result<Answer, Error> {
        let _calling = self.waker.begin_call();
        drop(self.receipts.lock().await);
        let output = match tool {
            Tool::Hub(Method::Register) => {
                let agent = self.link.register(|known| identity::amended(known, arguments)).await?;
                Presenter::of(Method::Register).present(json!(agent), None)
            }
            Tool::Hub(method) => self.forward(method.parse(arguments.into())?).await?,
            Tool::ListRemoteAgents => self.roster.list(&self.link).await?,
            Tool::RemoteSkill => self.remote_skill(RemoteSkill::parse(arguments)?).await?,
        };
        let inbox =
            timeout(ERRAND, self.link.try_call(Beat { working: true, detail: false })).await;
        let read = output.read().to_vec();
        self.waker.fetched(&read, matches!(tool, Tool::Hub(Method::Pending)));
        Ok(Answer { text: output.finish(inbox.ok().and_then(Result::ok).as_ref()), read })
    }

    /// Call it before writing a result, and pass what it returns to [`Self::acknowledge`].
    pub(crate) async fn hold_calls(&self) -> OwnedMutexGuard<()> {
        self.receipts.clone().lock_owned().await
    }

    /// If this fails the news stays unread, and the model is shown it again.
    pub(crate) async fn acknowledge(&self, ids: Vec<InboxId>, _held: OwnedMutexGuard<()>) {
        timeout(ERRAND, self.link.try_call(Ack { ids })).await.ok();
    }

    async fn forward(&self, mut call: Call) -> Result<Output, Error> {
        let files = &self.workplace.files;
        let presenter = Presenter::prepare(&mut call.request);
        let mut is_unpushed = false;
        match &mut call.request {
            Request::Delegate(params) => is_unpushed = self.complete(params).await?,
            Request::Update(params) => files.send(&mut params.files, self.provider).await?,
            _ => {}
        }
        let method = call.request.method();
        let mut reply = self.link.send(call).await?;
        if matches!(method, Method::GetTask | Method::Wait | Method::Pending) {
            files.receive(&mut reply, self.link.agent()).await;
        }
        let has_to_wait = (method == Method::Delegate && reply["status"] == "PENDING")
            || (method == Method::Update && reply["status"] == "INPUT_REQUIRED")
            || reply["timed_out"] == true;
        let mut output = presenter.present(reply, self.link.agent());
        if has_to_wait && self.waker.can_be_relied_on() {
            output.insert("next", END_YOUR_TURN);
        }
        if is_unpushed {
            output.insert("warning", UNPUSHED);
        }
        Ok(output)
    }

    /// Adds to a delegation what only this machine knows. Returns whether it has unpushed work.
    async fn complete(&self, params: &mut Delegate) -> Result<bool, Error> {
        let Workplace { config, files, .. } = &*self.workplace;
        files.send(&mut params.files, self.provider).await?;
        params.source = bridge_workspace::checkout::source(&config.dir).await;
        if let (Some(model), Some(filter)) = (&config.router, params.candidates()) {
            let agents = self.link.call(filter).await?;
            params.prefer = model.pick(params, self.link.agent(), &agents).await;
        }
        Ok(params.source.as_ref().is_some_and(|source| source.unpushed))
    }

    async fn remote_skill(&self, params: RemoteSkill) -> Result<Output, Error> {
        let timeout_seconds = params.timeout_seconds;
        let mut delegate = params.delegation()?;
        let is_unpushed = self.complete(&mut delegate).await?;
        let sent = self.link.call(delegate).await?;

        // From here on the task exists, so even a failed wait must hand its id to the model.
        let wait = Wait { task_ids: vec![sent.value.id], timeout_seconds, peek: true };
        let waited = self.link.call(wait).await.ok().and_then(|mut waited| waited.tasks.pop());
        let Task { status, .. } = *waited.as_ref().map_or(&sent.value, |detail| &detail.task);
        let mut task = waited.map_or_else(|| json!(sent), |detail| json!(detail));
        self.workplace.files.receive(&mut task, self.link.agent()).await;

        let mut output = Presenter::of(Method::GetTask).present(task, None);
        if !status.has_ended() {
            let reason = sent.notice.unwrap_or_default();
            output.insert(
                "notice",
                format!("It has not ended; task_wait goes on waiting. {reason}").trim(),
            );
        }
        if is_unpushed {
            output.insert("warning", UNPUSHED);
        }
        Ok(output)
    }
}
