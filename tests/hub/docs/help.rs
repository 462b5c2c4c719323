//! The commands and their flags, as `--help` shows them.

use std::collections::BTreeMap;

use tokio::sync::OnceCell;

use super::*;

/// Each command, like `agent-bridge token create`, with its flags.
pub(super) type Help = BTreeMap<String, Vec<Flag>>;

pub(super) struct Flag {
    pub(super) name: String,
    pub(super) setting: Option<String>,
    pub(super) default: Option<String>,
    /// The default is a value, and not the help's words for one.
    is_literal: bool,
}

pub(super) async fn help() -> &'static Help {
    static HELP: OnceCell<Help> = OnceCell::const_new();
    let read = async || {
        let (machine, mut help) = (Machine::new().with_env("COLUMNS", 1000), Help::new());
        let mut unread = vec!["agent-bridge".to_owned(), "agent-bridge-proxy".to_owned()];
        while let Some(command) = unread.pop() {
            let text = machine.shell(&format!("{command} -h")).await;
            // The program's own help has its commands in groups.
            let is_grouped = command == "agent-bridge";
            let list = if is_grouped {
                r"(?s)\nUsage:(.*)\nOptions:"
            } else {
                r"(?s)\nCommands:(.*?)\n\n"
            };
            let list: String = found(list, &text);
            let below: Vec<_> = found(r"\n  (\S+)", &list);
            unread.extend(
                below.iter().filter(|it| *it != "help").map(|it| format!("{command} {it}")),
            );
            let lines: Vec<_> = found(r"(?m)^ +(?:-\w, )?(--.*)", &text);
            help.insert(command, lines.iter().map(|line| Flag::parse(line)).collect());
        }
        help
    };
    HELP.get_or_init(read).await
}

impl Flag {
    fn parse(line: &str) -> Self {
        let after =
            |opening| Some(line.split_once(opening)?.1.split([']', '=']).next()?.to_owned());
        let is_switch = line.split_whitespace().nth(1).is_none_or(|word| !word.starts_with('<'));
        Self {
            name: line.split(' ').next().unwrap().into(),
            setting: after("[env: "),
            default: after("[default: ").or(is_switch.then(|| "false".into())),
            // clap puts a real default right after the variable.
            is_literal: line.contains("=] [default: "),
        }
    }

    /// Whether a cell of the manual gives this flag's default. A value must match exactly. Words
    /// may stand for a default that the help gives in words too, or for none.
    pub(super) fn has_default(&self, cell: &str) -> bool {
        let cell = if cell == "your home" { "`~`" } else { cell };
        match cell.strip_prefix('`').and_then(|rest| rest.strip_suffix('`')) {
            Some(value) if !value.contains('`') => self.default.as_deref() == Some(value),
            _ => !self.is_literal,
        }
    }
}
