//! What `setup` and `doctor` ask of a provider.

use std::path::Path;

use anyhow::{Context, Result};

use super::Provider;
use crate::{
    SERVER_NAME,
    hooks::REMOTE_APPROVALS,
    settings::{self, Edit, Finding, Setup},
};

impl Provider {
    /// The edits that make the CLI use the proxy at `proxy`, or with `None` use it no more. With no word on
    /// `remote_approvals`, that stays as it is. Nothing is written, and a file that does not parse is an error.
    pub fn plan_setup(
        self,
        proxy: Option<&Path>,
        remote_approvals: Option<bool>,
    ) -> Result<Vec<Edit>> {
        let proxy = proxy.map(|path| path.to_str().context("the proxy's path is not UTF-8"));
        let remote_approvals = remote_approvals.map_or_else(|| self.has_remote_approvals(), Ok)?;
        let mut edits = self.setup()?.plan(proxy.transpose()?, remote_approvals)?;
        edits.retain(|edit| edit.before != edit.after);
        Ok(edits)
    }

    fn has_remote_approvals(self) -> Result<bool> {
        let hook = format!(" hook {} {REMOTE_APPROVALS}", self.program());
        let mut files = self.setup()?.plan(None, false)?.into_iter().filter_map(|edit| edit.before);
        Ok(files.any(|text| text.contains(&hook)))
    }

    /// Whether the CLI's settings name the proxy at all. Settings that do not parse are an error only
    /// if they mention the proxy.
    pub fn is_set_up(self) -> Result<bool> {
        let servers = settings::read_text(&self.setup()?.servers_file()?)?;
        match self.plan_setup(None, None) {
            Err(_) if !servers.contains(SERVER_NAME) => Ok(false),
            removals => Ok(!removals?.is_empty()),
        }
    }

    /// What the user should know once `setup` has edited this CLI's settings.
    pub fn advice_after_setup(self) -> Option<&'static str> {
        self.row().setup?.advice()
    }

    /// How a conversation in `project` would be woken, or what stands in the way.
    pub fn check_waking(self, project: &Path) -> Option<Finding> {
        Some(self.row().setup?.check_waking(project))
    }

    fn setup(self) -> Result<&'static dyn Setup> {
        self.row().setup.with_context(|| format!("{self} cannot be set up"))
    }
}
