//! Reading a recipe's TOML. Every error names its line.

use std::{collections::HashSet, ops::Range};

use anyhow::{Context, Result, anyhow, bail, ensure};
use toml_edit::{Document, Item};

use super::Recipe;

const KEYS: [&str; 13] = [
    "providers",
    "model",
    "jobs",
    "permissions",
    "setup",
    "check",
    "reviewer",
    "fix_rounds",
    "allow",
    "budget_usd",
    "daily_budget_usd",
    "land",
    "wrap",
];

pub(super) fn recipe(text: &str) -> Result<Recipe> {
    let line = |span: Option<Range<usize>>| {
        text[..span.map_or(0, |it| it.start)].matches('\n').count() + 1
    };
    let document = Document::parse(text)
        .map_err(|error| anyhow!("line {}: {}", line(error.span()), error.message()))?;
    let (mut recipe, mut seen) = (Recipe::default(), HashSet::new());
    for (written, value) in document.iter() {
        let (key, line) = (
            written.to_lowercase().replace('-', "_"),
            line(document.key(written).and_then(|it| it.span())),
        );
        ensure!(seen.insert(key.clone()), "line {line}: `{key}` is given twice");
        set(&mut recipe, &key, value)
            .map_err(|error| anyhow!("line {line}: `{written}` {error}"))?;
    }
    Ok(recipe)
}

fn set(recipe: &mut Recipe, key: &str, value: &Item) -> Result<()> {
    match key {
        "providers" => recipe.providers = texts(value)?,
        "model" => recipe.model = text(value)?,
        "jobs" => recipe.jobs = Some(count(value, 1)?),
        "permissions" => {
            recipe.permissions = text(value)?.map(|it| choice(it, ["read", "edit"])).transpose()?
        }
        "setup" => recipe.setup = text(value)?,
        "check" => recipe.check = text(value)?,
        "reviewer" => recipe.reviewer = text(value)?,
        "fix_rounds" => recipe.fix_rounds = Some(count(value, 0)?),
        "allow" => recipe.allow = texts(value)?,
        "budget_usd" => recipe.budget_usd = Some(dollars(value)?),
        "daily_budget_usd" => recipe.daily_budget_usd = Some(dollars(value)?),
        "land" => {
            recipe.land = texts(value)?
                .into_iter()
                .map(|it| Ok(choice(it, ["merge", "pr"])?.parse()?))
                .collect::<Result<_>>()?
        }
        "wrap" => {
            recipe.wrap = match value.as_str() {
                Some(line) => shlex::split(line).context("has a quote that is not closed")?,
                None => texts(value)?,
            }
        }
        _ => {
            let likeness = |known: &&str| (strsim::jaro_winkler(key, known) * 1000.0) as u32;
            bail!(
                "is no key of a recipe; the nearest is `{}`",
                KEYS.into_iter().max_by_key(likeness).unwrap_or_default()
            )
        }
    }
    Ok(())
}

/// A blank text is the same as none.
fn text(value: &Item) -> Result<Option<String>> {
    let text = value.as_str().context("must be a text in quotes")?.trim();
    Ok((!text.is_empty()).then(|| text.into()))
}

/// One text stands for a list of one.
fn texts(value: &Item) -> Result<Vec<String>> {
    let list = match value.as_array() {
        Some(list) => list.iter().map(|it| it.as_str().map(String::from)).collect(),
        None => value.as_str().map(|text| vec![text.into()]),
    };
    list.context("must be a list of texts in quotes")
}

fn choice(text: String, [one, other]: [&str; 2]) -> Result<String> {
    let word = text.to_lowercase();
    ensure!(word == one || word == other, "takes \"{one}\" or \"{other}\", and not {text:?}");
    Ok(word)
}

fn count(value: &Item, least: u16) -> Result<u16> {
    let count = value.as_integer().and_then(|it| u16::try_from(it).ok()).filter(|it| *it >= least);
    count.with_context(|| format!("must be a whole number from {least} up"))
}

fn dollars(value: &Item) -> Result<f64> {
    let amount = value.as_float().or(value.as_integer().map(|it| it as f64));
    amount.filter(|it| it.is_finite() && *it > 0.0).context("must be a number of dollars above 0")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_loose_spelling_reads_as_the_clean_one() {
        let clean = "providers = [\"claude\"]\nfix_rounds = 0\npermissions = \"edit\"\nwrap = [\"mise\", \"a b\"]\nbudget_usd = 5.0";
        let loose = "\nProviders = 'claude'\n\nFIX-ROUNDS = 0\npermissions = 'Edit'\nwrap = 'mise \"a b\"'\nbudget_usd = 5\ncheck = ' '";
        assert_eq!(recipe(loose).unwrap(), recipe(clean).unwrap());
    }

    #[test]
    fn an_error_names_its_line_and_its_cause() {
        for (line, error) in [
            ("chek = 'make'", "line 3: `chek` is no key of a recipe; the nearest is `check`"),
            ("[worker]", "line 3: `worker` is no key"),
            ("check = make test", "line 3: "),
            ("check = ['make']", "line 3: `check` must be a text in quotes"),
            ("Jobs = 2", "line 3: `jobs` is given twice"),
            ("fix_rounds = -1", "line 3: `fix_rounds` must be a whole number from 0 up"),
            ("land = ['push']", "line 3: `land` takes \"merge\" or \"pr\", and not \"push\""),
        ] {
            let found =
                recipe(&format!("jobs = 1\n# A comment\n{line}\n")).unwrap_err().to_string();
            assert!(found.starts_with(error), "{found}");
        }
    }
}
