//! What a task did to a repository.

use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{FileId, input::parameters, vocabulary::vocabulary};

/// What a task did to a repository.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, ToSchema)]
pub struct Change {
    /// The commit that the patch applies to.
    pub base: String,
    pub head: String,
    /// The branch that has `head`, in the worker's repository.
    pub branch: String,
    pub files_changed: u32,
    pub insertions: u32,
    pub deletions: u32,
    /// Which of the task's files is the patch. Null if no file changed.
    pub patch: Option<FileId>,
    /// Null if no file changed.
    pub review: Option<Review>,
    /// Its pull request.
    pub url: Option<String>,
}

impl Change {
    /// How the name ends under which a task keeps the patch of an attempt that does not count.
    pub const REFUSED_PATCH: &str = ".refused.patch";

    /// Its size in words.
    pub fn summary(&self) -> String {
        let Self { insertions, deletions, .. } = self;
        match self.files_changed {
            0 => "empty".into(),
            1 => format!("1 file, +{insertions} -{deletions}"),
            count => format!("{count} files, +{insertions} -{deletions}"),
        }
    }
}

vocabulary! {
    /// What a person has done about a change.
    pub enum Review {
        Waiting = "waiting",
        Landed = "landed",
        Dismissed = "dismissed",
    }
}

parameters! {
    /// A [`Change`] as the holder of its task reports it.
    #[derive(PartialEq, Deserialize)]
    pub struct NewChange {
        base: String,
        head: String,
        branch: String,
        files_changed: u32,
        insertions: u32,
        deletions: u32,
        /// An id from POST /api/files.
        patch: Option<String>,
    }
}
