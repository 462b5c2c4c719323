//! `hooks/<name>/HOOK.md`, and the handler beside it.

use std::path::Path;

use anyhow::Context;

use super::front_matter;
use crate::hooks::{Hook, Program};

/// Each with what runs it.
const HANDLERS: [(&str, &str); 4] =
    [("handler.sh", "bash "), ("handler.py", "python3 "), ("handler.js", "node "), ("handler", "")];

pub(super) fn read(path: &Path) -> anyhow::Result<Vec<Hook>> {
    let (front, _) = front_matter::read(path)?;
    let mut handlers = HANDLERS.iter().map(|(name, runner)| (path.with_file_name(name), runner));
    let (handler, runner) = (handlers.find(|(handler, _)| handler.is_file()))
        .context("there is no handler.sh, handler.py, handler.js or handler beside it")?;
    let command = format!("{runner}{}", shlex::try_quote(&handler.to_string_lossy())?);
    let hook = |event: String| {
        let moment =
            serde_json::from_value(event.into()).context("one of its events is unknown")?;
        Hook::new(
            moment,
            front.matcher.as_deref(),
            Program::Shell(command.clone()),
            front.timeout,
            path.into(),
        )
    };
    Vec::from(front.events.context("its front matter lists no events")?)
        .into_iter()
        .map(hook)
        .collect()
}
