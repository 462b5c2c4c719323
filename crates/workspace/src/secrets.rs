//! Which files usually hold a secret. An agent may neither send one nor read one unasked.

mod search;
mod send_rules;
mod values;

use std::{path::Path, sync::LazyLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub use search::{find, find_at_top};
pub use send_rules::SendRules;
pub use values::{all_values, known_values};

/// The patterns are in gitignore's syntax, so each matches at any depth.
const PATTERNS: &[&str] = &[
    ".env",
    ".env.*",
    "*.env",
    ".envrc",
    ".dev.vars",
    "**/.git/config",
    ".git-credentials",
    ".ssh/",
    ".gnupg/",
    ".aws/",
    ".azure/",
    ".kube/",
    "**/.docker/config.json",
    "**/.config/gcloud/",
    "**/.config/gh/hosts.yml",
    "**/.config/agent-bridge/",
    "**/.git/git-crypt/",
    ".credentials.json",
    "credentials.json",
    "credentials.toml",
    "local-access.json",
    "member-token",
    "service-access.json",
    "service-environment.json",
    ".netrc",
    "_netrc",
    ".npmrc",
    ".pypirc",
    ".pgpass",
    ".htpasswd",
    ".vault-token",
    "id_rsa",
    "id_dsa",
    "id_ecdsa",
    "id_ed25519",
    "*.pem",
    "*.key",
    "*.p12",
    "*.pfx",
    "*.ppk",
    "*.jks",
    "*.keystore",
    "*.kdbx",
    "*.tfstate",
    "*.tfstate.backup",
    "*.tfvars",
];

/// Templates, which projects commit to show what belongs in the real file.
const EXCEPTIONS: &[&str] = &[".env.example", ".env.sample", ".env.template", ".env.dist"];

/// The patterns above, and those of the agent CLIs' credentials.
fn patterns() -> impl Iterator<Item = &'static str> {
    let of_clis = bridge_providers::footprints().flat_map(|cli| cli.secret_files);
    PATTERNS.iter().chain(of_clis).copied()
}

/// `path` names a file, from the top of its project. Letter case is ignored, as on many file
/// systems.
pub fn is_usually_secret(path: &Path) -> bool {
    static RULES: LazyLock<Gitignore> = LazyLock::new(|| {
        let mut rules = GitignoreBuilder::new("");
        rules.case_insensitive(true).expect("there is no pattern yet");
        let exceptions = EXCEPTIONS.iter().map(|name| format!("!{name}"));
        for line in patterns().map(ToString::to_string).chain(exceptions) {
            rules.add_line(None, &line).expect("a valid pattern");
        }
        rules.build().expect("valid patterns")
    });
    // A folder named `.env` is a Python environment, so only the patterns for folders count for
    // those.
    let is_secret_folder =
        |dir| RULES.matched(dir, true).inner().is_some_and(|it| it.is_only_dir());
    RULES.matched(path, false).is_ignore() || path.ancestors().skip(1).any(is_secret_folder)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_told_from_their_templates_and_neighbours() {
        for path in
            [".env", "app/.ENV.local", ".git/config", "lib/.git/config", ".ssh/config", "a/tls.key"]
        {
            assert!(is_usually_secret(path.as_ref()), "{path}");
        }
        for path in [".env.example", ".env/lib/site.py", "src/config", "id_rsa.pub", "src/env.rs"] {
            assert!(!is_usually_secret(path.as_ref()), "{path}");
        }
    }
}
