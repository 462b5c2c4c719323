//! The files that a command names, so that the guards on files hold in the shell too.

use std::path::{Path, PathBuf};

use globset::Glob;
use ignore::WalkBuilder;

use super::shell;
use crate::{
    disk::list_dir,
    root::{Root, Target, is_skipped},
};

const READERS: &str = "awk base64 cat cmp cp cut diff egrep fgrep grep head hexdump jq less more \
                       nl od paste rg sed sort source strings tac tail tr uniq wc xxd .";
const WRITERS: &str = "chmod ln mkdir mv tee touch truncate";
/// How many of the directories that a command line changes to are kept in mind.
const REMEMBERED_DIRS: usize = 8;

pub(super) struct NamedFile {
    pub(super) target: Target,
    pub(super) access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// We do not know the program, or the file is only in a folder that the program searches.
    Unknown,
    Read,
    Write,
    Remove,
}

/// One command of a chain.
struct SimpleCommand<'a> {
    words: &'a [String],
    /// The first program among the words that we know, or else "".
    program: &'a str,
    /// The index of the word after the program.
    first_argument: usize,
}

/// Lists the files that a command line names. It errs towards too many: every argument is taken for
/// a path.
pub(super) fn of(command_line: &str, root: &Root) -> Vec<NamedFile> {
    let mut files = Vec::new();
    // The directories from which a relative path may start.
    let mut dirs = vec![root.path().to_owned()];
    for words in shell::loose_parts(command_line) {
        let command = SimpleCommand::new(&words);
        let searches_folders = command.searches_folders();
        let mut names_existing_path = false;
        for (at, word) in words.iter().enumerate().skip(1) {
            let access = command.access(at);
            let paths: Vec<_> = dirs.iter().flat_map(|dir| expand(dir, word)).collect();
            names_existing_path |= paths.iter().any(|path| path.exists());
            for path in &paths {
                files.push(NamedFile { target: root.locate(path), access });
                if searches_folders && path.is_dir() {
                    files.extend(within(path, root));
                }
            }
            if command.program == "cd" {
                dirs.extend(paths.into_iter().find(|path| path.is_dir()));
                // Each `cd` may have failed or been undone, so the root and the last few places
                // still count.
                dirs.drain(1..dirs.len().saturating_sub(REMEMBERED_DIRS).max(1));
            }
        }
        if searches_folders && !names_existing_path {
            files.extend(within(root.path(), root));
        }
    }
    files
}

impl<'a> SimpleCommand<'a> {
    fn new(words: &'a [String]) -> Self {
        match shell::program_positions(words).find(|&at| is_known(shell::program(&words[at]))) {
            Some(at) => Self { words, program: shell::program(&words[at]), first_argument: at + 1 },
            None => Self { words, program: "", first_argument: 1 },
        }
    }

    /// What the command would do to a file that the word at this index names.
    fn access(&self, at: usize) -> Access {
        match self.words[at - 1].as_str() {
            ">" => return Access::Write,
            "<" => return Access::Read,
            _ => {}
        }
        if at < self.first_argument || self.words[at].starts_with('-') {
            return Access::Unknown;
        }
        match self.program {
            "rm" | "rmdir" => Access::Remove,
            "cp" if at + 1 == self.words.len() => Access::Write,
            "sed" if self.has_flag(&['i'], "--in-place") => Access::Write,
            program if is_among(WRITERS, program) => Access::Write,
            program if is_among(READERS, program) => Access::Read,
            _ => Access::Unknown,
        }
    }

    fn searches_folders(&self) -> bool {
        self.program == "rg"
            || (self.program.ends_with("grep") && self.has_flag(&['r', 'R'], "--recursive"))
    }

    fn has_flag(&self, letters: &[char], long: &str) -> bool {
        let is_short = |word: &str| word.starts_with('-') && !word.starts_with("--");
        self.words
            .iter()
            .any(|word| word.starts_with(long) || (is_short(word) && word.contains(letters)))
    }
}

fn is_known(program: &str) -> bool {
    matches!(program, "cd" | "rm" | "rmdir")
        || is_among(READERS, program)
        || is_among(WRITERS, program)
}

fn is_among(names: &str, program: &str) -> bool {
    names.split_whitespace().any(|name| name == program)
}

/// The paths that the shell may make of a word.
fn expand(dir: &Path, word: &str) -> Vec<PathBuf> {
    // A path may follow a sign, as in `--file=a`, `if=a` and `curl -d @a`.
    let word = word.rsplit(['=', '@']).next().filter(|it| !it.is_empty()).unwrap_or(word);
    let (first, rest) = word.split_once('/').unwrap_or((word, ""));
    let (start, rest) = match first {
        "~" | "$HOME" => (std::env::home_dir().unwrap_or_default(), rest),
        "$PWD" => (dir.to_owned(), rest),
        // If the variable is empty, the path starts at the top of the file system.
        _ if first.starts_with('$') && word.contains('/') => ("/".into(), rest),
        _ => (dir.to_owned(), word),
    };
    let mut paths = vec![start];
    for part in Path::new(rest) {
        let matches = expand_glob(&paths, &part.to_string_lossy());
        // The shell passes on a pattern that matches nothing as it is.
        paths = if matches.is_empty() {
            paths.iter().map(|path| path.join(part)).collect()
        } else {
            matches
        };
    }
    paths
}

/// The entries of `dirs` that `pattern` matches, if it has a wildcard.
fn expand_glob(dirs: &[PathBuf], pattern: &str) -> Vec<PathBuf> {
    if !pattern.contains(['*', '?', '[']) {
        return Vec::new();
    }
    let Ok(glob) = Glob::new(pattern) else { return Vec::new() };
    let glob = glob.compile_matcher();
    let matches = |path: &PathBuf| {
        let name = path.file_name().unwrap_or_default().to_string_lossy();
        glob.is_match(&*name) && (pattern.starts_with('.') || !name.starts_with('.'))
    };
    dirs.iter().flat_map(|dir| list_dir(dir)).filter(matches).collect()
}

/// The files that a recursive search of `dir` would read. Ignored files count, because most secrets
/// are ignored. Of a folder above the project only the project is listed, and of any other folder
/// outside it only the top.
fn within(dir: &Path, root: &Root) -> Vec<NamedFile> {
    let real = root.locate(dir).real;
    let dir =
        if root.path().starts_with(&real) { root.path().into() } else { root.path().join(real) };
    let depth = (!dir.starts_with(root.path())).then_some(2);
    let mut walk = WalkBuilder::new(dir);
    walk.standard_filters(false).max_depth(depth).filter_entry(|entry| !is_skipped(entry));
    let file = |entry: ignore::DirEntry| NamedFile {
        target: Target::direct(root.relative(entry.path())),
        access: Access::Unknown,
    };
    walk.build().flatten().map(file).collect()
}
