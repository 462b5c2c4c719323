//! A CLI's protocol with no process around it: lines and inputs go in, and lines and events come out.

use serde_json::Value;

use super::{Event, Failure, Input, TurnEnd};
use crate::json;

pub(crate) trait Protocol: Send {
    /// Says what comes before the first message.
    fn open(&mut self, _effects: &mut Effects) {}

    /// Takes in one JSON object from the CLI. One that is not understood is skipped.
    fn read(&mut self, message: &Value, effects: &mut Effects);

    fn write(&mut self, input: Input, effects: &mut Effects);
}

pub struct Session(Box<dyn Protocol>);

#[derive(Debug, Default, PartialEq)]
pub struct Effects {
    /// For the CLI's stdin, a line each.
    pub messages: Vec<Value>,
    pub events: Vec<Event>,
}

impl Session {
    pub(crate) fn new(protocol: impl Protocol + 'static) -> Self {
        Self(Box::new(protocol))
    }

    pub fn open(&mut self) -> Effects {
        Effects::of(|effects| self.0.open(effects))
    }

    /// A line that is no JSON object, such as a banner or a wrapper's warning, is passed on as output.
    pub fn read(&mut self, line: &[u8]) -> Effects {
        Effects::of(|effects| match json::read(line).filter(Value::is_object) {
            Some(message) => self.0.read(&message, effects),
            None => effects.output(&String::from_utf8_lossy(line)),
        })
    }

    pub fn write(&mut self, input: Input) -> Effects {
        Effects::of(|effects| self.0.write(input, effects))
    }
}

impl Effects {
    fn of(fill: impl FnOnce(&mut Self)) -> Self {
        let mut effects = Self::default();
        fill(&mut effects);
        effects
    }

    pub(crate) fn send(&mut self, message: Value) {
        self.messages.push(message);
    }

    pub(crate) fn emit(&mut self, event: Event) {
        self.events.push(event);
    }

    pub(crate) fn output(&mut self, text: &str) {
        self.result(text, false);
    }

    /// What a tool returned. A failure goes where errors go, so that a reader of the log finds it.
    pub(crate) fn result(&mut self, text: &str, has_failed: bool) {
        if !text.trim().is_empty() {
            self.emit(if has_failed {
                Event::Stderr(text.into())
            } else {
                Event::Output(text.into())
            });
        }
    }

    pub(crate) fn fail(&mut self, failure: Failure) {
        self.emit(Event::End(TurnEnd::failed(failure)));
    }
}
