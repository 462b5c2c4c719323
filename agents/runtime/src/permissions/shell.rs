//! As much of the shell's grammar as rules need. Whatever is not understood is not allowed unasked.

use std::sync::LazyLock;

use anyhow::Context;
use regex::Regex;

use super::Purpose;

/// Redirections that write no file.
static HARMLESS_REDIRECTION: LazyLock<Regex> = LazyLock::new(|| {
    Regex::new(r"^(?:[12]?>&[12]|[12]?> ?/dev/null)(?:$|[ \t\n;|&])").expect("a valid pattern")
});
/// The shell's keywords that a command follows directly.
const KEYWORDS: [&str; 8] = ["!", "do", "elif", "else", "if", "then", "until", "while"];
/// Programs that run a command which is somewhere among their arguments.
const WRAPPERS: [&str; 16] = [
    "bash", "builtin", "command", "doas", "env", "eval", "exec", "nice", "noglob", "nohup", "sh",
    "stdbuf", "sudo", "time", "timeout", "xargs",
];
/// More programs that run a command. A wildcard in an allow rule never covers these.
const LAUNCHERS: [&str; 4] = ["flock", "ionice", "setsid", "watch"];
/// The options with which `find` runs a command.
const FIND_RUNS: [&str; 4] = ["-exec", "-execdir", "-ok", "-okdir"];
/// The options with which `find` deletes or writes a file.
const FIND_WRITES: [&str; 5] = ["-delete", "-fls", "-fprint", "-fprint0", "-fprintf"];

/// A rule's pattern for commands, such as `git status`, `git status:*` or `git * main`.
#[derive(Clone)]
pub(super) struct Pattern {
    regex: Regex,
    has_wildcard: bool,
    has_arguments: bool,
}

impl Pattern {
    pub(super) fn new(text: &str, purpose: Purpose) -> anyhow::Result<Self> {
        let prefix = text.strip_suffix(":*").or(text.strip_suffix(" *"));
        let start = prefix.unwrap_or(text);
        // Claude Code writes rules that end within a quote, such as `node -e ' *`.
        let split = |end| shlex::split(&format!("{start}{end}")).map(|words| (words, end));
        let (words, closed_by) =
            ["", "'", "\""].into_iter().find_map(split).context("it ends in a backslash")?;
        let escape = |word: &str| regex::escape(word).replace(r"\*", ".*").replace(' ', r"[ \x00]");
        let pieces: Vec<_> = words.iter().map(|word| escape(word)).collect();
        let rest = match prefix {
            None => "",
            Some(_) if !closed_by.is_empty() => ".*",
            // A guard on `npm run deploy:*` holds for `npm run deploy:live` too.
            Some(_) if text.ends_with(":*") && purpose == Purpose::Guard => "(?:[ :].*)?",
            Some(_) => "(?: .*)?",
        };
        Ok(Self {
            regex: Regex::new(&format!("(?s)^{}{rest}$", pieces.join(" ")))?,
            has_wildcard: text.contains('*'),
            has_arguments: words.len() > 1,
        })
    }

    /// Whether the pattern, as an allow rule, covers the words of one command.
    pub(super) fn allows(&self, words: &[String]) -> bool {
        let does_more = |at: usize| match program(&words[at]) {
            "find" => {
                words.iter().any(|it| FIND_RUNS.contains(&&**it) || FIND_WRITES.contains(&&**it))
            }
            name => LAUNCHERS.contains(&name),
        };
        if self.has_wildcard && program_positions(words).any(does_more) {
            return false;
        }
        // A space inside a word must not pass for the word's end.
        let words: Vec<_> = words.iter().map(|word| word.replace(' ', "\0")).collect();
        self.regex.is_match(&words.join(" "))
    }

    /// Whether the pattern, as a guard, matches any part of a command line. The search errs towards
    /// yes: it looks into quotes and substitutions, and past wrappers and paths.
    pub(super) fn occurs_in(&self, command: &str) -> bool {
        let occurs = |words: &Vec<String>| {
            program_positions(words).any(|at| self.matches_loosely(&words[at..]))
        };
        // A pattern may span a chain, as `curl * | sh` does.
        let whole = unquoted(command).split_whitespace().collect::<Vec<_>>().join(" ");
        self.regex.is_match(&whole) || loose_parts(command).iter().any(occurs)
    }

    /// Tries one command with and without its redirections, and its program with and without a
    /// directory.
    fn matches_loosely(&self, words: &[String]) -> bool {
        let redirection = words.iter().position(|word| word == ">" || word == "<");
        let lines = [words.join(" "), words[..redirection.unwrap_or(words.len())].join(" ")];
        let dir_length = words[0].len() - program(&words[0]).len();
        lines.iter().any(|line| {
            self.regex.is_match(line)
                || line.get(dir_length..).is_some_and(|rest| self.regex.is_match(rest))
        })
    }

    /// Whether a variable or a substitution could supply the arguments that the pattern looks for.
    pub(super) fn may_expand_from(&self, command: &str) -> bool {
        self.has_arguments && command.contains(['$', '`'])
    }
}

/// A program's name without its directory.
pub(super) fn program(word: &str) -> &str {
    word.rsplit('/').next().unwrap_or(word)
}

/// The positions among the words of one command at which a program may be named.
pub(super) fn program_positions(words: &[String]) -> impl Iterator<Item = usize> {
    let is_prelude = |word: &&String| KEYWORDS.contains(&word.as_str()) || word.contains('=');
    let first = words.iter().take_while(is_prelude).count();
    let is_wrapped = words.get(first).is_some_and(|word| {
        WRAPPERS.contains(&program(word)) || LAUNCHERS.contains(&program(word))
    });
    (0..words.len())
        .filter(move |&at| at <= first || is_wrapped || FIND_RUNS.contains(&&*words[at - 1]))
}

/// Splits a command line into the words of everything that may be a command, even within quotes and
/// substitutions. `<` and `>` are words of their own.
pub(super) fn loose_parts(command: &str) -> Vec<Vec<String>> {
    static BRACED: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"\$\{(\w+)\}").expect("a valid pattern"));
    let bare =
        BRACED.replace_all(&unquoted(command), "$$$1").replace('>', " > ").replace('<', " < ");
    let parts = bare.split([';', '&', '|', '\n', '(', ')', '`', '{', '}']);
    let mut parts: Vec<Vec<String>> =
        parts.map(|part| part.split_whitespace().map(Into::into).collect()).collect();
    // The strict reading adds the quoted names that have a space in them, whole.
    parts.extend(plain_parts(command).unwrap_or_default());
    parts
}

fn unquoted(command: &str) -> String {
    command.replace("\\\n", "").replace(['\'', '"', '\\'], "")
}

/// Splits a chain into the words of each command. Returns `None` if the shell would do more than
/// run just those commands.
pub(super) fn plain_parts(command: &str) -> Option<Vec<Vec<String>>> {
    let (mut parts, mut part, mut quote) = (Vec::new(), String::new(), None);
    let mut rest = command;
    while let Some(c) = rest.chars().next() {
        if let Some(found) =
            HARMLESS_REDIRECTION.find(rest).filter(|_| quote.is_none() && part.ends_with(' '))
        {
            rest = &rest[found.as_str().trim_end_matches([' ', '\t', '\n', ';', '|', '&']).len()..];
            continue;
        }
        let mut length = c.len_utf8();
        match (quote, c) {
            (Some(open), _) if c == open => quote = None,
            (Some('\''), _) => {}
            (_, '$' | '`') | (None, '<' | '>' | '(' | ')' | '{' | '}' | '#') => return None,
            (_, '\\') => length += rest[1..].chars().next()?.len_utf8(),
            (None, '\'' | '"') => quote = Some(c),
            (None, ';' | '&' | '|' | '\n') => {
                parts.push(shlex::split(&std::mem::take(&mut part))?);
                rest = &rest[1..];
                continue;
            }
            _ => {}
        }
        part += &rest[..length];
        rest = &rest[length..];
    }
    parts.push(shlex::split(&part)?);
    parts.retain(|words| !words.is_empty());
    // cmd.exe quotes differently, so on Windows no command line counts as understood.
    (!parts.is_empty() && !cfg!(windows)).then_some(parts)
}
