//! How a child's environment differs from this process's.

use std::{
    collections::BTreeMap,
    env,
    ffi::{OsStr, OsString},
};

use tokio::process::Command;

/// The variables to set, and with a value of `None`, those to remove.
#[derive(Clone, Debug, Default)]
pub struct Environment(BTreeMap<OsString, Option<OsString>>);

impl Environment {
    pub fn set(&mut self, name: impl Into<OsString>, value: impl Into<OsString>) {
        self.0.insert(name.into(), Some(value.into()));
    }

    pub fn remove(&mut self, name: impl Into<OsString>) {
        self.0.insert(name.into(), None);
    }

    /// The value that a child would see.
    pub fn get(&self, name: impl AsRef<OsStr>) -> Option<OsString> {
        self.0.get(name.as_ref()).cloned().unwrap_or_else(|| env::var_os(name))
    }

    pub fn apply(&self, command: &mut Command) {
        for (name, value) in &self.0 {
            match value {
                Some(value) => command.env(name, value),
                None => command.env_remove(name),
            };
        }
    }
}
