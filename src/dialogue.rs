//! Shows a turn of the built-in agent in the terminal, and puts its requests to the person.

mod keyboard;
mod transcript;

use std::{
    collections::VecDeque,
    io::{self, IsTerminal, Write},
};

use bridge_runtime::{Event, Turn};

pub(crate) use self::keyboard::Keyboard;
use self::transcript::Transcript;
use bridge_text::escape_controls;

use crate::terminal::{plain, prose};

pub(crate) enum Ending {
    Done(String),
    Failed(String),
    Cancelled,
}

struct Dialogue<'a, W> {
    keyboard: &'a mut Keyboard,
    transcript: Transcript<W>,
    /// The requests that wait for an answer. The person is shown only the first.
    requests: VecDeque<Request>,
}

struct Request {
    id: String,
    prompt: String,
}

/// Follows a turn to its end, or until Ctrl-C cancels it. With `shows_answer`, the turn's answer is
/// shown as a `[final]` line.
pub(crate) async fn follow(
    mut turn: Turn<'_>,
    keyboard: &mut Keyboard,
    out: impl Write + IsTerminal,
    shows_answer: bool,
) -> anyhow::Result<Ending> {
    let transcript = Transcript::new(out, shows_answer);
    let mut dialogue = Dialogue { keyboard, transcript, requests: VecDeque::new() };
    let mut interrupt = std::pin::pin!(crate::shutdown::signal()?);
    let ending = loop {
        tokio::select! {
            biased;
            () = &mut interrupt => break Ending::Cancelled,
            line = dialogue.keyboard.read_line(), if !dialogue.requests.is_empty() => {
                dialogue.answer(&turn, line)?;
            }
            event = turn.next() => {
                let Some(event) = event else { break Ending::Cancelled };
                if let Some(ending) = dialogue.handle(event)? {
                    break ending;
                }
            }
        }
    };
    match &ending {
        Ending::Done(answer) => dialogue.transcript.finish(answer)?,
        Ending::Failed(_) | Ending::Cancelled => dialogue.transcript.flush()?,
    }
    Ok(ending)
}

impl<W: Write + IsTerminal> Dialogue<'_, W> {
    /// Returns the turn's ending if this is its last event.
    fn handle(&mut self, event: Event) -> io::Result<Option<Ending>> {
        match event {
            Event::Done { content } => return Ok(Some(Ending::Done(content))),
            Event::Error { message, .. } => return Ok(Some(Ending::Failed(message))),
            Event::Token { content } => self.transcript.add_text(&content)?,
            Event::Thinking { content } => self.transcript.add_reasoning(&content)?,
            Event::ToolStart { tool, preview, .. } => {
                self.transcript.tool_start(&tool, &preview)?
            }
            Event::ToolResult { tool, output, .. } => {
                self.transcript.tool_result(&tool, &output)?
            }
            Event::Retry { message } => self.transcript.retry(message)?,
            Event::Notice { message } => self.transcript.notice(message)?,
            Event::AskUser { id, question } => {
                self.open(id, format!("{}\nYour answer: ", prose(&question)))?
            }
            Event::PermissionRequest { id, tool, preview } => {
                let (tool, preview) =
                    (plain(&tool), escape_controls(&preview).replace('\n', "\n    "));
                self.open(
                    id,
                    format!("The agent wants to run {tool}:\n    {preview}\nAllow it? [y/N] "),
                )?
            }
            Event::Answered { id } => self.close(&id)?,
        }
        Ok(None)
    }

    fn open(&mut self, id: String, prompt: String) -> io::Result<()> {
        if self.requests.is_empty() {
            self.keyboard.discard_typed_ahead();
            self.transcript.ask(&prompt)?;
        }
        self.requests.push_back(Request { id, prompt });
        Ok(())
    }

    /// Answers the request that is shown, and shows the next. The end of input is a blank answer.
    fn answer(&mut self, turn: &Turn, line: Option<String>) -> io::Result<()> {
        self.transcript.end_prompt(line.is_some())?;
        if let Some(request) = self.requests.pop_front() {
            turn.answer(&request.id, line.unwrap_or_default());
        }
        match self.requests.front() {
            Some(next) => self.transcript.ask(&next.prompt),
            None => Ok(()),
        }
    }

    /// Forgets a request that has timed out, or has been answered here or elsewhere.
    fn close(&mut self, id: &str) -> io::Result<()> {
        let was_shown = self.requests.front().is_some_and(|request| request.id == id);
        self.requests.retain(|request| request.id != id);
        if was_shown && let Some(next) = self.requests.front() {
            self.keyboard.discard_typed_ahead();
            self.transcript.ask(&format!("\nThat one is closed.\n{}", next.prompt))?;
        }
        Ok(())
    }
}
