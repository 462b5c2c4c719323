//! The one interface to a live run, whatever does the work.
//!
//! A run begins with a [`Input::Message`]. Its last event is always an [`Event::End`], which comes once
//! its processes are gone.

mod builtin;
mod cli;
mod command;
mod script;
mod stderr;

use bridge_providers::driver::{Event, Input, TurnEnd};
use tokio::sync::mpsc;
use tokio_util::{sync::CancellationToken, task::AbortOnDropHandle};

pub(crate) use self::{
    builtin::drive_builtin, cli::drive_cli, command::drive_command, script::drive_script,
};

/// A run waits while this many of its events are unread.
const MAX_UNREAD_EVENTS: usize = 16;

/// Dropping a driver ends its run at once.
pub(crate) struct Driver {
    pub(crate) controls: Controls,
    pub(crate) events: mpsc::Receiver<Event>,
    _task: AbortOnDropHandle<()>,
}

pub(crate) struct Controls {
    inputs: mpsc::UnboundedSender<Input>,
    interrupted: CancellationToken,
}

/// The run's side of a driver.
pub(crate) struct Port {
    inputs: mpsc::UnboundedReceiver<Input>,
    interrupted: CancellationToken,
    events: Events,
}

#[derive(Clone)]
struct Events(mpsc::Sender<Event>);

impl Driver {
    pub(crate) fn start<F>(drive: impl FnOnce(Port) -> F) -> Self
    where
        F: Future<Output = TurnEnd> + Send + 'static,
    {
        let (input_sender, inputs) = mpsc::unbounded_channel();
        let (event_sender, events) = mpsc::channel(MAX_UNREAD_EVENTS);
        let (sender, interrupted) = (Events(event_sender), CancellationToken::new());
        let run = drive(Port { inputs, interrupted: interrupted.clone(), events: sender.clone() });
        let task = tokio::spawn(async move { sender.emit(Event::End(run.await)).await });
        let controls = Controls { inputs: input_sender, interrupted };
        Self { controls, events, _task: AbortOnDropHandle::new(task) }
    }
}

impl Controls {
    pub(crate) fn send(&self, input: Input) {
        if input == Input::Interrupt {
            self.interrupted.cancel();
        }
        // This fails only if the run has ended, which its events will show.
        let _ = self.inputs.send(input);
    }
}

impl Port {
    /// The message that starts the run, or none if the run was interrupted first.
    async fn first_message(&mut self) -> String {
        match self.inputs.recv().await {
            Some(Input::Message(text)) => text,
            Some(Input::Answer { .. } | Input::Interrupt) | None => String::new(),
        }
    }
}

impl Events {
    async fn emit(&self, event: Event) {
        // This fails only if the driver was dropped, which ends the run too.
        let _ = self.0.send(event).await;
    }

    async fn emit_all(&self, events: impl IntoIterator<Item = Event>) {
        for event in events {
            self.emit(event).await;
        }
    }
}
