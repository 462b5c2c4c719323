//! The projects that were added on this machine. Each has a file of its own, so adding one needs no lock.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Result;
use bridge_protocol::AgentId;
use serde::{Deserialize, Serialize};
use uuid::Uuid;

use crate::{
    home::{self, Home},
    report::ProjectState,
};

#[derive(Clone, PartialEq, Serialize, Deserialize)]
pub struct Project {
    pub name: String,
    pub dir: PathBuf,
    /// The command line of its worker.
    pub arguments: Vec<String>,
    /// This is new each time that the project is added, which restarts its worker.
    revision: Uuid,
}

/// Only the service writes this, and only `project add` writes the project, so neither undoes the other.
#[derive(Serialize, Deserialize)]
struct Joined {
    agent: AgentId,
}

impl Project {
    pub fn new(name: String, dir: PathBuf, arguments: Vec<String>) -> Self {
        Self { name, dir, arguments, revision: Uuid::new_v4() }
    }

    /// Why the project takes no tasks, if that is known. `state` is from the service's report.
    pub fn problem(&self, state: Option<&ProjectState>) -> Option<String> {
        self.missing_folder().or_else(|| state?.problem.clone())
    }

    /// What is wrong and how to mend it, if the project's folder is gone.
    pub(crate) fn missing_folder(&self) -> Option<String> {
        let (name, dir) = (&self.name, self.dir.display());
        (!self.dir.is_dir()).then(|| {
            format!(
                "its folder {dir} is gone; put it back, or run `agent-bridge project remove {name}`"
            )
        })
    }
}

impl Home {
    /// The projects by name. A file that cannot be read is logged, and keeps no other project from working.
    pub fn projects(&self) -> Vec<Project> {
        let files = fs::read_dir(self.projects_dir()).into_iter().flatten().flatten();
        let paths = files
            .map(|file| file.path())
            .filter(|it| it.extension().is_some_and(|it| it == "json"));
        let read =
            |path: PathBuf| home::read(&path).inspect_err(|it| tracing::warn!("{it:#}")).ok()?;
        let mut projects: Vec<Project> = paths.filter_map(read).collect();
        projects.sort_by(|a, b| a.name.cmp(&b.name));
        projects
    }

    /// Replaces any project in the same folder.
    pub fn add(&self, project: &Project) -> Result<()> {
        home::write(&self.file(&project.dir, "json"), project)
    }

    pub fn forget(&self, project: &Project) -> Result<()> {
        ["json", "agent"].into_iter().try_for_each(|it| home::remove(&self.file(&project.dir, it)))
    }

    /// The id that the project's worker last had on the hub.
    pub fn agent_of(&self, project: &Project) -> Option<AgentId> {
        Some(home::read::<Joined>(&self.file(&project.dir, "agent")).ok()??.agent)
    }

    pub(crate) fn note_agent(&self, project: &Project, agent: AgentId) -> Result<()> {
        if self.agent_of(project) == Some(agent) {
            return Ok(());
        }
        home::write(&self.file(&project.dir, "agent"), &Joined { agent })
    }

    fn projects_dir(&self) -> PathBuf {
        self.dir().join("projects")
    }

    fn file(&self, dir: &Path, extension: &str) -> PathBuf {
        let name = format!("{:.16}", bridge_disk::name_for(dir));
        self.projects_dir().join(name).with_extension(extension)
    }
}
