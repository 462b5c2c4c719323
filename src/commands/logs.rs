//! `agent-bridge logs`

use anstyle::{AnsiColor, Style};
use bridge_client::TaskEvent;
use bridge_protocol::{LogKind, LogLine, TaskId};

use crate::{
    console_args::{Console, ConsoleArgs},
    settings::Settings,
    terminal::{answer_command, plain, say, status_of},
};

#[derive(clap::Args)]
pub(crate) struct Args {
    /// The task's id, as `agent-bridge tasks` shows it
    #[arg(value_parser = crate::values::task_id)]
    id: TaskId,
    /// Go on printing until the task has ended
    #[arg(long, short)]
    follow: bool,
    #[command(flatten)]
    console: ConsoleArgs,
}

struct Printer {
    console: Console,
    last_seq: i64,
}

pub(crate) async fn run(args: Args, settings: &Settings) -> anyhow::Result<()> {
    let mut printer = Printer { console: args.console.open(settings)?, last_seq: 0 };
    if args.follow { printer.follow(args.id).await } else { printer.print_all(args.id).await }
}

impl Printer {
    async fn print_all(&mut self, id: TaskId) -> anyhow::Result<()> {
        loop {
            let page = self.console.hub.log(id, self.last_seq).await?;
            page.lines.iter().try_for_each(|line| self.print(line))?;
            if page.next.is_none() {
                break;
            }
        }
        if self.last_seq == 0 {
            eprintln!("{id} has no log. A task has one once a worker has started it.");
        }
        Ok(())
    }

    /// What is not a line of the log goes to stderr.
    async fn follow(&mut self, id: TaskId) -> anyhow::Result<()> {
        let mut follower = self.console.hub.follow(id).with_log();
        loop {
            match follower.next().await? {
                TaskEvent::Logged(line) => self.print(&line)?,
                TaskEvent::HubAway(error) => eprintln!("{} Still waiting.", plain(&error.message)),
                TaskEvent::Asked(task, question) => {
                    let reply = answer_command(&task, &question);
                    eprintln!("It waits for an answer to its {}: {reply}", question.kind);
                }
                TaskEvent::Ended(detail) => {
                    eprintln!("{id} is {}.", status_of(&detail.task));
                    return Ok(());
                }
                TaskEvent::Note(_)
                | TaskEvent::Changed(_)
                | TaskEvent::Stalled(_)
                | TaskEvent::QuestionClosed => {}
            }
        }
    }

    fn print(&mut self, line: &LogLine) -> anyhow::Result<()> {
        let left_out = line.seq - std::mem::replace(&mut self.last_seq, line.seq) - 1;
        self.console.show(line, || {
            if left_out > 0 {
                say(format!("[{left_out} lines left out]"))?;
            }
            // A test runner's colours would otherwise leave their codes behind as text.
            let text = anstream::adapter::strip_str(&line.text).to_string().replace('\t', "    ");
            let (time, style) = (line.time.format("%T"), style_of(line.kind));
            say(format!("{time}  {style}{:8}{style:#}  {}", line.kind, plain(&text)))
        })
    }
}

fn style_of(kind: LogKind) -> Style {
    match kind {
        LogKind::Text => Style::new().bold(),
        LogKind::Tool => AnsiColor::Blue.on_default(),
        LogKind::Output | LogKind::Status => Style::new().dimmed(),
        LogKind::Stderr => AnsiColor::Red.on_default(),
        LogKind::Approval => AnsiColor::Yellow.on_default(),
    }
}
