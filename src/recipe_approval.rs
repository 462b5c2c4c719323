//! Showing a recipe to its owner, who decides what may run.

use anyhow::{Context, Result, ensure};
use bridge_worker::{Recipe, RecipeFile};

use crate::terminal::{confirm, say};

/// Returns the recipe that is in force. One that is new or has changed is shown, and with `yes` approved unasked.
pub(crate) fn approve(file: &RecipeFile, yes: bool) -> Result<Recipe> {
    let (path, approved) = (file.path.display(), file.approved()?);
    let text = file
        .current()?
        .or(approved.clone())
        .with_context(|| format!("there is no recipe at {path}"))?;
    let recipe = file.parse(&text)?;
    if approved.as_ref() == Some(&text) {
        return Ok(recipe);
    }
    let how = if approved.is_some() { "has changed" } else { "is new" };
    if is_approved(&format!("The recipe {path} {how}"), &text, yes)? {
        file.approve(&text)?;
        return Ok(recipe);
    }
    ensure!(approved.is_some(), "the recipe is not approved; --yes approves it without asking");
    eprintln!("The recipe that you approved before stays in force.");
    Ok(file.in_force()?.unwrap_or_default())
}

/// Shows a recipe's text under a heading, and asks unless `yes`.
pub(crate) fn is_approved(heading: &str, text: &str, yes: bool) -> Result<bool> {
    let shown = bridge_text::escape_controls(text.trim_end()).replace('\n', "\n  ");
    say(format!(
        "{heading}:\n\n  {shown}\n\nIts setup and its check run code that a task's sender or its agent wrote, with \
         your rights."
    ))?;
    Ok(yes || confirm("Approve it?")?)
}
