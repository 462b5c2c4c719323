//! Makes comparisons and conditions mean what they say. A step's output is text, and to Jinja any
//! text is greater than any number, and `0` or `no` is true.
//!
//! Jinja's operators cannot be replaced, so a template is rewritten to call functions instead:
//! `if a > 5 and b` becomes `if _compare(a, ">", 5) and _truth(b)`.

use std::ops::Range;

use minijinja::{
    Environment, Error, ErrorKind, State, Value, context,
    machinery::{Token, tokenize},
    value::{Rest, ValueKind},
};

pub(super) fn add_functions(jinja: &mut Environment) {
    jinja.add_function("_compare", compare);
    jinja.add_function("_truth", truth);
}

pub(super) fn rewrite(template: &str) -> Result<String, Error> {
    let mut tokens = Vec::new();
    for token in tokenize(template, false, Default::default()) {
        let (token, span) = token?;
        tokens.push((token, span.start_offset as usize..span.end_offset as usize));
    }
    let (mut edits, mut level, mut outer) = (Vec::new(), Level::default(), Vec::new());
    for (index, (token, place)) in tokens.iter().enumerate() {
        let word_at = |index: usize| match tokens.get(index) {
            Some((Token::Ident(word), _)) => *word,
            Some((Token::Dot, _)) => ".",
            _ => "",
        };
        let (before, after) = (word_at(index.wrapping_sub(1)), word_at(index + 1));
        match token {
            // An attribute or a test may have a keyword's name.
            Token::Ident(_) if before == "." || before == "is" => level.extend(place),
            Token::Ident("for") => level = Level { is_loop: true, ..Level::default() },
            Token::Ident("in") if level.is_loop => level = Level::default(),
            Token::Ident("not") if after == "in" => edits.push((place.clone(), String::new())),
            Token::Ident("in") if before == "not" => level.compare("not in", place, &mut edits),
            Token::Ident("in")
            | Token::Eq
            | Token::Ne
            | Token::Lt
            | Token::Lte
            | Token::Gt
            | Token::Gte => {
                level.compare(&template[place.clone()], place, &mut edits);
            }
            Token::Ident("if" | "elif" | "not") => {
                level.finish(&mut edits);
                level.is_condition = true;
            }
            Token::Ident("and" | "or") => level.finish(&mut edits),
            Token::ParenOpen | Token::BracketOpen | Token::BraceOpen => {
                level.extend(place);
                outer.push(std::mem::take(&mut level));
            }
            Token::ParenClose | Token::BracketClose | Token::BraceClose => {
                level.finish(&mut edits);
                level = outer.pop().unwrap_or_default();
                level.extend(place);
            }
            Token::Ident("else") | Token::Comma | Token::Colon | Token::Assign => {
                level.finish(&mut edits);
                level.is_condition = false;
            }
            Token::VariableStart | Token::BlockStart => level = Level::default(),
            Token::VariableEnd | Token::BlockEnd => level.finish(&mut edits),
            _ => level.extend(place),
        }
    }
    edits.sort_by_key(|(place, _)| (place.start, place.end));
    let mut rewritten = template.to_owned();
    for (place, text) in edits.into_iter().rev() {
        rewritten.replace_range(place, &text);
    }
    Ok(rewritten)
}

type Edits = Vec<(Range<usize>, String)>;

/// The expression that is being read within one pair of brackets.
#[derive(Default)]
struct Level {
    /// From the last keyword or comma to the last token.
    term: Option<Range<usize>>,
    has_comparison: bool,
    is_condition: bool,
    /// The next `in` belongs to `for`.
    is_loop: bool,
}

impl Level {
    fn extend(&mut self, place: &Range<usize>) {
        self.term.get_or_insert(place.clone()).end = place.end;
    }

    fn compare(&mut self, operator: &str, place: &Range<usize>, edits: &mut Edits) {
        self.has_comparison = true;
        edits.push((place.clone(), format!(", {operator:?}, ")));
    }

    fn finish(&mut self, edits: &mut Edits) {
        let Some(Range { start, end }) = self.term.take() else { return };
        let function = match std::mem::take(&mut self.has_comparison) {
            true => " _compare(",
            false if self.is_condition => " _truth(",
            false => return,
        };
        edits.extend([(start..start, function.into()), (end..end, ")".into())]);
    }
}

/// Takes operands with operators between them, as in `1 < a <= 5`.
fn compare(state: &State, chain: Rest<Value>) -> Result<bool, Error> {
    for link in chain.windows(3).step_by(2) {
        if !holds(state, &link[0], link[1].as_str().unwrap_or_default(), &link[2])? {
            return Ok(false);
        }
    }
    Ok(true)
}

fn holds(state: &State, left: &Value, operator: &str, right: &Value) -> Result<bool, Error> {
    if left.is_undefined() || right.is_undefined() {
        return Err(ErrorKind::UndefinedError.into());
    }
    let is_equal = |other: &Value| like(left, other) == like(other, left);
    let (left, right) = match operator {
        "==" | "!=" => return Ok(is_equal(right) == (operator == "==")),
        "in" | "not in" if right.kind() == ValueKind::Seq => {
            return Ok(right.try_iter()?.any(|item| is_equal(&item)) == (operator == "in"));
        }
        "in" | "not in" => (left.clone(), right.clone()),
        _ => match (number(left), number(right)) {
            (Some(left), Some(right)) => (left, right),
            _ if left.kind() == right.kind() => (left.clone(), right.clone()),
            _ => {
                let (left, right) = (format!("{left:?}"), format!("{right:?}"));
                let reason = format!("cannot compare {left:.80} {operator} {right:.80}");
                return Err(Error::new(ErrorKind::InvalidOperation, reason));
            }
        },
    };
    let expression = state.env().compile_expression_owned(format!("left {operator} right"))?;
    Ok(expression.eval(context! { left, right })?.is_true())
}

/// A text as the number or the boolean that it spells, if `other` is one.
fn like(value: &Value, other: &Value) -> Value {
    let spelt = match other.kind() {
        ValueKind::Number => number(value),
        ValueKind::Bool => boolean(value).map(Value::from),
        _ => None,
    };
    spelt.unwrap_or_else(|| value.clone())
}

fn truth(value: Value) -> bool {
    boolean(&value).unwrap_or_else(|| number(&value).unwrap_or(value).is_true())
}

fn number(value: &Value) -> Option<Value> {
    let Some(text) = value.as_str().map(str::trim) else {
        return value.is_number().then(|| value.clone());
    };
    let fraction = || text.parse::<f64>().ok().filter(|it| it.is_finite()).map(Value::from);
    text.parse::<i128>().ok().map(Value::from).or_else(fraction)
}

fn boolean(value: &Value) -> Option<bool> {
    match &*value.as_str()?.trim().to_lowercase() {
        "true" | "yes" | "on" => Some(true),
        "false" | "no" | "off" => Some(false),
        _ => None,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use crate::pipeline::templates::{Values, holds, render};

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
