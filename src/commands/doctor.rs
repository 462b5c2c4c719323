//! `agent-bridge doctor`

use anyhow::ensure;
use bridge_client::{HubUrl, Rest, machine_name};
use bridge_protocol::ErrorKind;
use bridge_providers::{Provider, claude, settings};

use super::setup::{installed, proxy_path};
use crate::{hub_args::HubArgs, settings::Settings, terminal::plain};

#[derive(clap::Args)]
pub(crate) struct Args {
    #[command(flatten)]
    hub: HubArgs,
}

#[derive(Default)]
struct Findings {
    failures: usize,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let mut findings = Findings::default();
    let endpoint = args.hub.endpoint(settings)?;
    let (url, rest) = (endpoint.url().clone(), Rest::new(endpoint)?);
    let has_hub = findings.check_hub(&rest, &url).await;

    let is_off =
        settings.secret("BRIDGE_WAKE").is_some_and(|value| value.eq_ignore_ascii_case("off"));
    let providers = installed();
    if providers.is_empty() {
        findings.note("No agent CLI is on your PATH. Workers that run a command need none.");
    }
    for provider in providers {
        if matches!(settings::is_wired(provider), Ok(false)) {
            let setup = format!("agent-bridge setup {}", provider.program());
            findings
                .note(format!("{provider} is not set up. To put it on the hub, run `{setup}`."));
        } else if findings.check_wiring(provider).await {
            findings.check_route(provider, is_off).await;
        }
    }
    if has_hub {
        findings.check_conversations(&rest).await;
    }
    ensure!(findings.failures == 0, "{} of the checks failed", findings.failures);
    Ok(())
}

impl Findings {
    async fn check_hub(&mut self, rest: &Rest, url: &HubUrl) -> bool {
        let me = match rest.whoami().await {
            Ok(me) => me,
            Err(error) if error.kind == ErrorKind::Forbidden => {
                return self.fail(error, &format!("agent-bridge join {url} --token TOKEN"));
            }
            Err(error) => {
                let finding = error.message.trim_end_matches(url.advice()).trim_end();
                return self.fail(finding, url.advice());
            }
        };
        self.pass(format!(
            "The hub at {url} knows this machine as {:?}, with the role {}.",
            me.name, me.role
        ));
        if me.role == "viewer" {
            self.fail("A viewer's token cannot register agents.", "join with an agent's token");
        }
        if me.version != env!("CARGO_PKG_VERSION") {
            self.note(format!(
                "The hub is version {}, and this is {}.",
                me.version,
                env!("CARGO_PKG_VERSION")
            ));
        }
        if rest.get::<serde_json::Value>("/health", &[]).await.is_err() {
            self.fail(
                "The hub cannot write to its database.",
                "see its log, and the free space on its disk",
            );
        }
        true
    }

    async fn check_wiring(&mut self, provider: Provider) -> bool {
        let setup = format!("agent-bridge setup {}", provider.program());
        let version = match provider.check_version().await {
            Ok(version) => {
                version.map_or("of an unknown version".into(), |version| version.to_string())
            }
            Err(error) => {
                return self.fail(format!("{error:#}"), &format!("do that, and then `{setup}`"));
            }
        };
        match proxy_path().and_then(|proxy| settings::plan(provider, Some(&proxy))) {
            Ok(edits) if edits.is_empty() => self.pass(format!(
                "{provider} {version} has the server, the hooks and the permission."
            )),
            Ok(edits) => self.fail(
                format!("{provider} is only partly set up in {}.", edits[0].path.display()),
                &setup,
            ),
            Err(error) => {
                self.fail(format!("{error:#}"), &format!("mend that, and then `{setup}`"))
            }
        }
    }

    async fn check_route(&mut self, provider: Provider, is_off: bool) -> bool {
        let here = std::env::current_dir().unwrap_or_default();
        match provider {
            _ if is_off => self.note(format!("{provider} is never woken, because BRIDGE_WAKE is off.")),
            Provider::Claude if claude::takes_messages(&here) => {
                self.pass("Claude Code is woken through its inbox socket, with a hook as fallback.")
            }
            Provider::Claude => self.fail(
                "Claude Code is not woken, because its crossSessionInbound setting turns messages away.",
                "set it to \"accept\", or set BRIDGE_WAKE=off if that is what you want",
            ),
            Provider::Codex if !bridge_providers::codex::can_queue().await => {
                self.fail("This Codex has no `codex queue`, by which it is woken.", "npm install -g @openai/codex")
            }
            Provider::Codex if !settings::codex_hooks_are_reviewed().unwrap_or(false) => self.fail(
                "Codex runs no hooks until you have reviewed them, so it is woken only after it has used a tool of ours.",
                "start `codex`, and trust the hooks when it asks",
            ),
            Provider::Codex => self.pass("Codex is woken by `codex queue`, from its first prompt on."),
            Provider::Gemini => self.note("Gemini CLI is woken only if you start it with `agent-bridge gateway open gemini`. Elsewhere its hooks show waiting work around each turn."),
        }
    }

    /// What this machine's open conversations really report.
    async fn check_conversations(&mut self, rest: &Rest) {
        let agents = rest.agents(&[("live", Some("true".into()))]).await;
        let here = machine_name().map(|name| name.to_string());
        for agent in agents.into_iter().flatten().filter(|agent| agent.machine == here) {
            let name = agent.address();
            match (agent.attention, agent.wake) {
                (Some(need), _) => {
                    self.fail(format!("{name}: {need}"), "look at that conversation")
                }
                (None, Some(route)) => {
                    self.pass(format!("{name} is online, and is woken by {route}."))
                }
                (None, None) => self.note(format!("{name} is online, and cannot be woken.")),
            };
        }
    }

    fn pass(&self, finding: impl ToString) -> bool {
        println!("ok    {}", plain(&finding.to_string()));
        true
    }

    fn note(&self, finding: impl ToString) -> bool {
        println!("note  {}", plain(&finding.to_string()));
        true
    }

    fn fail(&mut self, finding: impl ToString, fix: &str) -> bool {
        println!("FAIL  {}\n      Fix: {fix}", plain(&finding.to_string()));
        self.failures += 1;
        false
    }
}
