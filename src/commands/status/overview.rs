//! Gathers what `status` shows, from the service and from the hub. Either may be away.

use std::path::PathBuf;

use anyhow::Result;
use bridge_client::Rest;
use bridge_protocol::{Agent, AgentStatus, Error, Review, Task, TaskStatus, limits};
use bridge_service::{Home, Inspection, Project, ProjectState, Remote, Report};
use bridge_worker::RecipeFile;
use serde::Serialize;

use crate::commands::tasks::Page;

#[derive(Serialize)]
pub(super) struct Overview {
    pub(super) url: String,
    /// Why the hub could not be read.
    pub(super) hub_problem: Option<String>,
    /// `None` if the service is not running.
    pub(super) service: Option<Report>,
    pub(super) projects: Vec<ProjectView>,
    pub(super) agents_in_need: Vec<Agent>,
    pub(super) held_up: Vec<Task>,
    pub(super) to_review: Vec<Task>,
}

/// A project of this machine, or a worker that runs elsewhere or by hand.
#[derive(Serialize)]
pub(super) struct ProjectView {
    pub(super) name: String,
    pub(super) dir: Option<PathBuf>,
    pub(super) worker: Option<Agent>,
    pub(super) runs: Vec<Task>,
    pub(super) queued: usize,
    /// Each with its fix.
    pub(super) problems: Vec<String>,
}

#[derive(Default)]
struct HubView {
    /// The caller's owner.
    me: String,
    agents: Vec<Agent>,
    open: Vec<Task>,
    held_up: Vec<Task>,
    to_review: Vec<Task>,
}

impl Overview {
    pub(super) async fn gather(home: &Home, url: String, hub: &Rest) -> Result<Self> {
        let service = Remote::find(home).await?;
        let (view, inspection) = tokio::join!(HubView::read(hub), inspect(service.as_ref()));
        let (hub_problem, view) =
            (view.as_ref().err().map(ToString::to_string), view.unwrap_or_default());
        let report = service.map(|service| service.report);

        let mut projects = Vec::new();
        for project in home.projects() {
            let state = report.as_ref().and_then(|report| report.projects.get(&project.dir));
            let problems = problems_of(&project, state, inspection.as_ref(), home);
            let id = home.agent_of(&project);
            let worker = view.agents.iter().find(|agent| Some(agent.id) == id);
            projects.push(ProjectView {
                dir: Some(project.dir),
                problems,
                ..view.project(project.name, worker)
            });
        }
        for worker in view.agents.iter().filter(|agent| agent.is_worker) {
            if projects.iter().all(|it| it.worker.as_ref() != Some(worker)) {
                projects.push(
                    view.project(
                        worker.project.clone().unwrap_or(worker.name.clone()),
                        Some(worker),
                    ),
                );
            }
        }
        let HubView { me, agents: mut agents_in_need, held_up, to_review, .. } = view;
        agents_in_need.retain(|agent| {
            agent.attention.is_some()
                && agent.status != AgentStatus::Offline
                && agent.owned_by == me
        });
        Ok(Self { url, hub_problem, service: report, projects, agents_in_need, held_up, to_review })
    }
}

impl HubView {
    async fn read(hub: &Rest) -> Result<Self, Error> {
        let list = async |name: &str, value: &str| {
            let query = [(name, Some(value.to_owned())), ("limit", Some(limits::PAGE.to_string()))];
            hub.get::<Page>("/api/tasks", &query).await.map(|page| page.tasks)
        };
        let (me, agents, pending, running, asking, mut held_up, mut to_review) = tokio::try_join!(
            hub.whoami(),
            hub.agents(&[]),
            list("status", TaskStatus::Pending.as_str()),
            list("status", TaskStatus::InProgress.as_str()),
            list("status", TaskStatus::InputRequired.as_str()),
            list("held_up", "true"),
            list("review", Review::Waiting.as_str()),
        )?;
        // An agent that asked another agent is waiting for that one, and not for a person.
        held_up.retain(|task| task.question.as_ref().is_none_or(|question| question.needs_person));
        // An operator sees everyone's tasks, and a sender those that wait for another person's yes.
        let me = me.owner;
        held_up.retain(|task| task.is_up_to(&me));
        to_review.retain(|task| task.concerns(&me));
        held_up.sort_by_key(|task| task.question.is_none() && !task.awaits_acceptance);
        // A follow-up's change holds the one before it.
        let ids: Vec<_> = to_review.iter().map(|task| task.id).collect();
        to_review.retain(|task| task.followed_by.is_none_or(|later| !ids.contains(&later)));
        Ok(Self { me, agents, open: [pending, running, asking].concat(), held_up, to_review })
    }

    fn project(&self, name: String, worker: Option<&Agent>) -> ProjectView {
        let is_its = |task: &&Task| match task.to_agent {
            Some(agent) => worker.is_some_and(|worker| worker.id == agent),
            None => {
                task.to_project.as_ref().is_some_and(|it| it.to_lowercase() == name.to_lowercase())
            }
        };
        let (runs, queued): (Vec<_>, Vec<_>) =
            self.open.iter().filter(is_its).partition(|it| it.status.is_started());
        let runs = runs.into_iter().cloned().collect();
        ProjectView {
            name,
            dir: None,
            worker: worker.cloned(),
            runs,
            queued: queued.len(),
            problems: Vec::new(),
        }
    }
}

async fn inspect(service: Option<&Remote>) -> Option<Inspection> {
    let clis = Vec::from_iter(service?.report.clis());
    service?.inspect(&clis).await.inspect_err(|error| tracing::warn!("{error:#}")).ok()
}

fn problems_of(
    project: &Project,
    state: Option<&ProjectState>,
    inspection: Option<&Inspection>,
    home: &Home,
) -> Vec<String> {
    if let Some(failure) = project.problem(state) {
        return vec![format!("It takes no tasks: {failure}.")];
    }
    let of_cli = |program: &String| Some(format!("{}.", inspection?.clis.get(program)?.as_ref()?));
    let mut problems: Vec<_> =
        state.iter().flat_map(|state| &state.clis).filter_map(of_cli).collect();
    let recipe = RecipeFile::of(&project.dir, &home.data_dir);
    if recipe.current().ok() != recipe.approved().ok() {
        let dir = project.dir.to_string_lossy();
        problems.push(format!(
            "Its recipe has changed, and the approved one stays in force. To approve it: agent-bridge project add {}",
            shlex::try_quote(&dir).unwrap_or(dir.clone())
        ));
    }
    problems
}
