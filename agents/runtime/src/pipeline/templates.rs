//! Templates and conditions over a run's values.

use std::{collections::HashSet, sync::LazyLock};

use anyhow::Context;
use minijinja::{
    Environment, UndefinedBehavior, escape_formatter,
    value::{Serde, ValueKind},
};
use serde_json::{Map, Value};

use super::conditions;

pub(super) type Values = Map<String, Value>;

static JINJA: LazyLock<Environment> = LazyLock::new(|| {
    let mut jinja = Environment::new();
    jinja.set_undefined_behavior(UndefinedBehavior::SemiStrict);
    conditions::add_functions(&mut jinja);
    // Jinja would print `true` as Python does, with a capital.
    jinja.set_formatter(|out, state, value| match value.kind() {
        ValueKind::Bool => Ok(write!(out, "{}", value.is_true())?),
        _ => escape_formatter(out, state, value),
    });
    jinja
});

pub(super) fn render(template: &str, values: &Values) -> anyhow::Result<String> {
    fill(template, values).with_context(|| format!("cannot fill in {template:?}"))
}

fn fill(template: &str, values: &Values) -> Result<String, minijinja::Error> {
    // Jinja drops one line break at the end, and a command's stdin may need it.
    JINJA.render_str(&conditions::rewrite(&format!("{template}\n"))?, Serde(values))
}

/// Every text within it is a template.
pub(super) fn render_within(value: &Value, values: &Values) -> anyhow::Result<Value> {
    Ok(match value {
        Value::String(template) => render(template, values)?.into(),
        Value::Array(items) => {
            items.iter().map(|it| render_within(it, values)).collect::<Result<_, _>>()?
        }
        Value::Object(fields) => {
            let fields =
                fields.iter().map(|(name, it)| anyhow::Ok((name, render_within(it, values)?)));
            fields.collect::<Result<_, _>>()?
        }
        other => other.clone(),
    })
}

pub(super) fn holds(condition: &str, values: &Values) -> anyhow::Result<bool> {
    let verdict = fill(&format!("{{% if {condition} %}}1{{% endif %}}"), values);
    Ok(verdict.with_context(|| format!("cannot decide {condition:?}"))? == "1")
}

/// The values that a template reads.
pub(super) fn variables(template: &str) -> anyhow::Result<HashSet<String>> {
    let parsed =
        JINJA.template_from_str(template).with_context(|| format!("{template:?} is broken"))?;
    let mut names = parsed.undeclared_variables(false);
    names.retain(|name| JINJA.globals().all(|(global, _)| global != name));
    Ok(names)
}

pub(super) fn is_template(text: &str) -> bool {
    text.contains("{{") || text.contains("{%")
}
