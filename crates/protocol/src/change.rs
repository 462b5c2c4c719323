//! What a task did to a repository.

use bridge_text::Excerpt;
use serde::{Deserialize, Serialize};
use utoipa::ToSchema;

use crate::{FileId, input::parameters, limits, vocabulary::vocabulary};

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
    /// Which of the task's files is the git bundle. Null if the run made no commit.
    #[serde(default)]
    pub bundle: Option<FileId>,
    /// Which of a follow-up's files is the patch of all its chain, from the first task's base.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub whole_patch: Option<FileId>,
    /// What the worker's check said of `head`. Null if there is no check, or it did not run.
    #[serde(default)]
    pub check: Option<Check>,
    /// It changes a test, so a check that passed may say less.
    #[serde(default)]
    pub touches_tests: bool,
    /// It changes the script that the check runs.
    #[serde(default)]
    pub touches_check: bool,
    /// The `repository` of the agent that made it.
    #[serde(default)]
    pub repository: Option<String>,
    /// Null if no file changed.
    pub review: Option<Review>,
    /// Its pull request.
    pub url: Option<String>,
}

impl Change {
    /// The end of the file name of a patch from an attempt that does not count.
    pub const REFUSED_PATCH: &str = ".refused.patch";

    pub fn is_empty(&self) -> bool {
        self.files_changed == 0
    }

    /// How far the change can be trusted, in a few words.
    pub fn verdict(&self) -> String {
        let state = match self.check {
            _ if self.is_empty() => "empty",
            Some(Check::Passed) => "checked",
            Some(Check::Failed) => "check failed",
            None => "unchecked",
        };
        let touched = match (self.touches_tests, self.touches_check) {
            (true, true) => ", touches tests and the check",
            (true, false) => ", touches tests",
            (false, true) => ", touches the check",
            (false, false) => "",
        };
        format!("{state}{touched}")
    }

    /// The change's size and its verdict.
    pub fn summary(&self) -> String {
        let (Self { insertions, deletions, .. }, verdict) = (self, self.verdict());
        match self.files_changed {
            0 => verdict,
            1 => format!("1 file, +{insertions} -{deletions}, {verdict}"),
            count => format!("{count} files, +{insertions} -{deletions}, {verdict}"),
        }
    }
}

/// The change as far as its holder can tell: with no files on the hub, and in no repository.
impl From<NewChange> for Change {
    fn from(new: NewChange) -> Self {
        Self {
            base: new.base,
            head: new.head,
            branch: new.branch,
            files_changed: new.files_changed,
            insertions: new.insertions,
            deletions: new.deletions,
            patch: None,
            bundle: None,
            whole_patch: None,
            check: new.check,
            touches_tests: new.touches_tests,
            touches_check: new.touches_check,
            repository: None,
            review: (new.files_changed > 0).then_some(Review::Waiting),
            url: None,
        }
    }
}

/// Whether `text` is a commit's full SHA-1 or SHA-256 id, and so is safe to hand to git.
pub fn is_commit_id(text: &str) -> bool {
    matches!(text.len(), 40 | 64) && text.bytes().all(|digit| digit.is_ascii_hexdigit())
}

vocabulary! {
    /// How a worker's check ended.
    pub enum Check {
        Passed = "passed",
        Failed = "failed",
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
    #[derive(Default, PartialEq, Deserialize)]
    #[serde(default)]
    pub struct NewChange {
        base: String,
        head: String,
        branch: String,
        files_changed: u32,
        insertions: u32,
        deletions: u32,
        /// An id from POST /api/files.
        patch: Option<String>,
        /// The same.
        bundle: Option<String>,
        /// The same.
        whole_patch: Option<String>,
        check: Option<Check>,
        touches_tests: bool,
        touches_check: bool,
    }

    /// What the check and the reviewer said of a task's work as it ended.
    #[derive(Default, PartialEq, Deserialize, ToSchema)]
    pub struct Verification {
        check: Option<Finding>,
        review: Option<Finding>,
    }

    #[derive(PartialEq, Deserialize, ToSchema)]
    pub struct Finding {
        /// The check's command, or the reviewer's name.
        by: String,
        is_good: bool,
        /// The check's output, or the reviewer's words, if there were any.
        text: Option<String>,
    }
}

impl Finding {
    /// Keeps the start and the end of a long text.
    pub fn new(by: &str, is_good: bool, text: &str) -> Self {
        let by = bridge_text::prefix(by, limits::TITLE_CHARS).into();
        Self { by, is_good, text: Some(Excerpt::of(text, limits::FINDING_BYTES)) }
    }
}

impl Verification {
    pub fn findings(&self) -> impl Iterator<Item = &Finding> {
        self.check.iter().chain(&self.review)
    }
}
