//! The record that the user lets a project run commands. One record holds for the built-in agent
//! and for every agent CLI.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use bridge_protocol::{Format, Unreadable};
use serde::{Deserialize, Serialize};

const FORMAT: Format = Format(1);

pub struct Trust<'a> {
    project: &'a Path,
    record: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// The project's path is here only so that a person can find the record to delete.
    project: String,
}

impl<'a> Trust<'a> {
    pub fn of(project: &'a Path, data_dir: &Path) -> Self {
        let name = bridge_disk::name_for(project);
        Self { project, record: data_dir.join("trusted").join(name) }
    }

    pub fn give(&self) -> anyhow::Result<()> {
        if self.is_given()? {
            return Ok(());
        }
        let record = FORMAT.encode(&Record { project: self.project.display().to_string() })?;
        bridge_disk::create_and_write_private(&self.record, record)
            .with_context(|| format!("cannot write {}", self.record.display()))
    }

    /// A record that is missing or damaged gives no trust.
    pub fn is_given(&self) -> anyhow::Result<bool> {
        match FORMAT.decode::<Record>(&fs::read(&self.record).unwrap_or_default()) {
            Ok(_) => Ok(true),
            Err(Unreadable::Damaged(_)) => Ok(false),
            Err(newer @ Unreadable::Newer { .. }) => {
                Err(newer).context(format!("cannot use {}", self.record.display()))
            }
        }
    }
}
