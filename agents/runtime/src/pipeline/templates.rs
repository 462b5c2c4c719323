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
    jinja.set_formatter(|out, state, value| {
        if value.kind() == ValueKind::Bool {
            return Ok(write!(out, "{}", value.is_true())?);
        }
        escape_formatter(out, state, value)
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

/// Renders every string within a JSON value as a template.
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
        Value::Null | Value::Bool(_) | Value::Number(_) => value.clone(),
    })
}

pub(super) fn holds(condition: &str, values: &Values) -> anyhow::Result<bool> {
    let verdict = fill(&format!("{{% if {condition} %}}1{{% endif %}}"), values);
    Ok(verdict.with_context(|| format!("cannot decide {condition:?}"))? == "1")
}

/// The names of the values that a template reads.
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

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::{Values, holds, render};

    fn values() -> Values {
        let values =
            json!({"zero": "0", "ten": " 10", "nine": "9", "word": "no", "it": {"in": "3"}});
        serde_json::from_value(values).unwrap()
    }

    #[test]
    fn a_text_counts_as_what_it_spells() {
        let all_hold = [
            "zero < 5 and not zero > 5",
            "zero == 0 and zero == '0' and zero != 'x' and word != 0",
            "ten > nine and 8 < nine <= 9.5",
            "(nine|int + 2) * 2>21",
            "not(zero) and not word and not missing and nine",
            "word == false and word == 'no' and word < 'yes'",
            "zero in [0, 1] and nine not in [1] and 'o' in word and 'x' not in word",
            "it.in >= 3 and it['in'] is not none and 'in' in it",
            "(zero > 5 or ten > 5) and missing is not defined",
            "'a > b' | length == 5 and word[:1] == 'n'",
        ];
        for condition in all_hold {
            assert!(holds(condition, &values()).expect(condition), "{condition}");
            assert!(!holds(&format!("not ({condition})"), &values()).unwrap(), "{condition}");
        }
        for (condition, cause) in [("word > 5", "cannot compare"), ("missing == 1", "undefined")] {
            let error = format!("{:#}", holds(condition, &values()).unwrap_err());
            assert!(error.contains(cause), "{error}");
        }
    }

    #[test]
    fn only_a_templates_expressions_are_rewritten() {
        let template = "é if a > b {% for k, n in [[1, zero], [2, ten]] if n > 5 -%} {{ k }}{% endfor %} \
            {% set big = ten > 9 %}{{ big }} {{ 'y' if word else word or 'z' }} \
            {% raw %}{{ a > b }}{% endraw %}";
        assert_eq!(render(template, &values()).unwrap(), "é if a > b 2 true no {{ a > b }}");
    }
}
