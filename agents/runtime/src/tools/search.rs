//! Listing directories, and finding files by name and by content.

use std::path::PathBuf;

use anyhow::{Context, ensure};
use globset::GlobBuilder;
use ignore::DirEntry;
use regex::Regex;

use super::PAGE_BYTES;
use crate::{
    cut::shorten,
    permissions::Rules,
    root::{Root, walk},
    text::TextFile,
};

const FINDS: usize = 500;
const LINE_BYTES: usize = 300;

/// Where a search looks. It passes over what the rules keep from being read.
pub(super) struct Scope<'a> {
    root: &'a Root,
    rules: &'a Rules,
    start: PathBuf,
}

impl<'a> Scope<'a> {
    pub(super) fn new(root: &'a Root, rules: &'a Rules, path: &str) -> anyhow::Result<Self> {
        let start = root.resolve(path)?;
        ensure!(start.exists(), "there is no {path}");
        Ok(Self { root, rules, start })
    }

    pub(super) fn list(&self) -> String {
        report(self.entries(Some(1)).map(|entry| self.root.name_of(&entry)), "It is empty.")
    }

    pub(super) fn glob(&self, pattern: &str) -> anyhow::Result<String> {
        Ok(report(self.files(pattern)?.map(|file| self.root.name_of(&file)), "No file matches."))
    }

    pub(super) fn grep(&self, pattern: &str, glob: Option<&str>) -> anyhow::Result<String> {
        let pattern = Regex::new(pattern).context("the pattern is no regular expression")?;
        // A search of just one file has been through the rules, and the person, already.
        let is_open = |file: &DirEntry| {
            file.depth() == 0 || !self.rules.withholds(self.root.relative(file.path()))
        };
        let finds = self.files(glob.unwrap_or("*"))?.filter(is_open).flat_map(|file| {
            let text = TextFile::read(file.path()).map(|it| it.text).unwrap_or_default();
            let name = self.root.name_of(&file);
            let lines = (1..).zip(text.lines()).filter(|(_, line)| pattern.is_match(line));
            let finds = lines
                .map(|(number, line)| format!("{name}:{number}: {}", shorten(line, LINE_BYTES)));
            finds.take(FINDS + 1).collect::<Vec<_>>()
        });
        Ok(report(finds, "No line matches."))
    }

    fn files(&self, pattern: &str) -> anyhow::Result<impl Iterator<Item = DirEntry>> {
        ensure!(
            !pattern.split('/').any(|part| part == ".."),
            "{pattern} is refused: `..` may lead outside the project"
        );
        let pattern = match pattern.contains('/') {
            true => pattern.trim_start_matches("./").to_owned(),
            false => format!("**/{pattern}"),
        };
        let glob = GlobBuilder::new(&pattern).literal_separator(true).build()?.compile_matcher();
        Ok(self.entries(None).filter(move |entry| {
            let path = entry.path();
            let names = [path.strip_prefix(&self.start).unwrap_or(path), self.root.relative(path)];
            entry.file_type().is_some_and(|it| it.is_file())
                && names.iter().any(|name| glob.is_match(name))
        }))
    }

    fn entries(&self, depth: Option<usize>) -> impl Iterator<Item = DirEntry> {
        let is_shown = |entry: &DirEntry| {
            let is_hidden = entry.depth() > 0 && self.rules.hides(self.root.relative(entry.path()));
            !is_hidden && !self.root.is_private(entry.path())
        };
        walk(&self.start, depth).filter(is_shown)
    }
}

fn report(finds: impl Iterator<Item = String>, if_none: &str) -> String {
    let mut text = String::new();
    for (count, find) in finds.enumerate() {
        if count == FINDS || text.len() > PAGE_BYTES {
            return text + "[There are more. Narrow the search.]";
        }
        text += &find;
        text.push('\n');
    }
    if text.is_empty() { if_none.into() } else { text }
}
