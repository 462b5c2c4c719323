//! Gathering a stream into whole lines.

/// An unfinished line keeps at most this much. The rest of it is dropped.
const MAX_PENDING_BYTES: usize = 64 << 10;

/// Holds back the end of a stream until its line is complete.
#[derive(Default)]
pub struct Lines {
    pending: Vec<u8>,
}

impl Lines {
    /// Returns the lines that `bytes` complete, each with its line break.
    pub fn push(&mut self, bytes: &[u8]) -> Option<String> {
        let end = bytes.iter().rposition(|byte| *byte == b'\n').map_or(0, |at| at + 1);
        let (complete, rest) = bytes.split_at(end);
        self.pending.extend_from_slice(complete);
        let lines = if end > 0 { self.finish() } else { None };
        let room = MAX_PENDING_BYTES - self.pending.len();
        self.pending.extend_from_slice(&rest[..rest.len().min(room)]);
        lines
    }

    /// Returns the unfinished line, if there is one.
    pub fn finish(&mut self) -> Option<String> {
        let bytes = std::mem::take(&mut self.pending);
        (!bytes.is_empty()).then(|| String::from_utf8_lossy(&bytes).into_owned())
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_line_waits_for_its_end_even_in_the_middle_of_a_character() {
        let (mut lines, bytes) = (Lines::default(), "a\n日本\nb".as_bytes());
        assert_eq!(lines.push(&bytes[..3]).unwrap(), "a\n");
        assert_eq!(lines.push(&bytes[3..4]), None);
        assert_eq!(lines.push(&bytes[4..]).unwrap(), "日本\n");
        assert_eq!((lines.finish().unwrap(), lines.finish()), ("b".into(), None));
    }

    #[test]
    fn an_endless_line_takes_bounded_memory() {
        let mut lines = Lines::default();
        (0..100).for_each(|_| assert_eq!(lines.push(&[b'x'; 10_000]), None));
        assert_eq!(lines.push(b"\n").unwrap().len(), MAX_PENDING_BYTES + 1);
    }
}
