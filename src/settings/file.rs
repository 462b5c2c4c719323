//! Reading and writing a settings file. A value is taken as it is written, because keys and
//! passwords hold `$`, `#` and backslashes, which the dotenv libraries would interpret.

use std::{env, fs, io, path::Path};

use anyhow::Context;

/// The names and values in a file. A file that does not exist has none.
pub(super) fn load(path: &Path) -> anyhow::Result<Vec<(String, String)>> {
    parse(&read(path)?)
}

/// Sets settings in a file, removes those whose value is `None`, and keeps the other lines.
pub(super) fn update(path: &Path, changes: &[(&str, Option<&str>)]) -> anyhow::Result<()> {
    let is_changed = |line: &str| {
        let Some((name, _)) = split(line) else { return false };
        changes.iter().any(|(changed, _)| changed.eq_ignore_ascii_case(name))
    };
    let old = read(path)?;
    let kept = old.lines().filter(|line| !is_changed(line)).map(|line| format!("{line}\n"));
    let set = changes.iter().filter_map(|(name, value)| Some(assignment(name, (*value)?)));
    fs::create_dir_all(std::path::absolute(path)?.parent().context("it is no file")?)?;
    Ok(bridge_disk::write_private(path, kept.chain(set).collect::<String>())?)
}

fn read(path: &Path) -> io::Result<String> {
    use io::ErrorKind::{IsADirectory, NotFound};
    match fs::read(path) {
        Ok(bytes) => Ok(bridge_text::decode(&bytes).replace("\r\n", "\n").replace('\r', "\n")),
        // A Python virtual environment is often a directory named `.env`.
        Err(error) if matches!(error.kind(), NotFound | IsADirectory) => Ok(String::new()),
        Err(error) => Err(error),
    }
}

/// An error names its line by number only, because the line may hold a secret.
fn parse(text: &str) -> anyhow::Result<Vec<(String, String)>> {
    let (mut entries, mut lines) = (Vec::new(), text.lines().zip(1..));
    while let Some((line, number)) = lines.next() {
        let line = line.trim_start();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let (name, written) =
            split(line).with_context(|| format!("line {number} is not NAME=value"))?;
        let value = if written.trim_start().starts_with(['\'', '"']) {
            unquote(written, lines.by_ref().map(|(line, _)| line)).with_context(|| {
                format!("line {number} has a quote that does not close at the end of its value")
            })?
        } else {
            without_comment(written).trim().into()
        };
        let is_literal = written.trim_start().starts_with('\'');
        let value = if is_literal { value } else { expand(value, &entries) };
        if !value.is_empty() {
            entries.push((name.to_ascii_uppercase(), value));
        }
    }
    Ok(entries)
}

/// The line for one setting, which a shell and [`load`] both read back as it was.
pub(crate) fn assignment(name: &str, value: &str) -> String {
    if value.chars().all(|c| c.is_ascii_alphanumeric() || "-_./:@".contains(c)) {
        return format!("{name}={value}\n");
    }
    format!("{name}='{}'\n", value.replace('\'', r#"'"'"'"#))
}

fn split(line: &str) -> Option<(&str, &str)> {
    let (name, value) = line.split_once('=')?;
    let words: Vec<_> = name.split_whitespace().collect();
    let (["export", name] | [name]) = words[..] else { return None };
    name.chars().all(|c| c.is_ascii_alphanumeric() || "_.-".contains(c)).then_some((name, value))
}

/// Reads quotes as a shell does, and takes `further` lines while a quote is open.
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
            let read = |line: &str| parse(&format!("EARLIER=/e\n{line}")).unwrap().remove(1).1;
            assert_eq!(read(&format!("KEY={written}")), value);
            let with_lines = format!("{value} \n# '\n");
            assert_eq!(read(&assignment("KEY", &with_lines)), with_lines);
        }
    }
}
