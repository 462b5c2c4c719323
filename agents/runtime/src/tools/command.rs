//! Running a shell command.

use std::time::Duration;

use anyhow::bail;
use bridge_process::Excerpt;

use super::PAGE_BYTES;
use crate::{Secrets, root::Root};

const DEFAULT_SECONDS: u64 = 120;
const LONGEST_SECONDS: u64 = 1800;

pub(super) async fn execute(
    script: &str,
    seconds: Option<u64>,
    root: &Root,
    secrets: &Secrets,
) -> anyhow::Result<String> {
    let seconds = seconds.unwrap_or(DEFAULT_SECONDS).clamp(1, LONGEST_SECONDS);
    // One stream keeps errors in their place among the output.
    let mut command = match cfg!(windows) {
        true => secrets.shell(&format!("({script}) 2>&1")),
        false => secrets.shell(&format!("exec 2>&1; {script}")),
    };
    root.place(&mut command);

    let mut output = Excerpt::new(PAGE_BYTES);
    let run = bridge_process::run(command, "", |bytes| {
        output.add(bytes);
        Ok(())
    });
    let trouble = match tokio::time::timeout(Duration::from_secs(seconds), run).await {
        Ok(Ok(end)) if end.status.success() => return Ok(output.to_string()),
        Ok(Ok(end)) => format!("the command failed ({}) {}", end.status, end.stderr),
        Ok(Err(error)) => format!("the command was stopped: {error}"),
        Err(_) => format!("the command timed out after {seconds} s, and was killed"),
    };
    bail!("{}\n{output}", trouble.trim_end())
}
