//! The user's word that a project may run commands. It holds for every provider.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use bridge_protocol::{Format, Unreadable};
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};

use super::Project;

const FORMAT: Format = Format(1);

pub struct Trust<'a> {
    project: &'a Path,
    record: PathBuf,
}

#[derive(Serialize, Deserialize)]
struct Record {
    /// For a person who looks for the record to delete.
    project: String,
}

impl<'a> Trust<'a> {
    pub fn of(project: &'a Path, data_dir: &Path) -> Self {
        let name = hex::encode(Sha256::digest(project.as_os_str().as_encoded_bytes()));
        Self { project, record: data_dir.join("trusted").join(name) }
    }

    /// What the project has that is waiting for it, in words.
    pub fn wanted_for(&self) -> anyhow::Result<Option<String>> {
        let is_given = self.is_given()?;
        Ok(Project::read(self.project, false)?.powers().filter(|_| !is_given))
    }

    pub fn give(&self) -> anyhow::Result<()> {
        if self.is_given()? {
            return Ok(());
        }
        let record = FORMAT.encode(&Record { project: self.project.display().to_string() })?;
        bridge_disk::create_private_dir(self.record.parent().unwrap_or(&self.record))
            .and_then(|()| bridge_disk::write_private(&self.record, record))
            .with_context(|| format!("cannot write {}", self.record.display()))
    }

    /// A record that is missing or damaged gives none.
    pub fn is_given(&self) -> anyhow::Result<bool> {
        match FORMAT.decode::<Record>(&fs::read(&self.record).unwrap_or_default()) {
            Ok(_) => Ok(true),
            Err(Unreadable::Damaged(_)) => Ok(false),
            Err(newer) => Err(newer).context(format!("cannot use {}", self.record.display())),
        }
    }
}
