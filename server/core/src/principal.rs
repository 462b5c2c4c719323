//! Whom a token stands for, and how far it reaches.

use std::sync::Arc;

use serde::{Deserialize, Serialize};

/// Names and projects are compared in this form.
pub fn fold(name: &str) -> String {
    name.to_lowercase()
}

/// What the hub knows of a caller from its token.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Principal {
    /// The token's name. A name never passes to another owner.
    pub token: Arc<str>,
    pub owner: Arc<str>,
    pub scope: Scope,
}

/// The projects that a token reaches, in folded form. Empty means everything, even agents with no project.
#[derive(Clone, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
pub struct Scope(Arc<[String]>);

impl Scope {
    pub fn of<'a>(projects: impl IntoIterator<Item = &'a str>) -> Self {
        let mut folded: Vec<_> = projects.into_iter().map(fold).collect();
        folded.sort();
        folded.dedup();
        Self(folded.into())
    }

    pub fn is_unlimited(&self) -> bool {
        self.0.is_empty()
    }

    pub fn projects(&self) -> &[String] {
        &self.0
    }

    pub fn covers(&self, project: Option<&str>) -> bool {
        self.is_unlimited() || project.is_some_and(|name| self.0.contains(&fold(name)))
    }
}
