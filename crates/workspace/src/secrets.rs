//! Which files usually hold a secret. An agent may neither send one nor read one unasked.

mod search;

use std::{path::Path, sync::LazyLock};

use ignore::gitignore::{Gitignore, GitignoreBuilder};

pub use search::{find, find_at_top};

/// In gitignore's syntax, so each matches at any depth.
pub const PATTERNS: &[&str] = &[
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
    "**/.codex/auth.json",
    "**/.gemini/oauth_creds.json",
    "**/.git/git-crypt/",
    ".claude.json",
    ".credentials.json",
    "credentials.json",
    "credentials.toml",
    "local-access.json",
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
pub const EXCEPTIONS: &[&str] = &[".env.example", ".env.sample", ".env.template", ".env.dist"];

/// `path` is a file's, from the top of its project. Letter case is ignored, as many file systems do.
pub fn is_usually_secret(path: &Path) -> bool {
    static RULES: LazyLock<Gitignore> = LazyLock::new(|| {
        let mut rules = GitignoreBuilder::new("");
        rules.case_insensitive(true).expect("there is no pattern yet");
        let exceptions = EXCEPTIONS.iter().map(|name| format!("!{name}"));
        for line in PATTERNS.iter().map(ToString::to_string).chain(exceptions) {
            rules.add_line(None, &line).expect("a valid pattern");
        }
        rules.build().expect("valid patterns")
    });
    // A folder named `.env` is a Python environment, so only the patterns for folders count for those.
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
