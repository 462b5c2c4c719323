//! What a button stands for. A service sends the button's value back when it is pressed.

use std::fmt;

use bridge_protocol::{Acceptance, AgentId, Decision, TaskId};

pub(crate) enum Choice<'a> {
    Option { window: &'a str, dialog: &'a str, option: usize },
    Approval { task: TaskId, question: &'a str, decision: Decision },
    Acceptance { task: TaskId, agent: AgentId, answer: Acceptance },
}

impl<'a> Choice<'a> {
    pub(crate) fn parse(value: &'a str) -> Option<Self> {
        Some(match value.split(' ').collect::<Vec<_>>()[..] {
            ["option", window, dialog, option] => {
                Self::Option { window, dialog, option: option.parse().ok()? }
            }
            ["approval", task, question, decision] => Self::Approval {
                task: task.parse().ok()?,
                question,
                decision: decision.parse().ok()?,
            },
            ["accept", task, agent, answer] => Self::Acceptance {
                task: task.parse().ok()?,
                agent: agent.parse().ok()?,
                answer: answer.parse().ok()?,
            },
            _ => return None,
        })
    }
}

impl fmt::Display for Choice<'_> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::Option { window, dialog, option } => {
                write!(f, "option {window} {dialog} {option}")
            }
            Self::Approval { task, question, decision } => {
                write!(f, "approval {task} {question} {decision}")
            }
            Self::Acceptance { task, agent, answer } => write!(f, "accept {task} {agent} {answer}"),
        }
    }
}
