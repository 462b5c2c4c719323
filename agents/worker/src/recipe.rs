//! A repository's recipe: how work is done there. It is read from the owner's checkout, and holds only once
//! the owner has approved its content.

mod parse;
mod proposal;

use std::{
    fs,
    io::Write,
    path::{Path, PathBuf},
};

use anyhow::{Context, Result};
use bridge_protocol::{Format, Land};
use serde::{Deserialize, Serialize};

pub use self::proposal::Proposal;

const FORMAT: Format = Format(1);
const RECIPE_PATH: &str = ".agent-bridge/worker.toml";

/// A key that is left out is `None`, or an empty list.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Recipe {
    pub providers: Vec<String>,
    pub model: Option<String>,
    pub jobs: Option<u16>,
    pub permissions: Option<String>,
    pub setup: Option<String>,
    pub check: Option<String>,
    pub reviewer: Option<String>,
    pub fix_rounds: Option<u16>,
    pub allow: Vec<String>,
    pub budget_usd: Option<f64>,
    pub daily_budget_usd: Option<f64>,
    pub land: Vec<Land>,
    pub wrap: Vec<String>,
}

/// The recipe of one folder, and the record of what its owner has approved.
pub struct RecipeFile {
    pub path: PathBuf,
    record: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// The path is here only so that a person can tell the records apart.
    path: String,
    text: String,
}

impl RecipeFile {
    pub fn of(dir: &Path, data_dir: &Path) -> Self {
        let name = bridge_disk::name_for(dir);
        Self { path: dir.join(RECIPE_PATH), record: data_dir.join("recipes").join(name) }
    }

    /// The folder's text as it is now. Line endings are no part of its content.
    pub fn current(&self) -> Result<Option<String>> {
        Ok(read(&self.path)?.map(|bytes| bridge_text::decode(&bytes).replace("\r\n", "\n")))
    }

    /// Gives a folder that has no recipe this one.
    pub fn create(&self, text: &str) -> Result<()> {
        fs::create_dir_all(self.path.parent().unwrap_or(&self.path))
            .and_then(|()| fs::File::create_new(&self.path)?.write_all(text.as_bytes()))
            .with_context(|| format!("cannot write {}", self.path.display()))
    }

    pub fn approved(&self) -> Result<Option<String>> {
        let decode = |bytes: Vec<u8>| FORMAT.decode::<Record>(&bytes);
        let record = read(&self.record)?.map(decode).transpose();
        Ok(record
            .with_context(|| format!("cannot use {}", self.record.display()))?
            .map(|it| it.text))
    }

    pub fn approve(&self, text: &str) -> Result<()> {
        let record =
            FORMAT.encode(&Record { path: self.path.display().to_string(), text: text.into() })?;
        bridge_disk::create_and_write_private(&self.record, record)
            .with_context(|| format!("cannot write {}", self.record.display()))
    }

    /// The approved recipe, whatever the file says now.
    pub fn in_force(&self) -> Result<Option<Recipe>> {
        self.approved()?.map(|text| self.parse(&text)).transpose()
    }

    pub fn parse(&self, text: &str) -> Result<Recipe> {
        parse::recipe(text).with_context(|| format!("cannot use {}", self.path.display()))
    }
}

fn read(path: &Path) -> Result<Option<Vec<u8>>> {
    bridge_disk::if_found(fs::read(path)).with_context(|| format!("cannot read {}", path.display()))
}
