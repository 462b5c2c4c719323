//! `agent-bridge status`

mod overview;

use std::io;

use anstyle::Style;
use bridge_protocol::{Agent, AgentStatus, QuestionKind, RecipeSummary, Task};
use bridge_service::HubState;

use self::overview::{Overview, ProjectView};
use super::up::RUN_BY_HAND;
use crate::{
    console_args::ConsoleArgs,
    settings::Settings,
    terminal::{ago, answer_command, owner_of, plain, say},
};

/// How many entries of a list fit on the screen.
const SHOWN: usize = 10;
const QUESTION_CHARS: usize = 160;

pub(crate) async fn run(args: ConsoleArgs, settings: &Settings) -> anyhow::Result<()> {
    let (home, url) = (args.hub.home()?, args.hub.url().to_string());
    let console = args.open(settings)?;
    let overview = Overview::gather(&home, url, &console.hub).await?;
    console.show(&overview, || {
        print_hub(&overview)?;
        heading("Projects")?;
        if overview.projects.is_empty() {
            entry("None. Run `agent-bridge project add` in a repository.", [])?;
        }
        overview.projects.iter().try_for_each(print_project)?;
        if overview.hub_problem.is_none() {
            print_needs(&overview)?;
            print_changes(&overview.to_review)?;
        }
        Ok(())
    })
}

fn print_hub(Overview { url, hub_problem, service, .. }: &Overview) -> io::Result<()> {
    heading("Hub")?;
    let state = service.as_ref().map(|report| &report.hub);
    let (role, remark) = match state {
        None | Some(HubState::Starting) => ("", None),
        Some(HubState::Serving { .. }) => (", kept by the service", None),
        Some(HubState::Joined) => (", which this machine has joined", None),
        Some(HubState::RunByHand) => ("", Some(RUN_BY_HAND.to_owned())),
        Some(HubState::Failed { problem }) => {
            ("", Some(format!("The service cannot start it: {problem}.")))
        }
    };
    let is_explained = matches!(state, Some(HubState::Failed { .. }));
    entry(
        &format!("{url}{role}"),
        remark.into_iter().chain(hub_problem.clone().filter(|_| !is_explained)),
    )?;
    let ours = env!("CARGO_PKG_VERSION");
    match service {
        None => entry("The service is not running.", ["agent-bridge up".into()]),
        Some(report) if report.version != ours => entry(
            &format!("The service has version {}, and this is {ours}.", report.version),
            ["agent-bridge up".into()],
        ),
        Some(_) => Ok(()),
    }
}

fn print_project(project: &ProjectView) -> io::Result<()> {
    let ProjectView { name, dir, worker, runs, queued, problems } = project;
    let place = match (dir, worker.as_ref().and_then(|it| it.machine.as_ref())) {
        (Some(dir), _) => format!("in {}", dir.display()),
        (None, machine) => format!("on {}", machine.map_or("another machine", String::as_str)),
    };
    let state = match worker.as_ref().filter(|it| it.status != AgentStatus::Offline) {
        Some(worker) => {
            worker.pause(chrono::Utc::now()).unwrap_or(format!("{} running", runs.len()))
        }
        None => "offline".into(),
    };
    let recipe = worker.as_ref().and_then(recipe_of);
    let owner = worker.as_ref().map(|worker| format!("Owner: {}", owner_of(worker)));
    let runs = runs
        .iter()
        .map(|task| format!("{}  {}  (agent-bridge logs {0} --follow)", task.id, task.title));
    entry(
        &format!("{name} {place}: {state}, {queued} queued"),
        owner.into_iter().chain(recipe).chain(runs).chain(problems.clone()),
    )
}

fn recipe_of(worker: &Agent) -> Option<String> {
    let RecipeSummary { jobs, setup, check, reviewer, daily_budget_usd, .. } =
        worker.recipe.as_deref()?;
    let engine = if worker.providers.is_empty() {
        "a command".into()
    } else {
        worker.providers.join(" or ")
    };
    let parts = [
        Some(format!("{engine}, {jobs} at a time")),
        setup.as_ref().map(|line| format!("setup `{line}`")),
        Some(check.as_ref().map_or("no check".into(), |line| format!("check `{line}`"))),
        reviewer.as_ref().map(|name| format!("reviewed by {name}")),
        daily_budget_usd.map(|usd| format!("${usd} a day")),
    ];
    Some(format!("Recipe: {}", parts.into_iter().flatten().collect::<Vec<_>>().join(", ")))
}

fn print_needs(Overview { held_up, agents_in_need, .. }: &Overview) -> io::Result<()> {
    heading("Needs you")?;
    if held_up.is_empty() && agents_in_need.is_empty() {
        return entry("Nothing.", []);
    }
    for agent in agents_in_need.iter().take(SHOWN) {
        let resume = agent.paused_until.map(|_| format!("agent-bridge resume {}", agent.id));
        entry(&agent.address(), agent.attention.clone().into_iter().chain(resume))?;
    }
    for task in held_up.iter().take(SHOWN) {
        entry(&format!("{}  {}", task.id, task.title), need_of(task))?;
    }
    more(agents_in_need.len(), "agent-bridge agents")?;
    more(held_up.len(), "agent-bridge tasks --held-up")
}

/// What a task waits for, and the next command.
fn need_of(task: &Task) -> [String; 2] {
    let (id, holder) = (task.id, task.to_name.as_deref().unwrap_or("nobody"));
    if task.awaits_acceptance {
        let next = format!(
            "agent-bridge task {id}, and then agent-bridge accept {id} or agent-bridge decline {id}"
        );
        return [format!("{} asks {holder} to do it.", task.from_owner), next];
    }
    if let Some(question) = &task.question {
        // An approval is answered only after all of it has been read.
        let (what, next) = match question.kind {
            QuestionKind::Approval => {
                ("It needs approval", format!("agent-bridge task {id}, and then "))
            }
            QuestionKind::Question => ("It asks", String::new()),
        };
        let words = question.text.split_whitespace().collect::<Vec<_>>().join(" ");
        let words = bridge_text::shorten(&words, QUESTION_CHARS);
        return [format!("{what}: {words}"), next + &answer_command(task, question)];
    }
    if task.awaits_agent {
        let next = format!("agent-bridge up on that agent's machine, or agent-bridge cancel {id}");
        let what = match task.to_name {
            Some(_) => format!("It is held up, because {holder} is offline."),
            None => "It is held up, because no agent that could take it is available.".into(),
        };
        return [what, next];
    }
    let what = task.attention.clone().unwrap_or(format!("It has stalled with {holder}."));
    [what, format!("agent-bridge task {id}")]
}

fn print_changes(tasks: &[Task]) -> io::Result<()> {
    heading("To review")?;
    if tasks.is_empty() {
        return entry("Nothing.", []);
    }
    for task in tasks.iter().take(SHOWN) {
        let (id, summary) =
            (task.id, task.change.as_ref().map(|it| it.summary()).unwrap_or_default());
        let holder = task.to_name.as_deref().unwrap_or_default();
        let facts = format!("{} {} by {holder}: {summary}", task.status, ago(task.updated_at));
        let next = format!(
            "agent-bridge task {id} --diff, and then agent-bridge merge {id} or agent-bridge dismiss {id}"
        );
        entry(&format!("{id}  {}", task.title), [facts, next])?;
    }
    more(tasks.len(), "agent-bridge tasks --review waiting")
}

fn heading(text: &str) -> io::Result<()> {
    let bold = Style::new().bold();
    say(format!("{bold}{text}{bold:#}"))
}

fn entry(first: &str, details: impl IntoIterator<Item = String>) -> io::Result<()> {
    say(format!("  {}", plain(first)))?;
    details.into_iter().try_for_each(|line| say(format!("      {}", plain(&line))))
}

fn more(count: usize, command: &str) -> io::Result<()> {
    if count > SHOWN { entry(&format!("There are more: {command}"), []) } else { Ok(()) }
}
