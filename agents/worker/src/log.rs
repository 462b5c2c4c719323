//! The lines of a task's log that the hub does not have yet. They are bounded as the hub's are, so
//! neither a flood nor an outage makes the worker grow.

use std::collections::VecDeque;

use bridge_protocol::{LogKind, LogLine, Time, limits};
use bridge_runtime::Secrets;

/// A batch ends at the first of these limits.
const BATCH_LINES: usize = 1_000;
const BATCH_BYTES: usize = 128 << 10;
const ELLIPSIS: &str = "…";

#[derive(Default)]
pub(crate) struct Log {
    pub(crate) secrets: Secrets,
    last_seq: i64,
    /// Whether `last_seq` counts the lines that the hub had before.
    is_continued: bool,
    /// The unsent lines of the log's start, which are never dropped, and those of its end.
    head: VecDeque<LogLine>,
    tail: VecDeque<LogLine>,
}

impl Log {
    /// Goes on after the hub's line `last_seq`. The lines so far are numbered anew.
    pub(crate) fn continue_after(&mut self, last_seq: i64) {
        let unsent: Vec<_> = self.head.drain(..).chain(self.tail.drain(..)).collect();
        (self.last_seq, self.is_continued) = (last_seq, true);
        for line in unsent {
            self.add(line.kind, line.text + "\n", line.time);
        }
    }

    pub(crate) fn is_continued(&self) -> bool {
        self.is_continued
    }

    /// Secrets are blanked before a line is cut, which could otherwise leave half of one.
    pub(crate) fn add(&mut self, kind: LogKind, text: String, time: Time) {
        let text = self.secrets.redact(text);
        let first = self.last_seq + 1;
        self.last_seq += text.lines().count() as i64;
        let dropped = LogLine::dropped(self.last_seq);
        for (seq, line) in (first..).zip(text.lines()).filter(|(seq, _)| !dropped.contains(seq)) {
            let part = if seq <= limits::LOG_HEAD_LINES { &mut self.head } else { &mut self.tail };
            part.push_back(LogLine { seq, time, kind, text: cut(line) });
        }
        self.tail.drain(..self.tail.partition_point(|line| dropped.contains(&line.seq)));
    }

    /// The oldest unsent lines. They stay until they are [confirmed](Self::confirm).
    pub(crate) fn batch(&self) -> Vec<LogLine> {
        let mut bytes = 0;
        let has_room = |line: &&LogLine| {
            bytes += line.text.len();
            bytes <= BATCH_BYTES
        };
        self.head.iter().chain(&self.tail).take(BATCH_LINES).take_while(has_room).cloned().collect()
    }

    pub(crate) fn confirm(&mut self, last_sent: i64) {
        for part in [&mut self.head, &mut self.tail] {
            part.drain(..part.partition_point(|line| line.seq <= last_sent));
        }
    }
}

fn cut(line: &str) -> String {
    if line.len() <= limits::LOG_LINE_BYTES {
        return line.into();
    }
    format!(
        "{}{ELLIPSIS}",
        &line[..line.floor_char_boundary(limits::LOG_LINE_BYTES - ELLIPSIS.len())]
    )
}

#[cfg(test)]
mod tests {
    use super::*;

    fn drain(log: &mut Log) -> Vec<LogLine> {
        let mut lines = Vec::new();
        while let Some(last) = log.batch().last() {
            lines.extend(log.batch());
            log.confirm(last.seq);
        }
        lines
    }

    #[test]
    fn a_flood_keeps_its_head_and_its_tail_however_it_is_cut_into_pieces() {
        for piece in [1, 7, 3_000, 21_000] {
            let mut log = Log::default();
            let lines: Vec<_> = (1..=21_000).map(|number| format!("{number}\r\n")).collect();
            lines
                .chunks(piece)
                .for_each(|lines| log.add(LogKind::Output, lines.concat(), Time::default()));
            let kept = drain(&mut log);
            assert!(
                kept.iter().map(|line| line.seq).eq((1..=500).chain(19_001..=21_000)),
                "{piece}"
            );
            assert!(kept.iter().all(|line| line.text == line.seq.to_string()));
        }
    }

    #[test]
    fn a_secret_across_the_cut_of_a_long_line_leaves_no_part_of_itself() {
        let mut log = Log {
            secrets: Secrets(vec![("KEY".into(), "hunter2-hunter2".into())]),
            ..Log::default()
        };
        log.add(
            LogKind::Output,
            format!("{}hunter2-hunter2{}", "é".repeat(995), "é".repeat(9)),
            Time::default(),
        );
        let line = drain(&mut log).remove(0).text;
        assert!(line.ends_with("é[KEY]é…") && line.len() <= limits::LOG_LINE_BYTES, "{line}");
    }
}
