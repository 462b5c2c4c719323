//! `--help` for a newcomer: the commands in groups, with the everyday ones first, and an example for each.

use std::fmt::Write;

use clap::Command;

const FIRST_STEPS: &str = "\
To start, run `agent-bridge up`, and then `agent-bridge project add` in a repository.
Or look around first with `agent-bridge demo`. `agent-bridge COMMAND --help` says more.";

/// Each group has an example of each of its commands, which begins with that command's name.
const GROUPS: [(&str, &[&str]); 7] = [
    (
        "Every day",
        &[
            "up --host 0.0.0.0",
            "project add ~/backend",
            "project list",
            "project remove backend",
            "status",
            r#"delegate "Add GET /orders" --project backend --wait"#,
            "tasks refund --since 24h",
            "task t-3k9x2 --diff",
            "merge t-3k9x2 --squash",
            "doctor",
            "demo",
        ],
    ),
    (
        "While a task runs",
        &[
            "logs t-3k9x2 --follow",
            r#"note t-3k9x2 "Return the oldest order first.""#,
            "answer t-3k9x2 yes",
            r#"cancel t-3k9x2 "No longer needed""#,
            "watch",
        ],
    ),
    (
        "When it has ended",
        &[
            r#"followup t-3k9x2 "Page the results" --wait"#,
            "retry t-3k9x2 --provider codex",
            "apply t-3k9x2",
            "pr t-3k9x2",
            "dismiss t-3k9x2",
            "open t-3k9x2",
            "clean --dry-run",
        ],
    ),
    (
        "Other machines and people",
        &[
            "token create ann-laptop --owner ann --project shop --expires 30d",
            "token link",
            "token list",
            "token history",
            "token rotate laptop",
            "token revoke laptop",
            "join https://hub.lan:8000 --token TOKEN",
            "accept t-3k9x2 --always",
            r#"decline t-3k9x2 "Not on my laptop""#,
            "unshare bob --project shop",
        ],
    ),
    (
        "Agents",
        &[
            "agents --project backend",
            "usage --since 30d --by model",
            "review --provider codex",
            "pause backend/worker --for 2h",
            "resume backend/worker",
            "retire backend/worker",
            "worker --provider claude --permissions edit",
            "setup claude --dry-run",
        ],
    ),
    (
        "Other models and chats",
        &[
            "chat --dir .",
            "runtime --dir .",
            "pipeline check review.yaml",
            r#"pipeline run review.yaml "the refunds""#,
            "gateway open gemini",
            "gateway list",
            "gateway attach",
            "gateway stop",
        ],
    ),
    (
        "The hub",
        &[
            "serve --port 8001",
            "down --remove",
            "backup hub.backup",
            "restore hub.backup",
            "purge t-3k9x2",
            "completions zsh",
        ],
    ),
];

pub(crate) fn arrange(program: Command) -> Command {
    let heading = *program.get_styles().get_header();
    let (name_style, mut list) = (*program.get_styles().get_literal(), String::new());
    for (title, examples) in GROUPS {
        let mut names: Vec<_> = examples.iter().filter_map(|line| line.split(' ').next()).collect();
        names.dedup();
        _ = writeln!(list, "{heading}{title}:{heading:#}");
        for name in names {
            let about = program.find_subcommand(name).and_then(Command::get_about);
            _ = writeln!(
                list,
                "  {name_style}{name:13}{name_style:#}{}",
                about.cloned().unwrap_or_default()
            );
        }
        list.push('\n');
    }
    let template = format!(
        "{{about}}\n\n{{usage-heading}} {{usage}}\n\n{list}{heading}Options:{heading:#}\n{{options}}\n\n{FIRST_STEPS}"
    );
    program.help_template(template).mut_subcommands(|command| with_examples(command, ""))
}

/// `parents` are the words before the command's name, each with a space after it.
fn with_examples(command: Command, parents: &str) -> Command {
    let words = format!("{parents}{} ", command.get_name());
    let own = examples().filter(|line| format!("{line} ").starts_with(&words));
    let lines: String = own.map(|line| format!("\n  agent-bridge {line}")).collect();
    let heading = *command.get_styles().get_header();
    let command = command.after_help(format!("{heading}For example:{heading:#}{lines}"));
    command.mut_subcommands(|below| with_examples(below, &words))
}

fn examples() -> impl Iterator<Item = &'static str> {
    GROUPS.into_iter().flat_map(|(_, examples)| examples).copied()
}

#[cfg(test)]
mod tests {
    use clap::{CommandFactory, Parser};

    use super::*;
    use crate::Cli;

    #[test]
    fn every_command_has_an_example_and_every_example_parses() {
        let mut commands = Vec::from_iter(arrange(Cli::command()).get_subcommands().cloned());
        while let Some(command) = commands.pop() {
            let example = command.get_after_help().unwrap().to_string();
            assert!(
                command.is_hide_set() || example.contains("agent-bridge "),
                "{command} has none"
            );
            commands.extend(command.get_subcommands().cloned());
        }
        for line in examples() {
            let words = shlex::split(&format!("agent-bridge {line}")).unwrap();
            assert_eq!(Cli::try_parse_from(words).err().map(|it| it.to_string()), None, "{line}");
        }
    }
}
