//! Which files of a checkout may leave the machine without a person naming them.

use std::path::{Path, PathBuf};

use bridge_providers::{
    Provider,
    restrictions::{ReadRules, WorkDir},
};

use super::is_usually_secret;
use crate::checkout;

pub struct SendRules {
    here: WorkDir,
    /// The rules of each checkout that has a say, by its top.
    rules: Vec<(PathBuf, ReadRules)>,
}

impl SendRules {
    /// `provider` is the CLI that asks from `dir`, whose own rules on reading hold here too.
    pub async fn load(dir: &Path, provider: Option<Provider>) -> anyhow::Result<Self> {
        let real = |path: PathBuf| bridge_disk::canonical(&path).unwrap_or(path);
        let (root, main) = tokio::join!(checkout::root(dir), checkout::main_root(dir));
        let here = WorkDir { dir: real(dir.into()), root: real(root) };
        // A worktree lacks the settings that git ignores, and a rule may name the main checkout.
        let roots = [here.root.clone()].into_iter().chain(main.filter(|root| *root != here.root));
        let load = |root: PathBuf| {
            Ok((root.clone(), bridge_providers::read_rules(provider, &here.in_checkout(&root))?))
        };
        Ok(Self { rules: roots.map(load).collect::<anyhow::Result<_>>()?, here })
    }

    /// Why a file may not be sent, if it may not.
    pub fn refusal(&self, path: &Path) -> Option<String> {
        let source = self
            .rules
            .iter()
            .find_map(|(root, rules)| rules.forbidding(&self.here.counterpart(path, root)));
        match source {
            Some(source) => Some(format!("may not be read, by {source}")),
            None => is_usually_secret(path).then(|| "usually holds a secret".into()),
        }
    }
}
