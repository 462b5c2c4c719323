//! `agent-bridge doctor`

use std::{collections::BTreeSet, env};

use anyhow::ensure;
use bridge_client::{HubUrl, Rest, machine_name};
use bridge_llm::Failure;
use bridge_protocol::{ErrorKind, Role};
use bridge_providers::{Capability, Provider, settings::Finding};
use bridge_service::{HTTP_PROXY_VARIABLES, Home, HubState, Remote};

use super::setup::{installed, proxy_path};
use crate::{hub_args::HubArgs, model_args::ModelChoice, settings::Settings, terminal::plain};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    hub: HubArgs,
    #[command(flatten)]
    model: ModelChoice,
}

/// Prints each finding, and counts the failures.
#[derive(Default)]
struct Report {
    failures: usize,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let mut report = Report::default();
    let home = args.hub.home()?;
    let endpoint = args.hub.endpoint(settings)?;
    let (url, rest) = (endpoint.url().clone(), Rest::new(endpoint)?);
    let has_hub = report.check_hub(&rest, &url).await;

    let is_waking_off =
        settings.value("BRIDGE_WAKE").is_some_and(|value| value.eq_ignore_ascii_case("off"));
    let providers = installed();
    if providers.is_empty() {
        report.note("No agent CLI is on your PATH. Workers that run a command need none.");
    }
    for provider in providers {
        if matches!(provider.is_set_up(), Ok(false)) {
            let setup = setup_command(provider);
            report.note(format!("{provider} is not set up. To put it on the hub, run `{setup}`."));
        } else if report.check_setup(provider).await {
            report.check_waking(provider, is_waking_off);
        }
    }
    report.check_model(&args.model, settings).await;
    report.check_service(&home).await?;
    if has_hub {
        report.check_conversations(&rest).await;
    }
    ensure!(report.failures == 0, "{} of the checks failed", report.failures);
    Ok(())
}

impl Report {
    /// Returns whether the hub answers to this machine's token.
    async fn check_hub(&mut self, rest: &Rest, url: &HubUrl) -> bool {
        let me = match rest.whoami().await {
            Ok(me) => me,
            Err(error) if error.kind == ErrorKind::Forbidden => {
                self.fail(error, &format!("agent-bridge join {url} --token TOKEN"));
                return false;
            }
            Err(error) => {
                self.fail(error.message.trim_end_matches(url.advice()).trim_end(), url.advice());
                return false;
            }
        };
        self.pass(format!(
            "The hub at {url} knows this machine as {:?}, with the role {}.",
            me.name, me.role
        ));
        if matches!(me.role, Role::Member | Role::Viewer) {
            self.fail(
                format!("A {}'s token cannot register agents.", me.role),
                "join with an agent's token",
            );
        }
        let ours = env!("CARGO_PKG_VERSION");
        if me.version != ours {
            self.note(format!("The hub is version {}, and this is {ours}.", me.version));
        }
        if rest.get::<serde_json::Value>("/health", &[]).await.is_err() {
            self.fail(
                "The hub cannot write to its database.",
                "see its log, and the free space on its disk",
            );
        }
        true
    }

    /// Returns whether the CLI is new enough, and has all that `setup` would give it.
    async fn check_setup(&mut self, provider: Provider) -> bool {
        let setup = setup_command(provider);
        let version = match provider.check_version().await {
            Ok(Some(version)) => version.to_string(),
            Ok(None) => "of an unknown version".into(),
            Err(error) => {
                self.fail(format!("{error:#}"), &format!("do that, and then `{setup}`"));
                return false;
            }
        };
        let missing = match proxy_path().and_then(|proxy| provider.plan_setup(Some(&proxy), None)) {
            Ok(edits) => edits,
            Err(error) => {
                self.fail(format!("{error:#}"), &format!("mend that, and then `{setup}`"));
                return false;
            }
        };
        if let Some(edit) = missing.first() {
            self.fail(
                format!("{provider} is only partly set up in {}.", edit.path.display()),
                &setup,
            );
            return false;
        }
        self.pass(format!("{provider} {version} has the server, the hooks and the permission."));
        true
    }

    fn check_waking(&mut self, provider: Provider, is_off: bool) {
        if is_off {
            return self.note(format!("{provider} is never woken, because BRIDGE_WAKE is off."));
        }
        match provider.check_waking(&env::current_dir().unwrap_or_default()) {
            Some(Finding::Pass(finding)) => self.pass(finding),
            Some(Finding::Note(finding)) => self.note(finding),
            Some(Finding::Fail { problem, fix }) => self.fail(problem, fix),
            None => {}
        }
    }

    /// Has the built-in agent's model, if one is set, make one small tool call.
    async fn check_model(&mut self, choice: &ModelChoice, settings: &Settings) {
        let model = match choice.connect(settings) {
            Ok(Some(model)) => model,
            Ok(None) => return,
            Err(error) => return self.fail("The model is not set up.", &format!("{error:#}")),
        };
        let failure = match model.calls_tools().await {
            Ok(true) => return self.pass(format!("The model {model:?} calls tools.")),
            Ok(false) => {
                let fix = "choose a model that is trained to call tools; llama.cpp needs --jinja";
                return self.fail(format!("The model {model:?} answers, but calls no tool."), fix);
            }
            Err(failure) => failure,
        };
        let fix = match failure {
            Failure::Unauthorized(_) => "check AGENT_API_KEY",
            Failure::Unpaid(_) => "add credit to the account, or wait for its quota",
            Failure::Transient { .. } => "check AGENT_BASE_URL, or try again later",
            Failure::ContextFull(_) | Failure::ImageRefused(_) | Failure::Permanent(_) => {
                "check AGENT_MODEL, AGENT_PROVIDER and AGENT_BASE_URL"
            }
        };
        self.fail(settings.secrets().redact(format!("The model {model:?} failed: {failure}")), fix);
    }

    /// Asks the service what it finds, because it has another environment than this shell.
    async fn check_service(&mut self, home: &Home) -> anyhow::Result<()> {
        const REFRESH: &str = "run `agent-bridge up` in a shell in which that works";
        let Some(service) = Remote::find(home).await? else {
            match home.projects().is_empty() {
                true => self.note("The service is not running. `agent-bridge up` starts it."),
                false => self.fail(
                    "The service is not running, so no project takes work.",
                    "agent-bridge up",
                ),
            }
            return Ok(());
        };
        self.pass(format!("The service is running. Its log is {}.", home.log_path().display()));
        if let HubState::Failed { problem } = &service.report.hub {
            self.fail("The service cannot start its hub.", problem);
        }
        for project in home.projects() {
            if let Some(problem) = project.problem(service.report.projects.get(&project.dir)) {
                self.fail(format!("The project {} takes no tasks.", project.name), &problem);
            }
        }
        let here = Capability::Headless
            .providers()
            .map(Provider::program)
            .filter(|it| which::which(it).is_ok());
        let used = service.report.clis();
        let programs: BTreeSet<_> = here.map(String::from).chain(used.clone()).collect();
        let inside = service.inspect(&Vec::from_iter(programs)).await?;
        for (program, problem) in &inside.clis {
            match problem {
                None => self.pass(format!("The service can run `{program}`.")),
                Some(problem) if used.contains(program) => {
                    self.fail(
                        format!("In the service: {problem}."),
                        &format!("do that, or {REFRESH}"),
                    );
                }
                Some(problem) => self.note(format!("In the service: {problem}. Or {REFRESH}.")),
            }
        }
        if !inside.has_git {
            self.fail("The service finds no `git`.", REFRESH);
        }
        for name in HTTP_PROXY_VARIABLES {
            if env::var(name).ok().as_ref() != inside.proxy_variables.get(name) {
                self.fail(
                    format!("The service has another {name} than this shell."),
                    "agent-bridge up",
                );
            }
        }
        Ok(())
    }

    /// Shows what this machine's open conversations really report to the hub.
    async fn check_conversations(&mut self, rest: &Rest) {
        let agents = rest.agents(&[("live", Some("true".into()))]).await;
        let here = machine_name().map(|name| name.to_string());
        for agent in agents.into_iter().flatten().filter(|agent| agent.machine == here) {
            let name = agent.address();
            if let Some(need) = agent.attention {
                self.fail(format!("{name}: {need}"), "look at that conversation");
            } else if let Some(route) = agent.wake {
                self.pass(format!("{name} is online, and is woken by {route}."));
            } else {
                self.note(format!("{name} is online, and cannot be woken."));
            }
        }
    }

    fn pass(&self, finding: impl ToString) {
        println!("ok    {}", plain(&finding.to_string()));
    }

    fn note(&self, finding: impl ToString) {
        println!("note  {}", plain(&finding.to_string()));
    }

    fn fail(&mut self, finding: impl ToString, fix: &str) {
        println!("FAIL  {}\n      Fix: {}", plain(&finding.to_string()), plain(fix));
        self.failures += 1;
    }
}

fn setup_command(provider: Provider) -> String {
    format!("agent-bridge setup {}", provider.program())
}
