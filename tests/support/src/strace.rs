//! Reads the output of `strace --follow-forks --decode-fds=path`. A thread stands still while its
//! line is printed, so the order of the lines is the order of events.

use std::collections::HashMap;

/// A program's system calls, in the order in which they began.
pub struct Trace(Vec<Call>);

pub struct Call {
    /// The path of the file that the call acts on, or `socket:[…]`.
    pub target: String,
    text: String,
    began: usize,
    /// The line on which the call returned, if it succeeded.
    succeeded: Option<usize>,
}

impl Trace {
    pub fn read(output: &str) -> Self {
        let (mut calls, mut latest) = (Vec::new(), HashMap::new());
        for (number, line) in output.lines().enumerate() {
            let (thread, text) = line.split_once(' ').unwrap();
            let text = text.trim_start();
            if !text.starts_with("<... ") {
                let target = text.split(['<', '>']).nth(1).unwrap_or_default().into();
                latest.insert(thread, calls.len());
                calls.push(Call { target, text: text.into(), began: number, succeeded: None });
            }
            let result = text.rsplit_once(" = ").filter(|_| !text.ends_with("<unfinished ...>"));
            if result.is_some_and(|(_, result)| !result.starts_with(['-', '?'])) {
                calls[latest[thread]].succeeded = Some(number);
            }
        }
        Self(calls)
    }

    /// The first write of these bytes to a file whose path contains `path`.
    pub fn written(&self, path: &str, bytes: &str) -> &Call {
        let write = self.0.iter().find(|it| it.target.contains(path) && it.text.contains(bytes));
        write.unwrap_or_else(|| panic!("{bytes} was not written to {path}"))
    }

    /// The first write to a socket that has all these parts.
    pub fn sent(&self, parts: &[&str]) -> &Call {
        let mut sends = self.0.iter().filter(|it| it.target.starts_with("socket:"));
        let send = sends.find(|it| parts.iter().all(|part| it.text.contains(part)));
        send.unwrap_or_else(|| panic!("{parts:?} was not sent"))
    }

    /// The first sync after `write` of the file whose path ends with `path`.
    pub fn synced(&self, path: &str, write: &Call) -> &Call {
        let is_sync =
            |call: &&Call| ["fsync(", "fdatasync("].iter().any(|it| call.text.starts_with(it));
        let mut syncs = self.0.iter().filter(is_sync);
        let sync = syncs.find(|it| it.target.ends_with(path) && write.is_before(it));
        sync.unwrap_or_else(|| panic!("{path} was not synced after its write"))
    }
}

impl Call {
    /// Whether this call had succeeded when the other began.
    pub fn is_before(&self, other: &Self) -> bool {
        self.succeeded.is_some_and(|line| line < other.began)
    }
}

#[test]
fn only_a_sync_that_succeeds_between_the_write_and_the_reply_counts() {
    const WRITE: &str = r#"1 pwrite64(3</a b/log>, "x = 1, task", 11, 0) = 11"#;
    const SYNC: &str = "1 fsync(3</a b/log>) = 0 (DELAYED)";
    const SYNC_BEGINS: &str = "3   fdatasync(3</a b/log> <unfinished ...>";
    const SYNC_ENDS: &str = "3   <... fdatasync resumed>) = 0";
    const SYNC_FAILS: &str = "1 fsync(3</a b/log>) = -1 EIO (Input/output error)";
    const OTHER_SYNC: &str = "1 fsync(4</a b/log.old>) = 0";
    const REPLY: &str = r#"2 sendto(5<socket:[7]>, "task", 4, MSG_NOSIGNAL, NULL, 0) = 4"#;
    let cases: [(&[&str], bool); 8] = [
        (&[WRITE, SYNC, REPLY], true),
        (&[WRITE, SYNC_BEGINS, OTHER_SYNC, SYNC_ENDS, REPLY], true),
        (&[WRITE, REPLY, SYNC], false),
        (&[SYNC, WRITE, REPLY, SYNC], false),
        (&[WRITE, SYNC_BEGINS, REPLY, SYNC_ENDS], false),
        (&[SYNC_BEGINS, WRITE, SYNC_ENDS, REPLY, SYNC], false),
        (&[WRITE, SYNC_FAILS, REPLY], false),
        (&[WRITE, OTHER_SYNC, REPLY, SYNC], false),
    ];
    for (lines, is_safe) in cases {
        let trace = Trace::read(&lines.join("\n"));
        let sync = trace.synced("/log", trace.written("/log", "task"));
        assert_eq!(sync.is_before(trace.sent(&["task"])), is_safe, "{lines:#?}");
    }
}
