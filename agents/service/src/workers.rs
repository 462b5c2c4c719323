//! Keeping a worker running for each project.

use std::{convert::Infallible, panic::AssertUnwindSafe, rc::Rc, sync::Arc, time::Duration};

use anyhow::{Result, anyhow, bail};
use backon::{BackoffBuilder, ExponentialBuilder};
use bridge_protocol::AgentId;
use bridge_worker::Pool;
use futures_util::{FutureExt, future::LocalBoxFuture};
use tokio::{sync::watch, task::JoinHandle, time::sleep};
use tokio_util::sync::CancellationToken;
use tracing::Instrument;

use crate::{
    desktop::{Desktop, Notice},
    home::Home,
    projects::Project,
    report::{ProjectState, SharedReport},
};

const LONGEST_RETRY: Duration = Duration::from_secs(15);

/// Turns a project's command line and recipe into its worker's settings.
pub type Configure = Box<dyn Fn(Project) -> LocalBoxFuture<'static, Result<bridge_worker::Config>>>;

pub(crate) struct Workers {
    shared: Rc<Shared>,
    running: Vec<Running>,
}

/// What the workers of all projects have in common.
pub(crate) struct Shared {
    pub(crate) home: Home,
    pub(crate) configure: Configure,
    pub(crate) slots: Arc<Pool>,
    pub(crate) report: SharedReport,
    pub(crate) desktop: Desktop,
}

struct Running {
    project: Project,
    stop: CancellationToken,
    task: JoinHandle<()>,
}

impl Workers {
    pub(crate) fn new(shared: Shared) -> Self {
        Self { shared: Rc::new(shared), running: Vec::new() }
    }

    /// Stops the workers whose project is gone or was added anew, and then starts those that are missing.
    pub(crate) async fn reconcile(&mut self, wanted: Vec<Project>) {
        let leaving: Vec<_> =
            self.running.extract_if(.., |it| !wanted.contains(&it.project)).collect();
        leaving.iter().for_each(|it| it.stop.cancel());
        for Running { project, task, .. } in leaving {
            if let Err(error) = task.await {
                tracing::error!("keeping {} failed: {error}", project.name);
            }
            self.shared.report.lock().projects.remove(&project.dir);
        }
        for project in wanted {
            if self.running.iter().all(|it| it.project != project) {
                self.start(project);
            }
        }
    }

    fn start(&mut self, project: Project) {
        self.shared.report.lock().projects.insert(project.dir.clone(), ProjectState::default());
        let (stop, span) =
            (CancellationToken::new(), tracing::info_span!("project", name = project.name));
        let keeping = self.shared.clone().keep(project.clone(), stop.clone());
        let task = tokio::task::spawn_local(keeping.instrument(span));
        self.running.push(Running { project, stop, task });
    }
}

impl Shared {
    /// Runs the project's worker until `stop`, and starts it again after any failure.
    async fn keep(self: Rc<Self>, project: Project, stop: CancellationToken) {
        let mut delays =
            ExponentialBuilder::new().with_max_delay(LONGEST_RETRY).without_max_times().build();
        while !stop.is_cancelled() {
            let outcome = AssertUnwindSafe(self.work(&project, &stop)).catch_unwind().await;
            if let Err(error) = outcome.unwrap_or_else(|_| Err(anyhow!("its worker panicked"))) {
                self.report_problem(&project, format!("{error:#}"));
            }
            stop.run_until_cancelled(sleep(delays.next().unwrap_or(LONGEST_RETRY))).await;
        }
    }

    async fn work(&self, project: &Project, stop: &CancellationToken) -> Result<()> {
        if let Some(problem) = project.missing_folder() {
            bail!(problem);
        }
        let mut config = (self.configure)(project.clone()).await?;
        config.shared_slots = Some(self.slots.clone());
        let clis = config.clis().iter().map(|it| it.program().to_owned()).collect();
        self.update(project, |state| state.clis = clis);
        let joined = config.joined.subscribe();
        tokio::select! {
            outcome = bridge_worker::run(config, stop.cancelled()) => outcome,
            never = self.report_joins(project, joined) => match never {},
        }
    }

    async fn report_joins(
        &self,
        project: &Project,
        mut joined: watch::Receiver<Option<AgentId>>,
    ) -> Infallible {
        while joined.changed().await.is_ok() {
            let agent = *joined.borrow_and_update();
            if let Some(Err(error)) = agent.map(|agent| self.home.note_agent(project, agent)) {
                tracing::warn!("{error:#}");
            }
            self.update(project, |state| (state.has_joined, state.problem) = (true, None));
        }
        std::future::pending().await
    }

    /// A problem that repeats is told once.
    fn report_problem(&self, project: &Project, problem: String) {
        let earlier = self.update(project, |state| {
            state.has_joined = false;
            state.problem.replace(problem.clone())
        });
        if earlier.as_ref() != Some(&problem) {
            tracing::warn!("its worker is down: {problem}");
            self.desktop.show(Notice {
                summary: format!("{} takes no tasks", project.name),
                body: problem,
            });
        }
    }

    fn update<T>(&self, project: &Project, change: impl FnOnce(&mut ProjectState) -> T) -> T {
        change(self.report.lock().projects.entry(project.dir.clone()).or_default())
    }
}
