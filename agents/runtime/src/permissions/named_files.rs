//! The files that a command names, so that the guards on files hold in the shell too.

use std::path::{Path, PathBuf};

use globset::Glob;
use ignore::WalkBuilder;

use super::{Target, shell};
use crate::{
    project::entries,
    root::{Root, is_skipped},
};

const READERS: &str = "awk base64 cat cmp cp cut diff egrep fgrep grep head hexdump jq less more \
                       nl od paste rg sed sort source strings tac tail tr uniq wc xxd .";
const WRITERS: &str = "chmod ln mkdir mv tee touch truncate";

pub(super) struct NamedFile {
    pub(super) target: Target,
    pub(super) access: Access,
}

#[derive(Clone, Copy, PartialEq)]
pub(super) enum Access {
    /// The program is not one that we know, or the file is only within its reach.
    Unknown,
    Read,
    Write,
    Remove,
}

/// Errs towards too many: every argument is taken for a path.
pub(super) fn of(command: &str, root: &Root) -> Vec<NamedFile> {
    let (mut files, mut dirs) = (Vec::new(), vec![root.path().to_owned()]);
    for words in shell::loose_parts(command) {
        let start = shell::starts(&words).find(|&at| is_known(shell::program(&words[at])));
        let (program, arguments) = match start {
            Some(at) => (shell::program(&words[at]), at + 1),
            None => ("", 1),
        };
        let has_flag = |letters: &[char], long: &str| {
            let is_short = |word: &str| word.starts_with('-') && !word.starts_with("--");
            words.iter().any(|it| it.starts_with(long) || (is_short(it) && it.contains(letters)))
        };
        let searches_folders =
            program == "rg" || (program.ends_with("grep") && has_flag(&['r', 'R'], "--recursive"));

        let mut paths_given = 0;
        for (at, word) in words.iter().enumerate().skip(1) {
            let access = match (&*words[at - 1], program) {
                (">", _) => Access::Write,
                ("<", _) => Access::Read,
                _ if at < arguments || word.starts_with('-') => Access::Unknown,
                (_, "rm" | "rmdir") => Access::Remove,
                (_, "cp") if at + 1 == words.len() => Access::Write,
                (_, "sed") if has_flag(&['i'], "--in-place") => Access::Write,
                _ if is_among(WRITERS, program) => Access::Write,
                _ if is_among(READERS, program) => Access::Read,
                _ => Access::Unknown,
            };
            let paths: Vec<_> = dirs.iter().flat_map(|dir| expand(dir, word)).collect();
            paths_given += usize::from(paths.iter().any(|path| path.exists()));
            for path in &paths {
                files.push(NamedFile { target: root.locate(path), access });
                if searches_folders && path.is_dir() {
                    files.extend(within(path, root));
                }
            }
            if program == "cd" {
                dirs.extend(paths.into_iter().filter(|path| path.is_dir()).take(1));
                // Each `cd` may have failed or been undone, so a few earlier places still count.
                dirs.drain(1..dirs.len().saturating_sub(8).max(1));
            }
        }
        if searches_folders && paths_given == 0 {
            files.extend(within(root.path(), root));
        }
    }
    files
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
    // As in `--file=a`, `if=a` and `curl -d @a`.
    let word = word.rsplit(['=', '@']).next().filter(|it| !it.is_empty()).unwrap_or(word);
    let (first, rest) = word.split_once('/').unwrap_or((word, ""));
    let (start, rest) = match first {
        "~" | "$HOME" => (std::env::home_dir().unwrap_or_default(), rest),
        "$PWD" => (dir.to_owned(), rest),
        // An empty variable leaves the root.
        _ if first.starts_with('$') && word.contains('/') => ("/".into(), rest),
        _ => (dir.to_owned(), word),
    };
    let mut paths = vec![start];
    for part in Path::new(rest) {
        let text = part.to_string_lossy();
        let glob = Glob::new(&text).ok().filter(|_| text.contains(['*', '?', '[']));
        let found = glob.map(|glob| glob.compile_matcher()).map(|glob| {
            let matches = |path: &PathBuf| {
                let name = path.file_name().unwrap_or_default().to_string_lossy();
                glob.is_match(&*name) && (text.starts_with('.') || !name.starts_with('.'))
            };
            paths.iter().flat_map(|dir| entries(dir)).filter(matches).collect::<Vec<_>>()
        });
        paths = match found.filter(|found| !found.is_empty()) {
            Some(found) => found,
            None => paths.iter().map(|path| path.join(part)).collect(),
        };
    }
    paths
}

/// What a recursive search would read, of the project. Ignored files count, as secrets mostly are.
fn within(dir: &Path, root: &Root) -> Vec<NamedFile> {
    let [_, real] = root.locate(dir);
    let dir =
        if root.path().starts_with(&real) { root.path().into() } else { root.path().join(real) };
    let depth = (!dir.starts_with(root.path())).then_some(2);
    let mut walk = WalkBuilder::new(dir);
    walk.standard_filters(false).max_depth(depth).filter_entry(|entry| !is_skipped(entry));
    let file = |entry: ignore::DirEntry| {
        let path = root.relative(entry.path());
        NamedFile { target: [path.into(), path.into()], access: Access::Unknown }
    };
    walk.build().flatten().map(file).collect()
}
