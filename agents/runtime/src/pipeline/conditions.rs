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
    let mut edits = Edits::new();
    let mut level = Level::default();
    let mut outer = Vec::new();
    for (index, (token, range)) in tokens.iter().enumerate() {
        let word_at = |index: usize| match tokens.get(index) {
            Some((Token::Ident(word), _)) => *word,
            Some((Token::Dot, _)) => ".",
            _ => "",
        };
        let (before, after) = (word_at(index.wrapping_sub(1)), word_at(index + 1));
        match Role::of(token, before, after) {
            Role::Operand => level.extend(range),
            Role::For => level = Level { is_loop: true, ..Level::default() },
            Role::In if level.is_loop => level = Level::default(),
            Role::In if before == "not" => level.compare("not in", range, &mut edits),
            Role::In | Role::Comparison => {
                level.compare(&template[range.clone()], range, &mut edits)
            }
            Role::NotBeforeIn => edits.push((range.clone(), String::new())),
            Role::StartsCondition => {
                level.finish(&mut edits);
                level.is_condition = true;
            }
            Role::EndsTerm => level.finish(&mut edits),
            Role::EndsCondition => {
                level.finish(&mut edits);
                level.is_condition = false;
            }
            Role::OpensBracket => {
                level.extend(range);
                outer.push(std::mem::take(&mut level));
            }
            Role::ClosesBracket => {
                level.finish(&mut edits);
                level = outer.pop().unwrap_or_default();
                level.extend(range);
            }
            Role::OpensTag => level = Level::default(),
        }
    }
    edits.sort_by_key(|(range, _)| (range.start, range.end));
    let mut rewritten = template.to_owned();
    for (range, text) in edits.into_iter().rev() {
        rewritten.replace_range(range, &text);
    }
    Ok(rewritten)
}

/// The ranges of a template to replace, each with its new text.
type Edits = Vec<(Range<usize>, String)>;

/// What a token means to the rewriting.
enum Role {
    /// Any part of an operand, and every token that is left as it is.
    Operand,
    For,
    In,
    NotBeforeIn,
    Comparison,
    StartsCondition,
    /// The term is over, but a condition that it is part of goes on.
    EndsTerm,
    EndsCondition,
    OpensBracket,
    ClosesBracket,
    OpensTag,
}

impl Role {
    /// `before` and `after` are the words next to the token.
    fn of(token: &Token, before: &str, after: &str) -> Self {
        let Token::Ident(word) = token else { return Self::of_symbol(token) };
        // An attribute or a test may have a keyword's name.
        if before == "." || before == "is" {
            return Self::Operand;
        }
        match *word {
            "for" => Self::For,
            "in" => Self::In,
            "not" if after == "in" => Self::NotBeforeIn,
            "if" | "elif" | "not" => Self::StartsCondition,
            "and" | "or" => Self::EndsTerm,
            "else" => Self::EndsCondition,
            _ => Self::Operand,
        }
    }

    fn of_symbol(token: &Token) -> Self {
        if matches!(token, Token::Eq | Token::Ne | Token::Lt | Token::Lte | Token::Gt | Token::Gte)
        {
            Self::Comparison
        } else if matches!(token, Token::ParenOpen | Token::BracketOpen | Token::BraceOpen) {
            Self::OpensBracket
        } else if matches!(token, Token::ParenClose | Token::BracketClose | Token::BraceClose) {
            Self::ClosesBracket
        } else if matches!(token, Token::Comma | Token::Colon | Token::Assign) {
            Self::EndsCondition
        } else if matches!(token, Token::VariableStart | Token::BlockStart) {
            Self::OpensTag
        } else if matches!(token, Token::VariableEnd | Token::BlockEnd) {
            Self::EndsTerm
        } else {
            Self::Operand
        }
    }
}

/// The expression that is being read within one pair of brackets.
#[derive(Default)]
struct Level {
    /// The range from the last keyword or comma to the last token.
    term: Option<Range<usize>>,
    has_comparison: bool,
    is_condition: bool,
    /// The next `in` belongs to `for`.
    is_loop: bool,
}

impl Level {
    fn extend(&mut self, range: &Range<usize>) {
        self.term.get_or_insert(range.clone()).end = range.end;
    }

    fn compare(&mut self, operator: &str, range: &Range<usize>, edits: &mut Edits) {
        self.has_comparison = true;
        edits.push((range.clone(), format!(", {operator:?}, ")));
    }

    /// Wraps the term in a call of `_compare` or `_truth`, if it needs one.
    fn finish(&mut self, edits: &mut Edits) {
        let Some(Range { start, end }) = self.term.take() else { return };
        let function = if std::mem::take(&mut self.has_comparison) {
            " _compare("
        } else if self.is_condition {
            " _truth("
        } else {
            return;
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
    let is_equal = |other: &Value| coerce(left, other) == coerce(other, left);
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

/// Turns a text into the number or the boolean that it spells, if `other` is of that type.
fn coerce(value: &Value, other: &Value) -> Value {
    if other.kind() == ValueKind::Number
        && let Some(number) = number(value)
    {
        return number;
    }
    if other.kind() == ValueKind::Bool
        && let Some(boolean) = boolean(value)
    {
        return boolean.into();
    }
    value.clone()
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
