//! The shell commands that can read a file without naming it.

/// Some CLIs run these commands unasked, and check only the paths that are spelt out.
const READERS: [&str; 36] = [
    "awk", "base64", "cat", "cmp", "column", "comm", "cp", "cut", "diff", "egrep", "expand",
    "fgrep", "fmt", "fold", "git diff", "grep", "head", "hexdump", "join", "jq", "mv", "nl", "od",
    "paste", "pr", "rev", "sed", "sort", "strings", "tac", "tail", "tr", "tsort", "unexpand",
    "uniq", "xxd",
];
/// These commands read whole folders.
const SEARCHES: [&str; 12] = [
    "rg *",
    "git grep *",
    "git diff *--no-index*",
    "diff *",
    "cp *-*r*",
    "cp *-*R*",
    "grep *-*r*",
    "grep *-*R*",
    "egrep *-*r*",
    "egrep *-*R*",
    "fgrep *-*r*",
    "fgrep *-*R*",
];

/// Patterns for the commands to deny in a folder that holds a secret.
pub(crate) fn wide_reads() -> impl Iterator<Item = String> {
    let with = |wildcard| READERS.map(|command| format!("{command} *{wildcard}*"));
    SEARCHES.map(String::from).into_iter().chain([r"\*", "?", "["].into_iter().flat_map(with))
}
