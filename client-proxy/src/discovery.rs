//! What a project can do, read from the files that agent CLIs keep in it. Only names are taken, because
//! a server's settings hold secrets. A file that cannot be read is skipped.

use std::{
    collections::BTreeSet,
    fs::{self, File},
    io::Read,
    path::Path,
};

use bridge_protocol::{Name, limits};
use bridge_providers::{SERVER_NAME, footprints};
use bridge_text::front_matter::Document;
use serde::Deserialize;

/// The folders of skills that belong to no one CLI.
const SHARED_SKILL_DIRS: [&str; 3] = [".agent-bridge/skills", ".agents/skills", ".ccserver/skills"];
const MAX_FILE_BYTES: u64 = 1 << 20;

#[derive(Default, Deserialize)]
struct FrontMatter {
    #[serde(alias = "Name", alias = "NAME")]
    name: Option<String>,
}

pub fn skills(root: &Path) -> Vec<Name> {
    let dirs = SHARED_SKILL_DIRS.iter().chain(footprints().flat_map(|cli| cli.skill_dirs));
    let folders = dirs.filter_map(|dir| fs::read_dir(root.join(dir)).ok()).flatten().flatten();
    to_names(folders.filter_map(|folder| skill_name(&folder.path())))
}

pub(crate) fn mcp_servers(root: &Path) -> Vec<Name> {
    let lists = footprints().flat_map(|cli| cli.server_lists);
    let servers =
        lists.filter_map(|list| Some(list.names(&read(&root.join(list.file))?))).flatten();
    // Our own server says nothing about a project, since every project on the hub has it.
    to_names(servers.filter(|name| name != SERVER_NAME))
}

/// The name that a skill declares, or else its folder's. A folder without a manifest is no skill.
fn skill_name(folder: &Path) -> Option<String> {
    let is_manifest = |entry: &fs::DirEntry| entry.file_name().eq_ignore_ascii_case("SKILL.md");
    let manifest = fs::read_dir(folder).ok()?.flatten().find(is_manifest)?;
    let declared = read(&manifest.path()).as_deref().and_then(declared_name);
    declared.or_else(|| Some(folder.file_name()?.to_string_lossy().into()))
}

fn declared_name(manifest: &str) -> Option<String> {
    let front_matter: FrontMatter = Document::split(manifest).ok()?.fields(&[]).ok()?;
    front_matter.name.filter(|name| !name.is_empty())
}

fn read(path: &Path) -> Option<String> {
    // Opening a pipe would block.
    if !path.is_file() {
        return None;
    }
    let mut bytes = Vec::new();
    File::open(path).ok()?.take(MAX_FILE_BYTES).read_to_end(&mut bytes).ok()?;
    Some(bridge_text::decode(&bytes).into_owned())
}

fn to_names(found: impl Iterator<Item = String>) -> Vec<Name> {
    let found: BTreeSet<_> = found.collect();
    found.iter().filter_map(|name| Name::nearest(name)).take(limits::PAGE).collect()
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_skills_name_is_read_as_people_write_it() {
        for (manifest, name) in [
            ("---\r\nName: \"migrate\"\r\n---\r\nname: no", Some("migrate")),
            ("\n---\nname: 'pdf' # a comment\n---\n", Some("pdf")),
            ("---\ndescription: Use when: [red\nname: triage\n---\n", Some("triage")),
            ("---\nname: 2024\n---\n", Some("2024")),
            ("---\nname:\n---\n", None),
            ("---\nmetadata:\n  name: nested\n---\nname: no", None),
            ("name: no front matter", None),
        ] {
            assert_eq!(declared_name(manifest).as_deref(), name, "{manifest:?}");
        }
    }
}
