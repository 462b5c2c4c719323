//! Reads a hook that is declared in `hooks/<name>/HOOK.md`, with its handler beside that file.

use std::path::Path;

use anyhow::Context;

use super::front_matter;
use crate::hooks::{Hook, Program};

/// The names that a handler may have, each with the start of the command that runs it.
const HANDLERS: [(&str, &str); 4] =
    [("handler.sh", "bash "), ("handler.py", "python3 "), ("handler.js", "node "), ("handler", "")];

pub(super) fn read(path: &Path) -> anyhow::Result<Vec<Hook>> {
    let (front, _) = front_matter::read(path)?;
    let mut handlers = HANDLERS.iter().map(|(name, runner)| (path.with_file_name(name), runner));
    let (handler, runner) = (handlers.find(|(handler, _)| handler.is_file()))
        .context("there is no handler.sh, handler.py, handler.js or handler beside it")?;
    let command = format!("{runner}{}", shlex::try_quote(&handler.to_string_lossy())?);
    let events = front.events.context("its front matter lists no events")?;
    let hook = |event: String| {
        let event = serde_json::from_value(event.into()).context("one of its events is unknown")?;
        let program = Program::Shell(command.clone());
        Hook::new(event, front.matcher.as_deref(), program, front.timeout, path.into())
    };
    Vec::from(events).into_iter().map(hook).collect()
}
