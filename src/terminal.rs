//! Text for a terminal. What agents wrote passes through here, so that it cannot move the cursor,
//! set the clipboard or pose as our own output.

use std::io::{self, Write};

use anstyle::{AnsiColor, Style};
use bridge_protocol::{Agent, Decision, Question, Task, Time};
use bridge_text::is_control;
pub(crate) use bridge_text::prose;
use comfy_table::{ColumnConstraint, ContentLineStyle, Row, Table, TableStyle, Width};
use serde::Serialize;

/// A longer cell is cut, so that one long name cannot push the other columns off the screen.
const CELL_WIDTH: u16 = 48;
const COLUMN_GAP: u16 = 2;
/// Marks where the cells of a laid-out line meet. [`plain`] leaves no tab in a cell.
const CELL_SEPARATOR: char = '\t';

/// Makes text safe as one line: every control character, line breaks included, becomes a space.
pub(crate) fn plain(text: &str) -> String {
    text.chars().map(|c| if is_control(c) { ' ' } else { c }).collect()
}

/// Prints a line to stdout, in colour only on a terminal.
pub(crate) fn say(line: impl std::fmt::Display) -> io::Result<()> {
    writeln!(anstream::stdout(), "{line}")
}

/// Asks a question to which only a plain yes is a yes.
pub(crate) fn confirm(question: &str) -> io::Result<bool> {
    print!("{question} [y/N] ");
    io::stdout().flush()?;
    let mut answer = String::new();
    io::stdin().read_line(&mut answer)?;
    Ok(Decision::from_typed(&answer).is_yes())
}

/// Prints one line of JSON, in which even the control characters that JSON allows are escaped.
pub(crate) fn say_json(value: &impl Serialize) -> io::Result<()> {
    let escape =
        |c: char| if is_control(c) { format!("\\u{:04x}", u32::from(c)) } else { c.into() };
    say(serde_json::to_string(value)?.chars().map(escape).collect::<String>())
}

/// Prints a table with a bold heading. A cell that is a status gets that status's colour.
pub(crate) fn table(heading: &[&str], rows: impl Iterator<Item = Vec<String>>) -> io::Result<()> {
    for (index, line) in lay_out(heading, rows).lines().enumerate() {
        let cells = line.trim_end().split(CELL_SEPARATOR).map(|cell| {
            let style = if index == 0 { Style::new().bold() } else { style_of(cell.trim_end()) };
            format!("{style}{cell}{style:#}")
        });
        say(cells.collect::<String>())?;
    }
    Ok(())
}

/// Cuts and aligns the cells. Colour is added afterwards, because escape codes would count as
/// width.
fn lay_out(heading: &[&str], rows: impl Iterator<Item = Vec<String>>) -> Table {
    let mut table = Table::new();
    let separated = ContentLineStyle::none().junction(CELL_SEPARATOR);
    table.load_style(TableStyle::new().content_lines(separated)).set_truncation_indicator("…");
    // No cell has this delimiter, so a long cell is cut at its width and not at the end of a word.
    table.set_delimiter(CELL_SEPARATOR);
    table.add_row(heading);
    for cells in rows {
        let mut row = Row::from(cells.iter().map(|cell| plain(cell)));
        row.max_height(1);
        table.add_row(row);
    }
    let widest = ColumnConstraint::UpperBoundary(Width::Fixed(CELL_WIDTH + COLUMN_GAP));
    for column in table.column_iter_mut() {
        column.set_padding((0, COLUMN_GAP)).set_constraint(widest);
    }
    table
}

/// A status, in its colour.
pub(crate) fn styled(status: &str) -> String {
    let style = style_of(status);
    format!("{style}{status}{style:#}")
}

/// The command that answers this question, and no later one.
pub(crate) fn answer_command(task: &Task, question: &Question) -> String {
    format!("agent-bridge answer {} TEXT --question {}", task.id, question.id)
}

pub(crate) fn moment(time: Time) -> String {
    time.format("%F %R UTC").to_string()
}

/// An agent's owner, with those whose work it takes unasked.
pub(crate) fn owner_of(agent: &Agent) -> String {
    match agent.shared_with.join(", ") {
        guests if guests.is_empty() => agent.owned_by.clone(),
        guests => format!("{}, shared with {guests}", agent.owned_by),
    }
}

/// Whom a held task waits for, and how they answer.
pub(crate) fn hold_of(task: &Task) -> Option<String> {
    let (id, owner) = (task.id, task.decider().filter(|_| task.awaits_acceptance)?);
    Some(format!("It waits for {owner} to run `agent-bridge accept {id}`, or `decline`."))
}

pub(crate) fn status_of(task: &Task) -> String {
    if task.stalled && !task.awaits_acceptance {
        format!("{} (stalled)", task.status)
    } else if task.is_held_up() && task.question.is_none() {
        format!("{} (held up)", task.status)
    } else {
        task.status.to_string()
    }
}

/// How long ago a time was, like `5m ago`, in the largest unit that fits.
pub(crate) fn ago(time: Time) -> String {
    let seconds = (chrono::Utc::now() - time).num_seconds().max(0);
    let (length, unit) = [(86_400, 'd'), (3_600, 'h'), (60, 'm')]
        .into_iter()
        .find(|(length, _)| seconds >= *length)
        .unwrap_or((1, 's'));
    format!("{}{unit} ago", seconds / length)
}

fn style_of(status: &str) -> Style {
    match status {
        "ONLINE" | "IDLE" | "DONE" => AnsiColor::Green.on_default(),
        "BUSY" | "IN_PROGRESS" => AnsiColor::Blue.on_default(),
        "FAILED" => AnsiColor::Red.on_default(),
        "OFFLINE" | "CANCELLED" => Style::new().dimmed(),
        _ if status == "INPUT_REQUIRED"
            || ["(stalled)", "(held up)"].iter().any(|it| status.ends_with(it)) =>
        {
            AnsiColor::Yellow.on_default()
        }
        _ => Style::new(),
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_cell_is_one_line_that_is_cut_at_its_width() {
        let long = format!("{} {}", "a".repeat(20), "b".repeat(40));
        let cells = [&*long, &long[..48], "漢字", "x\ty\nz"];
        let table = lay_out(&["A", "B"], cells.iter().map(|it| vec![it.to_string(), "end".into()]));
        let expected = [
            format!("{:50}B", "A"),
            format!("{}…  end", &long[..47]),
            format!("{}  end", &long[..48]),
            format!("漢字{:46}end", ""),
            format!("{:50}end", "x y z"),
        ];
        assert_eq!(table.trim_fmt().replace(CELL_SEPARATOR, ""), expected.join("\n"));
    }
}
