//! The tools that list a directory, and find files by name and by content.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use globset::GlobBuilder;
use ignore::DirEntry;
use regex::Regex;

use super::{FileTools, PAGE_BYTES, fit};
use crate::{disk::TextFile, root::walk};

const MAX_MATCHES: usize = 500;
/// The model is shown only the start of a longer line.
const MAX_LINE_BYTES: usize = 300;

impl FileTools {
    pub(crate) fn list(&self, path: &str) -> anyhow::Result<String> {
        let start = self.existing(path)?;
        let names = self.entries(&start, Some(1)).map(|entry| self.root.name_of(&entry));
        Ok(report(names, "It is empty."))
    }

    pub(crate) fn glob(&self, path: &str, pattern: &str) -> anyhow::Result<String> {
        let start = self.existing(path)?;
        let names = self.files(&start, pattern)?.map(|file| self.root.name_of(&file));
        Ok(report(names, "No file matches."))
    }

    pub(crate) fn grep(
        &self,
        path: &str,
        pattern: &str,
        glob: Option<&str>,
    ) -> anyhow::Result<String> {
        let start = self.existing(path)?;
        let pattern = Regex::new(pattern).context("the pattern is no regular expression")?;
        // A call that names just one file has already passed the rules, and the person, for that
        // file.
        let may_read = |file: &DirEntry| {
            file.depth() == 0 || !self.rules.withholds(self.root.relative(file.path()))
        };
        let files = self.files(&start, glob.unwrap_or("*"))?.filter(may_read);
        Ok(report(files.flat_map(|file| self.matching_lines(&file, &pattern)), "No line matches."))
    }

    /// A file that is binary or unreadable has no lines that match.
    fn matching_lines(&self, file: &DirEntry, pattern: &Regex) -> Vec<String> {
        let text = TextFile::read(file.path()).unwrap_or_default().text;
        let name = self.root.name_of(file);
        (1..)
            .zip(text.lines())
            .filter(|(_, line)| pattern.is_match(line))
            .map(|(number, line)| format!("{name}:{number}: {}", fit(line, MAX_LINE_BYTES)))
            .take(MAX_MATCHES + 1)
            .collect()
    }

    fn existing(&self, path: &str) -> anyhow::Result<PathBuf> {
        let real = self.root.resolve(path)?;
        ensure!(real.exists(), "there is no {path}");
        Ok(real)
    }

    /// The files under `start` whose path from there, or from the root, matches `pattern`.
    fn files(&self, start: &Path, pattern: &str) -> anyhow::Result<impl Iterator<Item = DirEntry>> {
        ensure!(
            !pattern.split('/').any(|part| part == ".."),
            "{pattern} is refused: `..` may lead outside the project"
        );
        let pattern = if pattern.contains('/') {
            pattern.trim_start_matches("./").to_owned()
        } else {
            format!("**/{pattern}")
        };
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build()?.compile_matcher();
        Ok(self.entries(start, None).filter(move |entry| {
            let path = entry.path();
            let names = [path.strip_prefix(start).unwrap_or(path), self.root.relative(path)];
            entry.file_type().is_some_and(|kind| kind.is_file())
                && names.iter().any(|name| glob.is_match(name))
        }))
    }

    /// Leaves out the agent's own files, and those that the rules keep from being read.
    fn entries(&self, start: &Path, depth: Option<usize>) -> impl Iterator<Item = DirEntry> {
        let is_shown = |entry: &DirEntry| {
            let is_hidden = entry.depth() > 0 && self.rules.hides(self.root.relative(entry.path()));
            !is_hidden && !self.root.is_private(entry.path())
        };
        walk(start, depth).filter(is_shown)
    }
}

/// Puts as many matches on a page as fit, each on a line.
fn report(matches: impl Iterator<Item = String>, if_none: &str) -> String {
    let mut page = String::new();
    for (count, line) in matches.enumerate() {
        if count == MAX_MATCHES || page.len() > PAGE_BYTES {
            return page + "[There are more. Narrow the search.]";
        }
        page += &line;
        page.push('\n');
    }
    if page.is_empty() { if_none.into() } else { page }
}
