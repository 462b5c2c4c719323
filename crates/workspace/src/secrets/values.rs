//! Which variables hold a secret, so that their values can be blanked in a log.

use std::{
    env, fs,
    path::{Path, PathBuf},
};

use super::is_usually_secret;

/// A variable is secret if one of these is a word of its name, unless the name ends as a path's does.
const SECRET_WORDS: [&str; 10] = [
    "APIKEY",
    "CREDENTIALS",
    "DSN",
    "KEY",
    "PASS",
    "PASSPHRASE",
    "PASSWD",
    "PASSWORD",
    "SECRET",
    "TOKEN",
];
const PATH_WORDS: [&str; 3] = ["DIR", "FILE", "PATH"];
/// A larger file is no list of variables.
const MAX_FILE_BYTES: u64 = 1 << 20;
/// Each value is looked for in every line of a log, so a long file gives only its start.
const MAX_LINES: usize = 200;

/// The secrets in this process's environment and in the `.env` files of `dirs`, each with its variable's name.
pub fn known_values(dirs: &[PathBuf]) -> Vec<(String, String)> {
    let variables = env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)));
    let in_files = dirs.iter().flat_map(|dir| values_in(dir));
    variables.flat_map(|(name, value)| values_of(&name, &value)).chain(in_files).collect()
}

/// Every value in these files, whatever its name, and every line that is no assignment.
pub fn all_values(files: &[PathBuf]) -> Vec<(String, String)> {
    let mut values = Vec::new();
    for (path, text) in files.iter().filter_map(|path| Some((path, read_if_small(path)?))) {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        values.extend(assignments(&text));
        let of_line = |line| str::split_once(line, ['=', ':']).map_or(line, |(_, value)| value);
        let bare =
            text.lines().map(of_line).map(|value| value.trim_matches([' ', '\t', '"', '\'', ',']));
        values.extend(bare.map(|value| (name.to_string(), value.to_owned())).take(MAX_LINES));
    }
    values
}

fn read_if_small(path: &Path) -> Option<String> {
    let is_small = path.metadata().is_ok_and(|it| it.is_file() && it.len() <= MAX_FILE_BYTES);
    Some(bridge_text::decode(&is_small.then(|| fs::read(path))?.ok()?).into())
}

/// A log has lines, so each line of a value counts by itself.
fn values_of(name: &str, value: &str) -> Vec<(String, String)> {
    let upper = name.to_uppercase();
    let words: Vec<_> = upper.split(['_', '-', '.']).collect();
    let is_secret = words.iter().any(|word| SECRET_WORDS.contains(word))
        && !words.last().is_some_and(|word| PATH_WORDS.contains(word));
    let secrets: Vec<_> =
        if is_secret { value.lines().collect() } else { password_in(value).into_iter().collect() };
    secrets.into_iter().map(|secret| (name.into(), secret.into())).collect()
}

/// The secrets in the files of `dir` that are usually secret, such as `.env`.
fn values_in(dir: &Path) -> Vec<(String, String)> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let files = entries
        .filter(|entry| is_usually_secret(entry.file_name().as_ref()))
        .map(|entry| entry.path());
    files.filter_map(|path| read_if_small(&path)).flat_map(|text| assignments(&text)).collect()
}

fn assignments(text: &str) -> Vec<(String, String)> {
    let secrets = |(name, written): (&str, &str)| {
        let written = written.trim();
        let value = match written.chars().next() {
            Some(quote @ ('"' | '\'')) => written[1..].split(quote).next(),
            _ => written.split(" #").next().map(str::trim_end),
        };
        values_of(name.split_whitespace().last().unwrap_or_default(), value.unwrap_or_default())
    };
    text.lines().filter_map(|line| line.split_once('=')).flat_map(secrets).collect()
}

/// The password in a URL such as `postgres://user:password@host`.
fn password_in(url: &str) -> Option<&str> {
    let authority = url.split_once("://")?.1.split('/').next()?;
    Some(authority.rsplit_once('@')?.0.split_once(':')?.1)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_ordinary_settings() {
        let file = "NODE_ENV=development\r\nexport api_key = 'a b' # old\r\nDB=postgres://me:p@ss@db/x\n\
                    KEY_FILE=/etc/key\nKEYBOARD=us\n# OLD_TOKEN=t1 # gone\nSITE=https://example.com/a:b@c";
        let found: Vec<_> =
            assignments(file).into_iter().map(|(name, value)| format!("{name} {value}")).collect();
        assert_eq!(found, ["api_key a b", "DB p@ss", "OLD_TOKEN t1"]);
    }
}
