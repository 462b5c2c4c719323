//! `agent-bridge project`

use std::{path::PathBuf, time::Duration};

use anyhow::{Context, Result, bail, ensure};
use bridge_client::Rest;
use bridge_protocol::{AgentId, ErrorKind};
use bridge_service::{Home, Project, ProjectState, Remote};
use bridge_worker::RecipeFile;
use serde_json::json;
use tokio::time::{Instant, sleep};

use super::worker::{self, of_project};
use crate::{
    console_args::ConsoleArgs,
    hub_args::HubArgs,
    recipe_approval,
    settings::Settings,
    terminal::{plain, say, table},
};

/// How long to wait for a worker to join the hub, and for the hub to see one leave.
const JOIN_TIMEOUT: Duration = Duration::from_secs(15);
const POLL: Duration = Duration::from_millis(50);

#[derive(clap::Subcommand)]
pub(crate) enum Command {
    /// Let a repository, or a folder of one, take work with nobody there. Run it again to approve a changed recipe
    #[command(mut_arg("recipe", |it| it.hide(true)), mut_arg("max_tasks", |it| it.hide(true)))]
    Add(Box<AddArgs>),
    /// List this machine's projects
    List(ConsoleArgs),
    /// Stop a project's worker. Its folder and its recipe stay
    Remove {
        /// As `project list` shows it
        name: String,
        #[command(flatten)]
        hub: HubArgs,
    },
}

#[derive(clap::Args)]
pub(crate) struct AddArgs {
    /// The project's folder [default: here]
    #[arg(value_name = "DIR", conflicts_with = "dir")]
    folder: Option<PathBuf>,
    #[command(flatten)]
    worker: worker::Args,
}

pub(crate) async fn run(command: Command, settings: &Settings) -> Result<()> {
    match command {
        Command::Add(args) => add(*args, settings).await,
        Command::List(args) => list(args, settings).await,
        Command::Remove { name, hub } => remove(&name, &hub, settings).await,
    }
}

async fn add(AddArgs { folder, worker }: AddArgs, settings: &Settings) -> Result<()> {
    let (home, project) = (worker.hub().home()?, worker.to_project(folder).await?);
    let Project { name, dir, .. } = &project;
    let is_namesake =
        |it: &Project| it.name.to_lowercase() == name.to_lowercase() && it.dir != *dir;
    if let Some(other) = home.projects().into_iter().find(is_namesake) {
        bail!(
            "the project {name} is in {}; name this one with --project, or first run `agent-bridge project remove {name}`",
            other.dir.display()
        );
    }
    let (file, yes) = (RecipeFile::of(dir, &home.data_dir), worker.is_approved_unasked());
    let check = async |recipe| {
        of_project::configure_with(&project, recipe, &home, settings).await?.check().await
    };
    worker.give_trust(dir)?;
    if file.current()?.is_some() {
        check(recipe_approval::approve(&file, yes)?).await?;
    } else {
        let text = worker.proposal(dir).await?;
        check(file.parse(&text)?).await?;
        let heading =
            format!("{name} has no recipe. This one is proposed for {}", file.path.display());
        ensure!(
            recipe_approval::is_approved(&heading, &text, yes)?,
            "nothing was added; write the recipe yourself, or take this one with --yes"
        );
        file.create(&text)?;
        file.approve(&text)?;
    }
    tell_dropped_flags(&project, &home)?;
    home.add(&project)?;

    let Some(service) = Remote::find(&home).await? else {
        return Ok(say(format!(
            "Added {name}. It takes work once the service runs:\n  agent-bridge up"
        ))?);
    };
    service.reload().await?;
    report_start(&project, &home, &service).await
}

/// New flags replace all the earlier ones, which may have held a check or a sandbox.
fn tell_dropped_flags(project: &Project, home: &Home) -> Result<()> {
    let earlier = home.projects().into_iter().filter(|it| it.dir == project.dir);
    let mut dropped: Vec<_> = earlier.flat_map(|it| it.arguments).collect();
    dropped.retain(|word| !project.arguments.contains(word));
    if !dropped.is_empty() {
        say(plain(&format!("These earlier flags no longer apply: {}", dropped.join(" "))))?;
    }
    Ok(())
}

async fn report_start(project: &Project, home: &Home, service: &Remote) -> Result<()> {
    let (name, deadline) = (&project.name, Instant::now() + JOIN_TIMEOUT);
    let state = loop {
        let mut report = Remote::find(home).await?.context("the service has stopped")?.report;
        let state = report.projects.remove(&project.dir).unwrap_or_default();
        if state.has_joined || state.problem.is_some() || Instant::now() > deadline {
            break state;
        }
        sleep(POLL).await;
    };
    if let Some(problem) = state.problem {
        bail!(
            "{name} is added, but the service cannot start its worker: {problem}. If it starts from this shell, \
             `agent-bridge up` gives the service this shell's environment"
        );
    }
    for problem in service.inspect(&state.clis).await?.clis.into_values().flatten() {
        eprintln!("warning: {}", plain(&problem));
    }
    Ok(say(match state.has_joined {
        true => format!(
            "Added {name}. Say \"have {name} …\" to an agent on any machine, or run:\n  \
             agent-bridge delegate \"…\" --project {}",
            shlex::try_quote(name)?
        ),
        false => format!(
            "Added {name}. Its worker waits for the hub, and `agent-bridge status` says why."
        ),
    })?)
}

async fn list(args: ConsoleArgs, settings: &Settings) -> Result<()> {
    let (home, console) = (args.hub.home()?, args.open(settings)?);
    let states = Remote::find(&home).await?.map(|service| service.report.projects);
    let row = |project: Project| {
        let state = states.as_ref().and_then(|states| states.get(&project.dir));
        let state = match state {
            _ if project.problem(state).is_some() => "failing",
            None => "stopped",
            Some(ProjectState { has_joined: true, .. }) => "running",
            Some(ProjectState { has_joined: false, .. }) => "starting",
        };
        [project.name, state.into(), project.dir.display().to_string()]
    };
    let rows: Vec<_> = home.projects().into_iter().map(row).collect();
    let entries =
        rows.iter().map(|[name, state, dir]| json!({"name": name, "state": state, "dir": dir}));
    console.show(&json!({"projects": entries.collect::<Vec<_>>()}), || {
        if rows.is_empty() {
            return say("No projects. Run `agent-bridge project add` in a repository.");
        }
        table(&["PROJECT", "WORKER", "FOLDER"], rows.iter().map(|row| row.to_vec()))
    })
}

async fn remove(name: &str, hub: &HubArgs, settings: &Settings) -> Result<()> {
    let mut projects = hub.home()?.projects();
    projects.retain(|it| it.name.to_lowercase() == name.to_lowercase());
    ensure!(
        !projects.is_empty(),
        "there is no project {name:?} here; `agent-bridge project list` shows them"
    );
    withdraw(&projects, hub, settings).await?;
    Ok(say(format!(
        "Removed {}. `agent-bridge status` shows any tasks that it has left open.",
        projects[0].name
    ))?)
}

/// Stops the projects' workers for good, and tells the hub not to wait for them.
pub(super) async fn withdraw(
    projects: &[Project],
    hub: &HubArgs,
    settings: &Settings,
) -> Result<()> {
    let home = hub.home()?;
    let agents: Vec<_> = projects.iter().filter_map(|project| home.agent_of(project)).collect();
    projects.iter().try_for_each(|project| home.forget(project))?;
    if let Some(service) = Remote::find(&home).await? {
        service.reload().await?;
    }
    let rest = hub.rest(settings)?;
    for agent in agents {
        if let Err(error) = retire(&rest, agent).await {
            eprintln!(
                "warning: the hub still waits for the worker {agent}. Later, run `agent-bridge retire {agent}`. {}",
                plain(&error.message)
            );
        }
    }
    Ok(())
}

/// The hub refuses for as long as it has the worker as online.
async fn retire(hub: &Rest, agent: AgentId) -> Result<(), bridge_protocol::Error> {
    let deadline = Instant::now() + JOIN_TIMEOUT;
    loop {
        match hub.retire(agent).await {
            Err(error) if error.kind == ErrorKind::Conflict && Instant::now() < deadline => {
                sleep(POLL).await
            }
            Err(error) if error.kind == ErrorKind::AgentNotFound => return Ok(()),
            retired => return retired.map(drop),
        }
    }
}
