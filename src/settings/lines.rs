//! The lines of a settings file. A value is taken as it is written, because keys and passwords hold
//! `$`, `#` and backslashes, which the dotenv libraries would interpret.

use std::env;

use anyhow::Context;

/// No error repeats a line, which may hold a secret.
pub(super) fn entries(text: &str) -> anyhow::Result<Vec<(String, String)>> {
    let (mut entries, mut lines) = (Vec::new(), text.lines().zip(1..));
    while let Some((line, number)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, written) =
            split(line).with_context(|| format!("line {number} is not NAME=value"))?;
        let value = match written.trim_start().starts_with(['\'', '"']) {
            true => unquote(written, lines.by_ref().map(|(line, _)| line)).with_context(|| {
                format!("line {number} has a quote that does not close at the end of its value")
            })?,
            false => without_comment(written).trim().into(),
        };
        let is_literal = written.trim_start().starts_with('\'');
        let value = if is_literal { value } else { expand(value, &entries) };
        if !value.is_empty() {
            entries.push((name.to_ascii_uppercase(), value));
        }
    }
    Ok(entries)
}

/// One setting, as both a shell and [`entries`] read it back.
pub(crate) fn assignment(name: &str, value: &str) -> String {
    match value.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@".contains(c)) {
        true => format!("{name}={value}\n"),
        false => format!("{name}='{}'\n", value.replace('\'', r#"'"'"'"#)),
    }
}

fn split(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once('=')?;
    let words: Vec<_> = name.split_whitespace().collect();
    let (["export", name] | [name]) = words[..] else { return None };
    name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)).then_some((name, value))
}

/// Reads quotes as a shell does, on through further lines while one is open.
fn unquote<'a>(first: &str, mut further: impl Iterator<Item = &'a str>) -> Option<String> {
    let mut quoted = first.trim_start().to_owned();
    loop {
        match shlex::split(quoted.trim_end()) {
            Some(words) => return <[String; 1]>::try_from(words).ok().map(|[value]| value),
            None => quoted.extend(["\n", further.next()?]),
        }
    }
}

fn without_comment(value: &str) -> &str {
    let mut marks = value.match_indices('#').map(|(at, _)| at);
    marks.find(|at| value[..*at].ends_with(char::is_whitespace)).map_or(value, |at| &value[..at])
}

/// Fills in only what can be nothing but a variable: `${NAME}`, or `$NAME/` at the start of a path,
/// where that name is set.
fn expand(mut value: String, earlier: &[(String, String)]) -> String {
    if !value.contains('$') {
        return value;
    }
    let environment = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    for (name, filling) in environment.chain(earlier.iter().rev().cloned()) {
        if let Some(rest) = value.strip_prefix(&format!("${name}/")) {
            value = format!("{filling}/{rest}");
        }
        value = value.replace(&format!("${{{name}}}"), &filling);
    }
    value
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_value_is_read_as_it_is_written() {
        let cases = [
            ("ab$cd", "ab$cd"),
            ("$2b$10$x", "$2b$10$x"),
            ("a${unset_here}", "a${unset_here}"),
            (r#" "ab$cd" # a comment"#, "ab$cd"),
            (r"C:\new\temp", r"C:\new\temp"),
            (r#""C:\new folder""#, r"C:\new folder"),
            ("it's#1=2 # a comment", "it's#1=2"),
            ("1, 2 ", "1, 2"),
            ("$EARLIER/a/${EARLIER}", "/e/a//e"),
            ("'${EARLIER}'", "${EARLIER}"),
        ];
        for (written, value) in cases {
            let read = |line: &str| entries(&format!("EARLIER=/e\n{line}")).unwrap().remove(1).1;
            assert_eq!(read(&format!("KEY={written}")), value);
            let with_lines = format!("{value} \n# '\n");
            assert_eq!(read(&assignment("KEY", &with_lines)), with_lines);
        }
    }
}
