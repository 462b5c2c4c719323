//! The paths that are never changed unasked, whatever a rule or a hook allows.

use std::path::Path;

use crate::{
    config::PROJECT_FOLDERS,
    root::{Root, Target},
};

/// Files and folders from which some program takes commands to run. Claude Code's list is among
/// them.
const NAMES: [&str; 6] = [
    // Version control and its hooks.
    ".git .config/git .gitconfig .gitmodules .githooks .hg .jj .husky .pre-commit-config.yaml \
     lefthook.yml lefthook.yaml .lefthook.yml .lefthook.yaml",
    // Git's hooks under any `core.hooksPath`.
    "pre-commit prepare-commit-msg commit-msg post-commit post-checkout post-merge pre-push \
     pre-rebase post-rewrite post-index-change reference-transaction",
    // Editors.
    ".vscode .idea .zed .devcontainer .devcontainer.json .exrc .nvim.lua .dir-locals.el \
     pyrightconfig.json .ripgreprc",
    // Shells.
    ".bashrc .bash_profile .bash_login .bash_aliases .bash_logout .zshrc .zprofile .zshenv .zlogin \
     .zlogout .profile .envrc .direnv mise.toml .mise.toml .ssh",
    // Package managers.
    ".cargo .yarn .npmrc .yarnrc .yarnrc.yml .pnp.cjs .pnp.loader.mjs .pnpmfile.cjs bunfig.toml \
     .bunfig.toml",
    // Build tools.
    ".mvn .bazelrc .bazelversion .bazeliskrc gradle-wrapper.properties maven-wrapper.properties",
];

/// What git looks at in a folder that has a `HEAD`.
const REPOSITORY_PARTS: [&str; 7] =
    ["commondir", "config", "config.worktree", "hooks", "info", "objects", "refs"];

/// Whether an edit of the target could get a command run: by git, an agent, an editor or a shell.
pub(super) fn can_run_commands(target: &Target, configured_commands: &[&str], root: &Root) -> bool {
    let paths: Vec<_> = target.paths().map(|path| path.to_string_lossy().to_lowercase()).collect();
    let is_within = |name: &str| {
        let is_by_name = |path: &String| Path::new(path).ancestors().any(|it| it.ends_with(name));
        // The protected name may itself be a symlink to the target, or to a folder above the
        // target.
        paths.iter().any(is_by_name)
            || root.resolve(name).is_ok_and(|real| target.real.starts_with(root.relative(&real)))
    };
    let names = NAMES.iter().flat_map(|names| names.split_whitespace());
    names.chain(PROJECT_FOLDERS).chain(bridge_providers::settings_paths()).any(is_within)
        || is_in_bare_repository(&target.real, root)
        || (root.path().join(&target.real).is_file()
            && is_named_in(configured_commands, &target.real))
}

/// Whether one of the commands names a file, whose path is from the root.
fn is_named_in(commands: &[&str], file: &Path) -> bool {
    let separators = [' ', '\n', '"', '\'', ';', '|', '&', '(', ')'];
    let mut words = commands.iter().flat_map(|text| text.split(separators).chain([*text]));
    words.any(|word| Path::new(word).ends_with(file))
}

/// Git takes any folder with a `HEAD`, `objects` and `refs` for a repository, and obeys its
/// `config`.
fn is_in_bare_repository(path: &Path, root: &Root) -> bool {
    let is_named =
        |path: &Path, name: &str| path.file_name().is_some_and(|it| it.eq_ignore_ascii_case(name));
    let is_part = |part: &Path| {
        REPOSITORY_PARTS.iter().any(|name| is_named(part, name))
            && root.path().join(part.with_file_name("HEAD")).symlink_metadata().is_ok()
    };
    is_named(path, "HEAD") || path.ancestors().any(is_part)
}

/// Whether removing the target would take the project, the home directory or a top-level directory.
pub(super) fn is_vital(target: &Target, root: &Root) -> bool {
    let real = root.path().join(&target.real);
    root.path().starts_with(&real)
        || real.ancestors().count() <= 2
        || std::env::home_dir().is_some_and(|home| home.starts_with(&real))
}
