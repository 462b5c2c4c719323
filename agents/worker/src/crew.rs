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
use semver::Version;
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    task::JoinSet,
    time::{Instant, sleep_until},
};

use crate::{
    job::Job,
    obstacles::Obstacle,
    readiness,
    slot::Slot,
    worker::{RETRY, Worker},
};

const LONGEST_RENEWAL: Duration = Duration::from_secs(30);

pub(crate) struct Crew {
    worker: Arc<Worker>,
    slots: Arc<Semaphore>,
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

impl Crew {
    pub(crate) fn new(worker: Arc<Worker>) -> Self {
        Self {
            slots: Arc::new(Semaphore::new(worker.config.jobs)),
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
        loop {
            let registration = *changes.borrow();
            if registrations.replace(registration) != Some(registration) {
                self.rejoin().await?;
            }
            let room = (worker.config.max_tasks)
                .map_or(usize::MAX, |most| most.saturating_sub(self.done + self.jobs.len()));
            if room == 0 && self.jobs.is_empty() {
                return Ok(());
            }
            let may_have_work = self.is_queue_stale || !self.queue.is_empty();
            let may_start = may_have_work && room > 0 && worker.obstacles.first().is_none();
            let check_at = self.unready.as_ref().map(|(_, at)| *at);
            tokio::select! {
                _ = changes.changed() => self.is_queue_stale = true,
                _ = obstacles.changed() => {
                    if worker.obstacles.first() != self.announced {
                        self.announce().await?;
                    }
                }
                Ok(slot) = self.slots.clone().acquire_owned(), if may_start => self.start_next(slot).await?,
                Some(ended) = self.running.join_next() => {
                    let (id, was_ours) = ended.map_err(|_| Error::unavailable("A job panicked."))?;
                    self.jobs.remove(&id);
                    self.done += usize::from(was_ours);
                    self.is_queue_stale = true;
                    worker.untidy.notify_one();
                }
                () = sleep_until(check_at.unwrap_or(renew_at)), if check_at.is_some() => self.check_readiness().await,
                () = sleep_until(renew_at), if !self.jobs.is_empty() => renew_at = Instant::now() + self.renew().await,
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
        let mut ids = BTreeSet::from_iter(self.worker.journal.tasks());
        for status in [TaskStatus::InProgress, TaskStatus::InputRequired] {
            let (role, status, limit) = (Some(TaskRole::Assigned), Some(status), PageSize::LARGEST);
            let started =
                self.worker.persist(ListTasks { role, status, limit, after: None }).await?;
            ids.extend(started.iter().map(|task| task.id));
        }
        ids.retain(|id| !self.jobs.contains_key(id));
        ids.into_iter().for_each(|id| self.start(id, None));
        Ok(())
    }

    /// An older hub would drop a task's change without a word.
    async fn require_recent_hub(&self) -> Result<(), Error> {
        const OURS: &str = env!("CARGO_PKG_VERSION");
        if self.worker.repository.is_some()
            && let Ok(hub) = self.worker.rest.whoami().await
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
            words.chars().take(limits::TITLE_CHARS).collect::<String>().parse().ok()
        };
        let status = UpdateStatus {
            status: Some(AgentStatus::Online),
            accepts: Some(if obstacle.is_some() { Accepts::Direct } else { Accepts::All }),
            attention: obstacle.as_deref().and_then(line),
            ..UpdateStatus::default()
        };
        self.announced = obstacle;
        self.worker.persist(status).await.map(drop)
    }

    async fn start_next(&mut self, slot: OwnedSemaphorePermit) -> Result<(), Error> {
        if self.queue.is_empty() {
            self.is_queue_stale = false;
            let inbox = self.worker.persist(Pending { peek: true, ..Pending::default() }).await?;
            let waiting = inbox
                .tasks
                .iter()
                .map(|it| &it.task)
                .filter(|task| task.status == TaskStatus::Pending);
            self.queue = waiting.map(|task| task.id).collect();
        }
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

    fn start(&mut self, id: TaskId, slot: Option<OwnedSemaphorePermit>) {
        let job = Arc::new(Job::new(self.worker.clone(), id, Slot::new(self.slots.clone(), slot)));
        self.jobs.insert(id, job.clone());
        self.running.spawn(async move { (id, job.run().await) });
    }

    /// Returns how long it is until the next renewal.
    async fn renew(&self) -> Duration {
        let working = self.jobs.values().any(|job| job.is_at_work());
        let beat = self.worker.link.try_call(Beat { working, detail: true }).await;
        let lease =
            beat.ok().and_then(|beat| Duration::try_from_secs_f64(beat.detail?.lease_seconds).ok());
        lease.map_or(RETRY, |lease| (lease / 4).min(LONGEST_RENEWAL))
    }
}
