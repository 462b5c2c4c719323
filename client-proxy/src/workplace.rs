//! What all conversations of one proxy share: its settings and its project.

use bridge_client::{OutputDir, Rest};
use bridge_protocol::{Name, params::Repository};
use bridge_workspace::checkout;

use crate::{Config, discovery, files::Files};

pub(crate) struct Workplace {
    pub(crate) config: Config,
    pub(crate) project: Option<Name>,
    pub(crate) repository: Option<Repository>,
    pub(crate) skills: Vec<Name>,
    pub(crate) mcp_servers: Vec<Name>,
    pub(crate) files: Files,
}

impl Workplace {
    pub(crate) async fn survey(config: Config) -> anyhow::Result<Self> {
        let dir = &config.dir;
        let (root, folder) = tokio::join!(checkout::root(dir), checkout::project_name(dir));
        // A conversation that starts in a folder of the repository has that folder's too.
        let in_both = |find: fn(&std::path::Path) -> Vec<Name>| {
            let nested = if *dir == root { Vec::new() } else { find(dir) };
            nested.into_iter().chain(find(&root)).take(bridge_protocol::limits::PAGE).collect()
        };
        Ok(Self {
            repository: checkout::identify(
                dir,
                folder.as_ref().filter(|_| config.project.is_none()),
            )
            .await,
            project: config.project.clone().or(folder),
            skills: config.skills.clone().unwrap_or_else(|| in_both(discovery::skills)),
            mcp_servers: in_both(discovery::mcp_servers),
            files: Files {
                rest: Rest::new(config.endpoint.clone())?,
                dir: dir.clone(),
                output: OutputDir { base: dir.clone(), dir: config.output_dir.clone() },
                root,
                patience: config.outage_wait,
            },
            config,
        })
    }
}
