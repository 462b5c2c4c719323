//! Which code a task starts from: what its sender sent, and the changes of earlier tasks.

use std::sync::Arc;

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use super::Task;
use crate::{Change, File, FileId, TaskId, input::parameters, vocabulary::vocabulary};

/// What a task's `base` names.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Base<'a> {
    /// The sender's own tree as it is, with its uncommitted files.
    Working,
    Change(TaskId),
    /// A branch, a tag or a commit.
    Name(&'a str),
}

parameters! {
    /// A commit from the sender's checkout.
    #[derive(PartialEq, Deserialize, ToSchema)]
    pub struct Sent {
        commit: String,
        /// If `commit` is a snapshot of uncommitted edits, the commit that those were made on.
        parent: Option<String>,
        /// The file with the commits that the worker lacks, if it lacks any.
        bundle: Option<String>,
    }

    /// The commit from which a worker started a task, and why that one.
    #[derive(PartialEq, Deserialize, ToSchema)]
    pub struct Start {
        kind: StartKind,
        commit: String,
        /// Those of the task's `built_on` whose changes are in the commit.
        tasks: Vec<TaskId>,
    }
}

vocabulary! {
    pub enum StartKind {
        /// The changes of earlier tasks.
        Changes = "changes",
        /// The sender's tree.
        Working = "working",
        /// The branch or the commit in `base`.
        Named = "named",
        /// The branch of the worker's checkout, or its upstream.
        Project = "project",
    }
}

/// One task's change, with all that another repository needs to get it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Layer {
    pub task: TaskId,
    pub title: Arc<str>,
    pub change: Change,
    /// What that task started from, if its sender sent that.
    pub sent: Option<Sent>,
    /// The bundles of both.
    pub files: Vec<File>,
}

impl<'a> Base<'a> {
    pub const WORKING: &'static str = "working";

    pub fn of(text: &'a str) -> Self {
        if text.trim().eq_ignore_ascii_case(Self::WORKING) {
            return Self::Working;
        }
        text.parse().map_or(Self::Name(text.trim()), Self::Change)
    }
}

impl Sent {
    pub fn bundle(&self) -> Option<FileId> {
        self.bundle.as_ref()?.parse().ok()
    }
}

impl Start {
    pub fn describe(&self) -> String {
        let tasks: Vec<_> = self.tasks.iter().map(ToString::to_string).collect();
        let what = match self.kind {
            StartKind::Changes => format!("the changes of {}", tasks.join(", ")),
            StartKind::Working => "its sender's working tree".into(),
            StartKind::Named => "the base that its sender named".into(),
            StartKind::Project => "the project's branch".into(),
        };
        format!("{what} ({:.12})", self.commit)
    }
}

impl Task {
    pub fn base(&self) -> Option<Base<'_>> {
        self.base.as_deref().map(Base::of)
    }

    /// Whether one of the task's files is of use only to programs, so that people and models are not shown it.
    pub fn is_for_programs(&self, file: &File) -> bool {
        self.is_bundle(file)
            || self.change.as_ref().is_some_and(|it| it.whole_patch == Some(file.id))
    }

    fn is_bundle(&self, file: &File) -> bool {
        let of_change = self.change.as_ref().and_then(|change| change.bundle);
        [of_change, self.sent.as_ref().and_then(Sent::bundle)].contains(&Some(file.id))
    }

    /// The changes that the task was built on, oldest first, and then its own.
    pub fn stack(&self) -> Vec<Layer> {
        let start = self.start.as_ref();
        let is_used = |layer: &&Layer| start.is_none_or(|it| it.tasks.contains(&layer.task));
        let is_from_sent =
            start.is_some_and(|it| matches!(it.kind, StartKind::Working | StartKind::Named));
        let own = self.change.as_deref().map(|change| Layer {
            task: self.id,
            title: self.title.clone(),
            change: change.clone(),
            sent: self.sent.clone().filter(|_| is_from_sent),
            files: self.files.iter().filter(|file| self.is_bundle(file)).cloned().collect(),
        });
        self.built_on.iter().filter(is_used).cloned().chain(own).collect()
    }
}
