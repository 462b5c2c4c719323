//! Allow rules for commands alone, which a worker applies to the requests of any agent.

use anyhow::{Context, ensure};
use bridge_workspace::secrets::is_usually_secret;

use super::{Purpose, shell};

#[derive(Clone, Default)]
pub struct AllowedCommands(Vec<shell::Pattern>);

impl AllowedCommands {
    /// A rule is a pattern such as `npm test *`, with or without `Bash(…)` around it.
    pub fn new(rules: &[String]) -> anyhow::Result<Self> {
        let parse = |rule: &String| {
            let rule = rule.trim();
            let inner = rule.strip_prefix("Bash(").and_then(|rest| rest.strip_suffix(')'));
            let pattern = inner.unwrap_or(rule).trim();
            ensure!(
                shell::plain_parts(pattern).is_some_and(|parts| parts.len() == 1),
                "the rule {rule:?} is not one plain command; give each command a rule, such as \"npm test *\""
            );
            shell::Pattern::new(pattern, Purpose::Allow)
                .with_context(|| format!("cannot read the rule {rule:?}"))
        };
        rules.iter().map(parse).collect::<Result<_, _>>().map(Self)
    }

    /// Whether a rule covers each command of the line, and the line does nothing else. A line that names
    /// a file which is usually secret is never covered.
    pub fn cover(&self, line: &str) -> bool {
        let is_covered = |words: &Vec<String>| {
            let mut names = words.iter().flat_map(|word| word.split('='));
            self.0.iter().any(|rule| rule.allows(words))
                && !names.any(|it| is_usually_secret(it.as_ref()))
        };
        shell::plain_parts(line).is_some_and(|parts| parts.iter().all(is_covered))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_rule_covers_its_command_and_nothing_that_rides_along() {
        let rules = AllowedCommands::new(&["npm test *".into(), " Bash(tail:*) ".into()]).unwrap();
        for line in ["npm test", "npm test -- --watch=false 2>&1 | tail -5"] {
            assert!(rules.cover(line), "{line}");
        }
        for line in [
            "npm testx",
            "npm test; rm a",
            "npm test $(id)",
            "npm test > a",
            "A=1 npm test",
            "tail .env",
            "",
        ] {
            assert!(!rules.cover(line), "{line}");
        }
    }

    #[test]
    fn a_rule_that_could_never_match_is_refused() {
        for rule in ["", "npm ci && npm test", "Edit(src/**)"] {
            assert!(AllowedCommands::new(&[rule.into()]).is_err(), "{rule}");
        }
    }
}
