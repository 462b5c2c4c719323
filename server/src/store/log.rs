//! Tasks' logs. Every statement goes by the key, so none takes longer as a log grows.

use bridge_protocol::{LogLine, TaskDetail, TaskId, limits};

use super::{
    Batch, Page, Result, Snapshot,
    tables::Table,
    value::{Row, values},
};

/// An open task is read with this many of its last lines, each cut to this length.
const SHOWN_LINES: usize = 10;
const SHOWN_CHARS: usize = 200;

impl Snapshot<'_> {
    /// Reads the lines after line `after`, oldest first.
    pub(crate) fn log(self, task: TaskId, after: i64) -> Result<Page<LogLine>> {
        let sql =
            "SELECT seq, at, kind, text FROM log_lines WHERE task = ?1 AND seq > ?2 ORDER BY seq";
        self.0.page(sql, &values![task, after], limits::PAGE, line, |line| line.text.len())
    }

    /// Adds the end of its log to a task that has been started and has not ended.
    pub(crate) fn with_log(self, mut detail: TaskDetail) -> Result<TaskDetail> {
        if detail.task.attempt > 0 && !detail.task.status.has_ended() {
            detail.log = self.last_lines(detail.task.id, SHOWN_LINES)?;
            for line in &mut detail.log {
                line.text = bridge_text::shorten(&line.text, SHOWN_CHARS).into();
            }
        }
        Ok(detail)
    }

    pub(super) fn last_log_seq(self, task: TaskId) -> Result<i64> {
        Ok(self.last_lines(task, 1)?.pop().map_or(0, |line| line.seq))
    }

    fn last_lines(self, task: TaskId, count: usize) -> Result<Vec<LogLine>> {
        let sql =
            "SELECT seq, at, kind, text FROM log_lines WHERE task = ?1 ORDER BY seq DESC LIMIT ?2";
        let mut lines = self.0.all(sql, &values![task, count], line)?;
        lines.reverse();
        Ok(lines)
    }
}

impl Batch<'_> {
    /// Adds lines to the end of a log, and drops as many from its middle as that takes.
    pub(super) fn append_to_log(
        &self,
        token: Option<&str>,
        task: TaskId,
        lines: &[LogLine],
    ) -> Result<()> {
        for LogLine { seq, time, kind, text } in lines {
            self.put_charged(
                Table::LogLines,
                token,
                0,
                values![task, *seq, *time, kind.as_str(), text.as_bytes()],
            );
        }
        let dropped = LogLine::dropped(lines.last().map_or(0, |line| line.seq));
        if !dropped.is_empty() {
            let range = values![task, *dropped.start(), *dropped.end()];
            self.delete_charged(Table::LogLines, "task = ?1 AND seq BETWEEN ?2 AND ?3", &range)?;
        }
        Ok(())
    }

    pub(super) fn delete_log(&self, task: TaskId) -> Result<()> {
        self.delete_charged(Table::LogLines, "task = ?1", &values![task])
    }
}

fn line(row: Row) -> Result<LogLine> {
    let (seq, time, kind) = (row.integer(0)?, row.time(1)?, row.word(2)?);
    Ok(LogLine { seq, time, kind, text: row.text(3)?.into() })
}
