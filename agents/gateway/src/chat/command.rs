//! What a chat's message asks for.

use bridge_protocol::{Acceptance, Error, TaskId, params::Update};
use bridge_providers::Capability;

use crate::{Key, Launch};

const HELP: &str = "\
#new PROVIDER [DIR] [MODE]: start an agent CLI, in the mode ask, edit or plan
#list, #status: all windows, or this chat's
#bind WINDOW, #unbind: choose this chat's window
#close: end it
#screen, #file PATH: see its screen, or a file
#stop, #key KEY: press Escape, or another key
#agents: the hub's agents
#delegate AGENT TEXT: hand a task to one
#answer [TASK] TEXT, #cancel [TASK]: answer its question, or call it off
#accept: be asked here about other people's tasks for your agents
#accept TASK [always], #decline TASK [REASON]: answer one

Anything else goes to this chat's agent.";

pub(super) enum Command<'a> {
    Prompt(&'a str),
    New(Launch),
    List,
    Status,
    Bind(&'a str),
    Unbind,
    Close,
    Screen,
    File(&'a str),
    /// With its name as it was written.
    Key(Key, &'a str),
    Agents,
    Delegate {
        agent: &'a str,
        text: &'a str,
    },
    /// It may start with a task's id.
    Answer(&'a str),
    Cancel(Option<TaskId>),
    AskHere,
    Accept(Box<Update>),
    Help,
}

impl<'a> Command<'a> {
    pub(super) fn parse(text: &'a str) -> Result<Self, Error> {
        let (word, rest) = first_word(text);
        let usage = |form: &str| Error::invalid_params(format!("Write it as: {form}"));
        let required = |form| Some(rest).filter(|rest| !rest.is_empty()).ok_or_else(|| usage(form));
        Ok(match &*word.to_ascii_lowercase() {
            "#new" => Self::New(launch(required("#new PROVIDER [DIR] [MODE]")?)?),
            "#list" => Self::List,
            "#status" => Self::Status,
            "#bind" => Self::Bind(required("#bind WINDOW")?),
            "#unbind" => Self::Unbind,
            // `#close the issue` is hardly meant to end the agent.
            "#close" if !rest.is_empty() => return Err(usage("#close")),
            "#close" => Self::Close,
            "#screen" => Self::Screen,
            "#file" => Self::File(required("#file PATH")?),
            "#stop" => Self::Key("Escape".parse()?, "Escape"),
            "#key" => Self::Key(rest.parse()?, rest),
            "#agents" => Self::Agents,
            "#delegate" => match first_word(rest) {
                (_, "") => return Err(usage("#delegate AGENT TEXT")),
                (agent, text) => Self::Delegate { agent, text },
            },
            "#answer" => Self::Answer(required("#answer [TASK] TEXT")?),
            "#cancel" if rest.is_empty() => Self::Cancel(None),
            "#cancel" => Self::Cancel(Some(rest.parse().map_err(|_| usage("#cancel [TASK]"))?)),
            "#accept" if rest.is_empty() => Self::AskHere,
            "#accept" => {
                let (task, answer) = first_word(rest);
                let answer = if answer.is_empty() { Ok(Acceptance::Once) } else { answer.parse() };
                let (Ok(task), Ok(answer)) = (task.parse(), answer) else {
                    return Err(usage("#accept TASK [always]"));
                };
                Self::Accept(Update { accept: Some(answer), ..Update::of(task) }.into())
            }
            "#decline" => {
                let (task, reason) = first_word(rest);
                let task = task.parse().map_err(|_| usage("#decline TASK [REASON]"))?;
                let (accept, note) = (Some(Acceptance::Decline), reason.parse().ok());
                Self::Accept(Update { accept, note, ..Update::of(task) }.into())
            }
            "#help" => Self::Help,
            _ => Self::Prompt(text),
        })
    }
}

pub(super) fn help() -> String {
    format!("{HELP} The providers are {}.", Capability::Terminal.list_programs(""))
}

pub(super) fn first_word(text: &str) -> (&str, &str) {
    let text = text.trim();
    text.split_once(char::is_whitespace)
        .map_or((text, ""), |(word, rest)| (word, rest.trim_start()))
}

/// The directory may have spaces in it.
fn launch(words: &str) -> Result<Launch, Error> {
    let (provider, rest) = first_word(words);
    let provider = Capability::Terminal
        .parse_provider(provider)
        .map_err(|it| Error::invalid_params(format!("Unknown provider: {it}.")))?;
    let (dir, last) = rest.rsplit_once(char::is_whitespace).unwrap_or(("", rest));
    let (dir, mode) =
        last.parse().map_or((rest, Default::default()), |mode| (dir.trim_end(), mode));
    Ok(Launch { cwd: dir.into(), provider, mode, name: None, resume: None })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn new_is_read_as_people_type_it() {
        for (text, dir, mode) in [
            ("#new claude", "", "ask"),
            (" #New  Claude\tPLAN\n", "", "plan"),
            ("#new claude my shop", "my shop", "ask"),
            ("#new claude my shop  edit", "my shop", "edit"),
            ("#new claude ./plan", "./plan", "ask"),
        ] {
            let Ok(Command::New(launch)) = Command::parse(text) else { panic!("{text}") };
            assert_eq!((launch.cwd.to_str().unwrap(), &*launch.mode.to_string()), (dir, mode));
        }
    }

    #[test]
    fn only_our_own_words_are_commands() {
        for text in ["# A heading", "#42 is broken", "#newline", "/help", "see #list"] {
            assert!(matches!(Command::parse(text), Ok(Command::Prompt(it)) if it == text));
        }
    }
}
