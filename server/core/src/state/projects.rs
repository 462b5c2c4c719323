//! Which repositories go by which names. A project is named after a folder, so two unrelated
//! repositories can have one name, and the clones of one can have several.

use std::collections::{BTreeMap, btree_map::Entry};

use bridge_protocol::{AgentId, params::Repository};

use super::Groups;
use crate::{AgentRecord, fold};

/// A name by which a repository can be addressed.
#[derive(Clone, Debug, Default, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Alias {
    /// In folded form.
    name: String,
    /// The project's name was chosen by a person, and not guessed from a folder.
    pub(crate) is_chosen: bool,
    pub(crate) repository: String,
    pub(crate) project: String,
}

#[derive(Debug, Default)]
pub(crate) struct Projects {
    /// Each with the number of its agents, so that a look-up costs the same however many they are.
    aliases: BTreeMap<Alias, usize>,
    /// By remote and by root commit, and by whether the project's name is a guess.
    clones: Groups<(String, bool), AgentId>,
}

impl Projects {
    pub(crate) fn aliases(&self, name: &str) -> impl Iterator<Item = &Alias> {
        let name = fold(name);
        let from_name = self.aliases.range(Alias { name: name.clone(), ..Alias::default() }..);
        from_name.map(|(alias, _)| alias).take_while(move |alias| alias.name == name)
    }

    /// The agents that share a remote or a root commit with `repository`, those with guessed names first.
    pub(super) fn relatives(&self, repository: &Repository) -> impl Iterator<Item = AgentId> {
        let keys = repository.remote.iter().chain(&repository.root);
        [true, false].into_iter().flat_map(move |is_guessed| {
            keys.clone().flat_map(move |key| self.clones.get(&(key.clone(), is_guessed)))
        })
    }

    pub(super) fn index(&mut self, record: &AgentRecord, present: bool) {
        let agent = &record.agent;
        let (Some(repository), Some(label), Some(project)) =
            (&record.repository, &agent.repository, &agent.project)
        else {
            return;
        };
        for key in repository.remote.iter().chain(&repository.root) {
            self.clones.set((key.clone(), record.has_guessed_project()), agent.id, present);
        }
        let other_names = repository.folder.iter().flat_map(|folder| [folder, label]);
        for name in other_names.chain([project]) {
            let is_chosen = !record.has_guessed_project();
            let alias = Alias {
                name: fold(name),
                is_chosen,
                repository: label.clone(),
                project: project.clone(),
            };
            match self.aliases.entry(alias) {
                entry if present => *entry.or_default() += 1,
                Entry::Occupied(mut count) if *count.get() > 1 => *count.get_mut() -= 1,
                Entry::Occupied(last) => _ = last.remove(),
                Entry::Vacant(_) => {}
            }
        }
    }
}
