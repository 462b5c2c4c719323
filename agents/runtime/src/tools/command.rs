//! The tool that runs a shell command.

use std::time::Duration;

use anyhow::bail;
use bridge_text::Excerpt;

use super::PAGE_BYTES;
use crate::{root::Root, secrets::Secrets};

const DEFAULT_TIMEOUT_SECONDS: u64 = 120;
const MAX_TIMEOUT_SECONDS: u64 = 1800;

pub(crate) async fn execute(
    script: &str,
    seconds: Option<u64>,
    root: &Root,
    secrets: &Secrets,
) -> anyhow::Result<String> {
    let seconds = seconds.unwrap_or(DEFAULT_TIMEOUT_SECONDS).clamp(1, MAX_TIMEOUT_SECONDS);
    // Merging the two streams keeps each error in its place among the output.
    let script =
        if cfg!(windows) { format!("({script}) 2>&1") } else { format!("exec 2>&1; {script}") };
    let mut command = secrets.shell(&script);
    root.configure(&mut command);

    let mut output = Excerpt::new(PAGE_BYTES);
    let run = bridge_process::run(command, "", |bytes| {
        output.add(bytes);
        Ok(())
    });
    let failure = match tokio::time::timeout(Duration::from_secs(seconds), run).await {
        Ok(Ok(end)) if end.status.success() => return Ok(output.to_string()),
        Ok(Ok(end)) => format!("the command failed ({}) {}", end.status, end.stderr),
        Ok(Err(error)) => format!("the command was stopped: {error}"),
        Err(_) => format!("the command timed out after {seconds} s, and was killed"),
    };
    bail!("{}\n{output}", failure.trim_end())
}
