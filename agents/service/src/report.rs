//! What the service says of itself.

use std::{
    collections::{BTreeMap, BTreeSet},
    path::PathBuf,
    sync::Arc,
};

use parking_lot::Mutex;
use serde::{Deserialize, Serialize};

#[derive(Clone, Serialize, Deserialize)]
pub struct Report {
    pub version: String,
    pub pid: u32,
    pub max_runs: usize,
    pub hub: HubState,
    /// By each project's folder.
    pub projects: BTreeMap<PathBuf, ProjectState>,
}

#[derive(Clone, PartialEq, Serialize, Deserialize)]
#[serde(tag = "state", rename_all = "snake_case")]
pub enum HubState {
    /// The machine has joined another hub, so the service keeps none.
    Joined,
    Starting,
    Serving {
        url: String,
        is_guarded: bool,
    },
    /// Another process serves the same data. The service takes over when that stops.
    RunByHand,
    /// The service keeps trying.
    Failed {
        problem: String,
    },
}

#[derive(Clone, Default, Serialize, Deserialize)]
pub struct ProjectState {
    pub has_joined: bool,
    /// Why its worker has stopped. The service keeps trying.
    pub problem: Option<String>,
    /// The programs of the agent CLIs that it runs.
    pub clis: Vec<String>,
}

impl Report {
    /// The programs of the agent CLIs that any project runs.
    pub fn clis(&self) -> BTreeSet<String> {
        self.projects.values().flat_map(|project| project.clis.clone()).collect()
    }
}

/// The report, which each part of the service keeps up to date.
pub(crate) type SharedReport = Arc<Mutex<Report>>;
