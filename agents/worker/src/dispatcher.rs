//! The worker's jobs: it takes tasks as it has room and is able to, and renews their leases.

use std::{
    collections::{BTreeSet, HashMap},
    sync::Arc,
    time::Duration,
};

use bridge_protocol::{
    Accepts, AgentStatus, Error, TaskId, TaskRole, TaskStatus, limits,
    params::{Beat, ListTasks, PageSize, Pending, UpdateStatus},
};
use futures_util::future::OptionFuture;
use semver::Version;
use tokio::{
    task::JoinSet,
    time::{Instant, sleep_until, timeout},
};

use crate::{
    job::Job,
    obstacles::Obstacle,
    readiness,
    slot::{Permit, Slot, Slots},
    worker::{RETRY, Worker},
};

/// How long a worker that starts waits for the hub, before it goes on with the tasks that it holds.
const FIRST_CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const LONGEST_RENEWAL: Duration = Duration::from_secs(30);

pub(crate) struct Dispatcher {
    worker: Arc<Worker>,
    slots: Arc<Slots>,
    jobs: HashMap<TaskId, Arc<Job>>,
    running: JoinSet<(TaskId, bool)>,
    done: usize,
    /// The tasks that were waiting when the inbox was last read. It is read again only when these
    /// are used up, so a long backlog costs no more for each task than a short one.
    queue: BTreeSet<TaskId>,
    /// Whether the inbox may have changed since.
    is_queue_stale: bool,
    /// What the last check of its readiness found, and when to check again.
    unready: Option<(Obstacle, Instant)>,
    /// The obstacle that the hub was last told of.
    announced: Option<Arc<str>>,
}

impl Dispatcher {
    pub(crate) fn new(worker: Arc<Worker>) -> Self {
        Self {
            slots: Arc::new(Slots::new(worker.config.jobs, worker.config.shared_slots.clone())),
            worker,
            jobs: HashMap::new(),
            running: JoinSet::new(),
            done: 0,
            queue: BTreeSet::new(),
            is_queue_stale: true,
            unready: None,
            announced: None,
        }
    }

    pub(crate) async fn take_tasks(&mut self) -> Result<(), Error> {
        let worker = self.worker.clone();
        let (mut changes, mut obstacles) = (worker.link.changes(), worker.obstacles.changes());
        let (mut registrations, mut renew_at) = (None, Instant::now());
        if timeout(FIRST_CONNECT_TIMEOUT, worker.me()).await.is_err() {
            worker.journal.tasks().await.into_iter().for_each(|id| self.start(id, None));
        }
        // This lasts from one round to the next, to keep the worker's place in the machine's queue.
        let mut next_slot = None;
        loop {
            let registration = *changes.borrow();
            if registrations.replace(registration) != Some(registration) {
                next_slot = None;
                self.rejoin().await?;
            }
            let room = (worker.config.max_tasks)
                .map_or(usize::MAX, |most| most.saturating_sub(self.done + self.jobs.len()));
            if room == 0 && self.jobs.is_empty() {
                return Ok(());
            }
            let is_able = room > 0 && worker.obstacles.first().is_none();
            if is_able && self.is_queue_stale && self.queue.is_empty() {
                self.read_queue().await?;
            }
            let may_start = is_able && !self.queue.is_empty();
            if may_start != next_slot.is_some() {
                next_slot = may_start.then(|| Box::pin(self.slots.clone().acquire()));
            }
            let check_at = self.unready.as_ref().map(|(_, at)| *at);
            tokio::select! {
                _ = changes.changed() => self.is_queue_stale = true,
                _ = obstacles.changed() => {
                    if worker.obstacles.first() != self.announced {
                        self.announce().await?;
                    }
                }
                Some(slot) = OptionFuture::from(next_slot.as_mut()) => {
                    next_slot = None;
                    self.start_next(slot).await?;
                }
                Some(ended) = self.running.join_next() => {
                    let (id, was_ours) = ended.map_err(|_| Error::unavailable("A job panicked."))?;
                    self.jobs.remove(&id);
                    self.done += usize::from(was_ours);
                    self.is_queue_stale = true;
                    worker.untidy.notify_one();
                }
                () = sleep_until(check_at.unwrap_or(renew_at)), if check_at.is_some() => self.check_readiness().await,
                () = sleep_until(renew_at), if may_start || !self.jobs.is_empty() => renew_at = Instant::now() + self.renew().await,
            }
        }
    }

    /// Waits for the jobs, which have been told to stop.
    pub(crate) async fn join(self) {
        self.running.join_all().await;
    }

    /// Takes up the tasks that the journal or the hub has as started and no job is doing. That is
    /// needed on every connection, since the hub may have been restored from a backup meanwhile.
    async fn rejoin(&mut self) -> Result<(), Error> {
        self.announce().await?;
        self.require_recent_hub().await?;
        self.worker.config.joined.send_replace(Some(self.worker.me().await?.id));
        let mut ids = BTreeSet::from_iter(self.worker.journal.tasks().await);
        for status in [TaskStatus::InProgress, TaskStatus::InputRequired] {
            let (role, status, limit) = (Some(TaskRole::Assigned), Some(status), PageSize::LARGEST);
            let started = self
                .worker
                .link
                .persist(ListTasks { role, status, limit, ..ListTasks::default() })
                .await?;
            ids.extend(started.iter().map(|task| task.id));
        }
        ids.retain(|id| !self.jobs.contains_key(id));
        ids.into_iter().for_each(|id| self.start(id, None));
        Ok(())
    }

    /// An older hub would drop a task's log and its change without a word.
    async fn require_recent_hub(&self) -> Result<(), Error> {
        const OURS: &str = env!("CARGO_PKG_VERSION");
        if let Ok(hub) = self.worker.rest.whoami().await
            && let (Ok(theirs), Ok(ours)) = (Version::parse(&hub.version), Version::parse(OURS))
            && theirs < ours
        {
            return Err(Error::conflict(format!(
                "The hub has version {theirs}, and this worker {ours}; upgrade the hub."
            )));
        }
        Ok(())
    }

    /// Tells the hub why the worker cannot work, or that it can. Routed tasks then go to another agent.
    async fn announce(&mut self) -> Result<(), Error> {
        let obstacle = self.worker.obstacles.first();
        match (&obstacle, &self.announced) {
            (Some(reason), _) => tracing::warn!("taking no tasks: {reason}"),
            (None, Some(_)) => tracing::info!("taking tasks again"),
            (None, None) => {}
        }
        let line = |reason: &str| {
            let words = format!("It takes no tasks: {reason}");
            let words = words.split(char::is_control).collect::<Vec<_>>().join(" ");
            bridge_text::prefix(&words, limits::TITLE_CHARS).parse().ok()
        };
        let status = UpdateStatus {
            status: Some(AgentStatus::Online),
            accepts: Some(if obstacle.is_some() { Accepts::Direct } else { Accepts::All }),
            attention: obstacle.as_deref().and_then(line),
            ..UpdateStatus::default()
        };
        self.announced = obstacle;
        self.worker.link.persist(status).await.map(drop)
    }

    async fn read_queue(&mut self) -> Result<(), Error> {
        self.is_queue_stale = false;
        let inbox = self.worker.link.persist(Pending { peek: true, ..Pending::default() }).await?;
        let waiting =
            inbox.tasks.iter().map(|it| &it.task).filter(|task| task.status == TaskStatus::Pending);
        self.queue = waiting.map(|task| task.id).filter(|id| !self.jobs.contains_key(id)).collect();
        Ok(())
    }

    async fn start_next(&mut self, slot: Permit) -> Result<(), Error> {
        self.queue.retain(|id| !self.jobs.contains_key(id));
        // The hub offers them again when the pause ends.
        if !self.queue.is_empty() && self.worker.me().await?.paused_until.is_some() {
            self.queue.clear();
        }
        if !self.queue.is_empty() {
            self.check_readiness().await;
        }
        if self.worker.obstacles.first().is_none()
            && let Some(id) = self.queue.pop_first()
        {
            self.start(id, Some(slot));
        }
        Ok(())
    }

    async fn check_readiness(&mut self) {
        let Worker { config, repository, obstacles, .. } = &*self.worker;
        let finding = readiness::check(config, repository.as_ref()).await.err();
        self.unready =
            finding.map(|error| (obstacles.raise(&format!("{error:#}")), Instant::now() + RETRY));
    }

    fn start(&mut self, id: TaskId, slot: Option<Permit>) {
        let job = Arc::new(Job::new(self.worker.clone(), id, Slot::new(self.slots.clone(), slot)));
        self.jobs.insert(id, job.clone());
        self.running.spawn(async move { (id, job.run().await) });
    }

    /// Returns how long it is until the next renewal.
    async fn renew(&self) -> Duration {
        // With no job, it is waiting for its turn among the machine's workers.
        let working = self.jobs.is_empty() || self.jobs.values().any(|job| job.is_at_work());
        let beat = self.worker.link.try_call(Beat { working, detail: true }).await;
        let lease =
            beat.ok().and_then(|beat| Duration::try_from_secs_f64(beat.detail?.lease_seconds).ok());
        lease.map_or(RETRY, |lease| (lease / 4).min(LONGEST_RENEWAL))
    }
}
