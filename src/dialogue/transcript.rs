//! Prints a turn as tagged lines: `[think]`, `[tool]` and `[final]`.

use std::io::{self, IsTerminal, Write};

use bridge_text::shorten;
use unicode_width::UnicodeWidthChar;

use crate::terminal::{plain, prose};

const THINK: &str = "[think]";
const FINAL: &str = "[final]";
/// How much of a tool's result is shown.
const RESULT_CHARS: usize = 200;

/// Whether the model's text is its final answer is known only when the text has ended. So on a
/// terminal the text is printed as it comes and its tag is corrected later, and elsewhere the text
/// is held back.
pub(super) struct Transcript<W> {
    out: W,
    is_terminal: bool,
    /// Whether the turn's answer is shown here too, so that the text so far may turn out to be it.
    shows_answer: bool,
    /// The model's text, or its reasoning, since the last tag.
    text: String,
    is_reasoning: bool,
    /// The notices that came after `text`, and wait until its tag is known.
    notices: Vec<String>,
}

impl<W: Write + IsTerminal> Transcript<W> {
    pub(super) fn new(out: W, shows_answer: bool) -> Self {
        let is_terminal = out.is_terminal();
        Self {
            out,
            is_terminal,
            shows_answer,
            text: String::new(),
            is_reasoning: false,
            notices: Vec::new(),
        }
    }

    pub(super) fn add_text(&mut self, piece: &str) -> io::Result<()> {
        self.add(piece, false)
    }

    pub(super) fn add_reasoning(&mut self, piece: &str) -> io::Result<()> {
        self.add(piece, true)
    }

    pub(super) fn tool_start(&mut self, tool: &str, preview: &str) -> io::Result<()> {
        self.flush()?;
        writeln!(self.out, "[tool] {}", plain(&format!("{tool} {preview}")))
    }

    pub(super) fn tool_result(&mut self, tool: &str, output: &str) -> io::Result<()> {
        writeln!(
            self.out,
            "[tool] {} → {}",
            plain(tool),
            shorten(&plain(output.trim()), RESULT_CHARS)
        )
    }

    /// The reply starts over, so text that was held back is never printed.
    pub(super) fn retry(&mut self, message: String) -> io::Result<()> {
        if !self.is_terminal {
            self.text.clear();
        }
        self.notices.push(message);
        self.flush()
    }

    pub(super) fn notice(&mut self, message: String) -> io::Result<()> {
        self.notices.push(message);
        let text_may_be_answer = self.shows_answer && !self.text.is_empty();
        if text_may_be_answer { Ok(()) } else { self.flush() }
    }

    pub(super) fn ask(&mut self, prompt: &str) -> io::Result<()> {
        self.flush()?;
        write!(self.out, "{prompt}")?;
        self.out.flush()
    }

    /// Ends the line of a prompt, unless the echo of the person's Enter did.
    pub(super) fn end_prompt(&mut self, pressed_enter: bool) -> io::Result<()> {
        let was_echoed = pressed_enter && self.is_terminal && io::stdin().is_terminal();
        if was_echoed { Ok(()) } else { writeln!(self.out) }
    }

    /// Ends the text so far as a `[think]` line, and prints the notices that waited for that.
    pub(super) fn flush(&mut self) -> io::Result<()> {
        match std::mem::take(&mut self.text) {
            text if text.is_empty() => {}
            _ if self.is_terminal => writeln!(self.out)?,
            text => writeln!(self.out, "{THINK} {}", text.trim_end())?,
        }
        self.notices.drain(..).try_for_each(|notice| writeln!(io::stderr(), "{}", prose(&notice)))
    }

    pub(super) fn finish(&mut self, answer: &str) -> io::Result<()> {
        if self.shows_answer {
            self.show_answer(answer)?;
            self.text.clear();
        }
        self.flush()
    }

    fn show_answer(&mut self, answer: &str) -> io::Result<()> {
        if self.is_reasoning {
            self.flush()?;
        }
        if !self.is_terminal || self.text.is_empty() {
            return writeln!(self.out, "{FINAL} {}", prose(answer).trim());
        }
        writeln!(self.out)?;
        // The printed text was the answer, so the cursor goes back to change its tag, if that is on
        // screen.
        let Some((width, height)) = terminal_size::terminal_size() else { return Ok(()) };
        let rows = count_rows(&format!("{THINK} {}", self.text), width.0.into());
        if rows < height.0.into() {
            writeln!(self.out, "\x1b[{rows}A{FINAL}\x1b[{rows}B\x1b[A")?;
        }
        Ok(())
    }

    fn add(&mut self, piece: &str, is_reasoning: bool) -> io::Result<()> {
        let was_reasoning = std::mem::replace(&mut self.is_reasoning, is_reasoning);
        if was_reasoning != is_reasoning || !self.notices.is_empty() {
            self.flush()?;
        }
        let piece = prose(if self.text.is_empty() { piece.trim_start() } else { piece });
        // Tabs become spaces, so that the rows that the text takes can be counted.
        let piece = if self.is_terminal { piece.replace('\t', "    ") } else { piece };
        if self.is_terminal && !piece.is_empty() {
            let tag = if self.text.is_empty() { format!("{THINK} ") } else { String::new() };
            write!(self.out, "{tag}{piece}")?;
            self.out.flush()?;
        }
        self.text += &piece;
        Ok(())
    }
}

/// How many rows of a screen a text takes.
fn count_rows(text: &str, width: usize) -> usize {
    let (mut rows, mut column) = (1, 0);
    for c in text.chars() {
        let cells = c.width().unwrap_or(0);
        if c == '\n' || column + cells > width {
            rows += 1;
            column = 0;
        }
        if c != '\n' {
            column += cells;
        }
    }
    rows
}
