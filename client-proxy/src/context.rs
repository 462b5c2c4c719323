//! What all the conversations of one proxy share: its settings, its project and its parent process.

use std::path::Path;

use bridge_client::{OutputDir, Rest};
use bridge_protocol::{Name, limits, params::Repository};
use bridge_providers::parent::ParentProcess;
use bridge_workspace::checkout;

use crate::{Config, discovery, files::Files};

pub(crate) struct Context {
    pub(crate) config: Config,
    pub(crate) parent: ParentProcess,
    pub(crate) project: Option<Name>,
    pub(crate) repository: Option<Repository>,
    pub(crate) skills: Vec<Name>,
    pub(crate) mcp_servers: Vec<Name>,
    pub(crate) files: Files,
}

impl Context {
    pub(crate) async fn load(config: Config) -> anyhow::Result<Self> {
        let dir = &config.dir;
        let (root, folder, parent) = tokio::join!(
            checkout::root(dir),
            checkout::project_name(dir),
            ParentProcess::inspect()
        );
        // A conversation that starts in a folder of the repository also has that folder's skills
        // and servers.
        let find_in_both = |find: fn(&Path) -> Vec<Name>| {
            let nested = if *dir == root { Vec::new() } else { find(dir) };
            nested.into_iter().chain(find(&root)).take(limits::PAGE).collect()
        };
        let folder_as_project = folder.as_ref().filter(|_| config.project.is_none());
        Ok(Self {
            parent,
            repository: checkout::identify(dir, folder_as_project).await,
            project: config.project.clone().or(folder),
            skills: config.skills.clone().unwrap_or_else(|| find_in_both(discovery::skills)),
            mcp_servers: find_in_both(discovery::mcp_servers),
            files: Files {
                rest: Rest::new(config.endpoint.clone())?,
                dir: dir.clone(),
                output: OutputDir { base: dir.clone(), dir: config.output_dir.clone() },
                root,
                outage_wait: config.outage_wait,
            },
            config,
        })
    }
}
