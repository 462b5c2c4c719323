//! Pushing a change, and opening its pull request through GitHub's `gh`.

use std::{io::ErrorKind, path::Path};

use anyhow::{Context, Result, bail, ensure};
use bridge_process::Environment;
use bridge_protocol::Layer;
use bridge_text::{Excerpt, prose};
use tokio::process::Command;

use super::Landing;

/// GitHub takes a body of 65,536 characters, and a title of 256.
const BODY_BYTES: usize = 60_000;
const TITLE_CHARS: usize = 250;

impl Landing {
    /// Returns the pull request's address. `consent` is shown the user's own work, if that would be pushed too.
    pub async fn open_pull_request(
        &self,
        unattended: Option<&Environment>,
        consent: impl FnOnce(&str) -> Result<()>,
    ) -> Result<String> {
        let (dir, outgoing) =
            (self.repository.top(), self.repository.plan_push(&self.stack).await?);
        // This comes first, so that nothing is pushed if `gh` is missing or signed out.
        let head = format!("--head={}", outgoing.branch);
        let open =
            gh(dir, &["pr", "list", &head, "--json=url", "--jq=.[0].url // empty"], "").await?;
        if !outgoing.own_work.is_empty() {
            consent(&outgoing.own_work.join("\n"))?;
        }
        outgoing.push(unattended).await?;
        if !open.is_empty() {
            return Ok(open);
        }
        let title =
            format!("--title={}", bridge_text::shorten(&title_of(&self.stack), TITLE_CHARS));
        let base = outgoing.target.as_ref().map(|branch| format!("--base={branch}"));
        let arguments =
            ["pr", "create", &head, &title, "--body-file=-"].into_iter().chain(base.as_deref());
        let created = gh(dir, &arguments.collect::<Vec<_>>(), &body_of(self)).await;
        created.with_context(|| {
            format!("the branch {} is pushed, but has no pull request", outgoing.branch)
        })
    }
}

/// Returns the last line of its output.
async fn gh(dir: &Path, arguments: &[&str], input: &str) -> Result<String> {
    let mut command = Command::new("gh");
    command
        .args(arguments)
        .current_dir(dir)
        .env("GH_PROMPT_DISABLED", "1")
        .stdin(std::process::Stdio::piped());
    let output = match bridge_process::capture(&mut command, input.as_bytes()).await {
        Err(error) if error.kind() == ErrorKind::NotFound => {
            bail!(
                "`pr` needs GitHub's `gh`; install it from https://cli.github.com, and run `gh auth login`"
            )
        }
        output => output.context("cannot run `gh`")?,
    };
    let complaint = prose(String::from_utf8_lossy(&output.stderr).trim());
    ensure!(output.status.success(), "`gh {} {}` failed: {complaint}", arguments[0], arguments[1]);
    Ok(String::from_utf8_lossy(&output.stdout).lines().last().unwrap_or_default().into())
}

/// That of the first task on the change's branch. A follow-up's says only how it revises that one.
fn title_of(stack: &[Layer]) -> String {
    let branch = stack.last().map(|it| &it.change.branch);
    stack
        .iter()
        .find(|it| Some(&it.change.branch) == branch)
        .map(|it| it.title.to_string())
        .unwrap_or_default()
}

/// The agent's words go into a block of code, where they mention nobody and close no issue.
fn body_of(Landing { task, stack, .. }: &Landing) -> String {
    let changes = stack.iter().map(|it| format!("- {}: {}\n", it.task, it.change.summary()));
    let result = Excerpt::of(task.result.as_deref().unwrap_or_default(), BODY_BYTES / 2);
    let quoted: String = prose(&result).lines().map(|line| format!("    {line}\n")).collect();
    format!(
        "Its agent says:\n\n{}\nMade through Agent Bridge:\n\n{}",
        bridge_text::prefix(&quoted, BODY_BYTES),
        changes.collect::<String>()
    )
}
