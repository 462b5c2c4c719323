//! Points a run's variables and arguments at its worktree, where they name the user's checkout.

use std::{
    env,
    ffi::{OsStr, OsString},
    path::{Path, PathBuf},
};

use bridge_process::Environment;

use super::Worktree;
use crate::git::LOCATION_VARIABLES;

/// Shells, build tools and CI systems set these to the project that they were started in.
const PROJECT_VARIABLES: [&str; 7] = [
    "AGENT_PROJECT_DIR",
    "CARGO_MANIFEST_DIR",
    "CI_PROJECT_DIR",
    "GITHUB_WORKSPACE",
    "INIT_CWD",
    "npm_config_local_prefix",
    "npm_package_json",
];
/// Lists of folders in which programs and modules are looked for.
const SEARCH_PATHS: [&str; 6] =
    ["CLASSPATH", "NODE_PATH", "PATH", "PERL5LIB", "PYTHONPATH", "RUBYLIB"];

impl Worktree {
    /// Changes the environment of a run, so that its programs and its git stay in the worktree.
    pub fn enclose(&self, environment: &mut Environment) {
        LOCATION_VARIABLES.into_iter().for_each(|name| environment.remove(name));
        let of_clis = bridge_providers::footprints().flat_map(|cli| cli.project_variables);
        for name in PROJECT_VARIABLES.iter().chain(of_clis) {
            if let Some(place) = environment.get(name).and_then(|it| self.counterpart(it.as_ref()))
            {
                environment.set(name, place);
            }
        }
        for name in SEARCH_PATHS {
            let Some(list) = environment.get(name) else { continue };
            if let Ok(list) = env::join_paths(env::split_paths(&list).map(|it| self.own_copy(it))) {
                environment.set(name, list);
            }
        }
        // If the run deletes its `.git`, git must not go on to a repository in the home folder.
        if let Some(parent) = self.path().parent() {
            environment.set("GIT_CEILING_DIRECTORIES", parent);
        }
        self.enable_guard(environment);
    }

    /// The same place in the worktree, for an absolute path into the user's checkout.
    pub fn counterpart(&self, path: &Path) -> Option<PathBuf> {
        Some(self.path().iter().chain(&self.repository.relative(path)?).collect())
    }

    /// The worktree's copy of a file or folder, if it has one. What is not committed, such as a
    /// virtual environment, stays the user's.
    pub fn own_copy(&self, path: PathBuf) -> PathBuf {
        self.counterpart(&path).filter(|copy| copy.exists()).unwrap_or(path)
    }

    /// A command's argument, with a path into the user's checkout replaced. It may be
    /// `--flag=PATH`.
    pub fn argument(&self, argument: &OsStr) -> OsString {
        let with_flag = argument
            .to_str()
            .and_then(|it| it.split_once('='))
            .filter(|(flag, _)| flag.starts_with('-'));
        let (mut moved, path) = match with_flag {
            Some((flag, value)) => (OsString::from(format!("{flag}=")), Path::new(value)),
            None => (OsString::new(), Path::new(argument)),
        };
        // A path that exists in neither place is an output, which belongs in the worktree.
        let is_meant = |copy: &PathBuf| copy.exists() || !path.exists();
        moved.push(self.counterpart(path).filter(is_meant).as_deref().unwrap_or(path));
        moved
    }
}
