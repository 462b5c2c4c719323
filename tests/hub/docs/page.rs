//! As much of Markdown as the manual uses.

use std::collections::BTreeMap;

use super::*;

pub(super) struct Page {
    pub(super) path: PathBuf,
    text: String,
}

/// A table's cells by their columns' headings.
pub(super) type Row = BTreeMap<String, String>;

impl Page {
    pub(super) fn read(name: &str) -> Self {
        Self::at(path(name))
    }

    pub(super) fn at(path: PathBuf) -> Self {
        let text = fs::read_to_string(&path).unwrap_or_else(|error| panic!("{path:?}: {error}"));
        Self { path, text }
    }

    pub(super) fn all() -> Vec<Self> {
        let below = ["docs", "examples"].into_iter().flat_map(|dir| files(&path(dir), "md"));
        below.chain(["README.md", "ARCHITECTURE.md"].map(path)).map(Self::at).collect()
    }

    pub(super) fn name(&self) -> String {
        self.path.strip_prefix(path("")).unwrap().display().to_string()
    }

    /// The file that a link on this page leads to.
    pub(super) fn follow(&self, link: &str) -> PathBuf {
        match link.split('#').next().unwrap() {
            "" => self.path.clone(),
            file => self.path.parent().unwrap().join(file),
        }
    }

    pub(super) fn text(&self) -> &str {
        &self.text
    }

    /// All that is outside the fenced blocks.
    pub(super) fn prose(&self) -> String {
        self.text.split("```").step_by(2).collect()
    }

    /// The fenced blocks, without the name of their language.
    pub(super) fn blocks(&self) -> Vec<&str> {
        let blocks = self.text.split("```").skip(1).step_by(2);
        blocks.map(|block| block.split_once('\n').unwrap().1).collect()
    }

    /// The rows of every table whose first column has this heading.
    pub(super) fn rows(&self, first: &str) -> Vec<Row> {
        let cells = |line: &str| -> Vec<String> {
            let line = line.replace(r"\|", "/");
            line.split_terminator('|').skip(1).map(|cell| cell.trim().into()).collect()
        };
        let mut rows = Vec::new();
        for table in self.text.split("\n\n").filter(|it| it.starts_with(&format!("| {first} |"))) {
            let headings = cells(table.lines().next().unwrap());
            let row = |line| headings.iter().cloned().zip(cells(line)).collect();
            rows.extend(table.lines().skip(2).map(row));
        }
        rows
    }

    /// The code spans in the first column of every table in which that column has this heading.
    pub(super) fn listed(&self, first: &str) -> Names {
        self.rows(first).iter().flat_map(|row| spans(&row[first])).collect()
    }
}

/// The code spans in a text.
pub(super) fn spans(text: &str) -> Vec<String> {
    text.split('`').skip(1).step_by(2).map(String::from).collect()
}

/// The targets of the links that stay inside the repository.
pub(super) fn links(text: &str) -> Vec<String> {
    found(r"\]\(([^):]+)\)", text)
}
