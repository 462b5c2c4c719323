//! One conversation of the MCP client, as one agent on the hub.

use std::sync::Arc;

use bridge_client::Link;
use bridge_protocol::{
    Call, Error, InboxId, Method, Name, Parameters, Request, Task, TaskStatus, Waited,
    params::{Ack, Beat, Delegate, ListAgents, PageSize, RemoteSkill, Wait},
    tools::{Output, Presenter},
};
use bridge_providers::{Provider, mcp_client::Dialog};
use serde::Deserialize;
use serde_json::{Map, Value, json};
use tokio::{
    sync::{Mutex, OwnedMutexGuard},
    time::timeout,
};
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

use crate::{
    QUICK_CALL_TIMEOUT,
    agent_cache::AgentCache,
    approvals::Approvals,
    context::Context,
    identity,
    own_changes::OwnChanges,
    tools::Tool,
    wake::{Routes, Waker},
};

const UNPUSHED: &str = "You have changes or commits that are not pushed, and the other agent cannot \
                        see them. If it needs them, push, or send them with task_update's `files`.";

const END_YOUR_TURN: &str = "Do not poll. Go on with other work or end your turn: you are woken when \
                             there is news.";

pub(crate) struct Conversation {
    context: Arc<Context>,
    provider: Option<Provider>,
    is_one_shot: bool,
    link: Arc<Link>,
    agents: Arc<AgentCache>,
    own_changes: OwnChanges,
    pub(crate) waker: Arc<Waker>,
    /// A task has one question at a time, so dialogs take turns.
    approvals: Mutex<Approvals>,
    /// Held from writing a result until the hub knows that it was read, so that a quick next call
    /// does not fetch the same news again.
    ack_lock: Arc<Mutex<()>>,
    _background: AbortOnDropHandle<()>,
}

/// A tool's result, and the news in it that is to be marked as read once it is written.
pub(crate) struct ToolResult {
    pub(crate) text: String,
    pub(crate) read: Vec<InboxId>,
}

impl Conversation {
    pub(crate) fn join(context: Arc<Context>, client: Option<&str>, thread: Option<&str>) -> Self {
        let config = &context.config;
        let provider = client.and_then(Provider::of_mcp_client);
        let cli = provider.and_then(Provider::mcp_client);
        let is_one_shot = cli.is_some_and(|cli| cli.is_one_shot(&context.parent));
        let routes = Routes::new(provider, is_one_shot, config);
        let mut registration = identity::registration(&context, client, thread);
        if is_one_shot {
            identity::make_one_shot(&mut registration, config);
        }
        // The route is registered at once, so that no sender is told in between that the agent
        // cannot be woken.
        registration.wake = routes.name().and_then(Name::nearest);
        let link = Arc::new(Link::open(config.endpoint.clone(), registration, config.outage_wait));
        let agents = Arc::<AgentCache>::default();
        let waker = Arc::new(Waker::new(link.clone(), routes, config.wake));
        let background = tokio::spawn({
            let (link, agents, waker) = (link.clone(), agents.clone(), waker.clone());
            async move {
                let fill_cache = async {
                    if let Err(error) = agents.refresh(&link).await {
                        tracing::debug!("cannot list the agents: {error}");
                    }
                };
                tokio::join!(fill_cache, waker.run());
            }
        });
        let folders = vec![context.files.root.clone(), context.files.dir.clone()];
        Self {
            approvals: Mutex::new(Approvals::new(link.clone(), folders)),
            context,
            provider,
            is_one_shot,
            link,
            agents,
            waker,
            own_changes: OwnChanges::default(),
            ack_lock: Arc::default(),
            _background: AbortOnDropHandle::new(background),
        }
    }

    /// Notes the client's id for this conversation, which the client may tell late, and changes at
    /// `/clear`.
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
    ) -> Result<ToolResult, Error> {
        let _call = self.waker.begin_call();
        drop(self.ack_lock.lock().await);
        let output = match tool {
            Tool::Hub(Method::Register) => {
                let agent = self.link.register(|known| identity::amended(known, arguments)).await?;
                Presenter::of(Method::Register).present(json!(agent), None)
            }
            Tool::Hub(method) => self.forward(method.parse(arguments.into())?).await?,
            Tool::ListRemoteAgents => self.agents.list(&self.link).await?,
            Tool::RemoteSkill => self.remote_skill(RemoteSkill::parse(arguments)?).await?,
        };
        let inbox =
            timeout(QUICK_CALL_TIMEOUT, self.link.try_call(Beat { working: true, detail: false }))
                .await;
        let read = output.read().to_vec();
        self.waker.on_fetch(&read, matches!(tool, Tool::Hub(Method::Pending)));
        Ok(ToolResult { text: output.finish(inbox.ok().and_then(Result::ok).as_ref()), read })
    }

    /// Puts the dialog that a hook has just reported to the hub, for as long as it shows.
    pub(crate) async fn relay_dialog(&self, dialog: &mut dyn Dialog) -> anyhow::Result<()> {
        let is_gone = self.waker.dialog_gone();
        if self.approvals.lock().await.relay(dialog, &is_gone).await? && !is_gone.is_cancelled() {
            self.waker.close_dialog();
        }
        Ok(())
    }

    /// The same for a CLI that hands over its dialogs itself, and tells when one closes.
    pub(crate) async fn find_and_relay_dialog(&self, thread: &str) -> anyhow::Result<()> {
        let Some(client) = self.provider.and_then(Provider::mcp_client) else { return Ok(()) };
        let (is_gone, mut approvals) = (self.waker.dialog_gone(), self.approvals.lock().await);
        if approvals.held_task().await?.is_some()
            && let Some(mut dialog) = client.find_dialog(thread).await?
            && approvals.relay(&mut *dialog, &CancellationToken::new()).await?
            && !is_gone.is_cancelled()
        {
            self.waker.close_dialog();
        }
        Ok(())
    }

    /// Holds back further tool calls. Call this before writing a result, and pass the guard to
    /// [`Self::acknowledge`].
    pub(crate) async fn hold_calls(&self) -> OwnedMutexGuard<()> {
        self.ack_lock.clone().lock_owned().await
    }

    /// Marks news as read. If this fails the news stays unread, and the model is shown it again.
    pub(crate) async fn acknowledge(&self, ids: Vec<InboxId>, _held: OwnedMutexGuard<()>) {
        match timeout(QUICK_CALL_TIMEOUT, self.link.try_call(Ack { ids })).await {
            Ok(Ok(_)) => {}
            Ok(Err(error)) => tracing::debug!("cannot mark news as read: {error}"),
            Err(_) => tracing::debug!("the hub was too slow to mark news as read"),
        }
    }

    async fn forward(&self, mut call: Call) -> Result<Output, Error> {
        let files = &self.context.files;
        let presenter = Presenter::prepare(&mut call.request);
        let mut remark = None;
        if let Request::Delegate(params) = &mut call.request {
            remark = self.complete_delegation(params).await?;
        } else if let Request::Update(params) = &mut call.request {
            files.send(&mut params.files, self.provider).await?;
            self.own_changes.complete(params).await;
        }
        let method = call.request.method();
        let mut reply = self.link.send(call).await?;
        if method == Method::GetTask {
            files.receive(&mut reply, self.link.agent()).await;
        } else if matches!(method, Method::Wait | Method::Pending) {
            files.receive_lists(&mut reply, self.link.agent()).await;
        }
        if !self.context.config.is_under_worker && method != Method::ListTasks {
            self.own_changes.observe(&reply, self.link.agent(), &files.dir).await;
        }
        let has_to_wait = leaves_model_waiting(method, &reply);
        let mut output = presenter.present(reply, self.link.agent());
        if has_to_wait && self.waker.can_be_relied_on() {
            output.insert("next", END_YOUR_TURN);
        }
        if let Some((field, remark)) = remark {
            output.insert(field, remark);
        }
        Ok(output)
    }

    /// Adds to a delegation what only this machine knows. Returns a field for the result, which says what
    /// of the checkout's own work travels.
    async fn complete_delegation(
        &self,
        params: &mut Delegate,
    ) -> Result<Option<(&'static str, Value)>, Error> {
        let Context { config, files, .. } = &*self.context;
        files.send(&mut params.files, self.provider).await?;
        params.source = bridge_workspace::checkout::source(&config.dir).await;
        if let (Some(model), Some(filter)) = (&config.router, params.candidates()) {
            let agents = self.link.call(filter).await?;
            params.prefer = model.pick(params, self.link.agent(), &agents).await;
        }
        params.sent = None;
        let workers =
            ListAgents { takes_commits: true, limit: PageSize::LARGEST, ..ListAgents::default() };
        let summary = match &params.source {
            Some(_) => {
                files.send_base(params, &self.link.call(workers).await?, self.provider).await?
            }
            None => None,
        };
        let is_unpushed = params.source.as_ref().is_some_and(|source| source.unpushed);
        Ok(match summary {
            Some(summary) => Some(("snapshot", json!(summary))).filter(|(_, it)| *it != json!({})),
            None => (is_unpushed && params.follows.is_none() && params.base.is_none())
                .then(|| ("warning", UNPUSHED.into())),
        })
    }

    async fn remote_skill(&self, params: RemoteSkill) -> Result<Output, Error> {
        let timeout_seconds = params.timeout_seconds;
        let mut delegate = params.delegation()?;
        let remark = self.complete_delegation(&mut delegate).await?;
        let sent = self.link.call(delegate).await?;

        // From here on the task exists, so even a failed wait must hand its id to the model.
        let wait = Wait { task_ids: vec![sent.value.id], timeout_seconds, peek: true };
        let waited = self.link.call(wait).await.ok().and_then(|mut waited| waited.tasks.pop());
        let Task { status, .. } = *waited.as_ref().map_or(&sent.value, |detail| &detail.task);
        let mut task = waited.map_or_else(|| json!(sent), |detail| json!(detail));
        self.context.files.receive(&mut task, self.link.agent()).await;

        let mut output = Presenter::of(Method::GetTask).present(task, self.link.agent());
        if !status.has_ended() {
            let reason = sent.notice.unwrap_or_default();
            output.insert(
                "notice",
                format!("It has not ended; task_wait goes on waiting. {reason}").trim(),
            );
        }
        if let Some((field, remark)) = remark {
            output.insert(field, remark);
        }
        Ok(output)
    }
}

/// Whether this reply leaves the model with nothing to do but wait for another agent.
fn leaves_model_waiting(method: Method, reply: &Value) -> bool {
    let has_status = |status| Task::deserialize(reply).is_ok_and(|task| task.status == status);
    (method == Method::Delegate && has_status(TaskStatus::Pending))
        || (method == Method::Update && has_status(TaskStatus::InputRequired))
        || (method == Method::Wait && Waited::deserialize(reply).is_ok_and(|it| it.timed_out))
}
