//! Follows a file of lines as it grows. No byte is read twice.

use std::{
    fs::File,
    io::{self, BufRead, BufReader, ErrorKind, Read, Seek, SeekFrom},
    path::PathBuf,
};

/// A longer line is skipped.
const LINE_BYTES: u64 = 32 << 20;
const BUFFER_BYTES: usize = 64 << 10;

pub(super) struct Tail {
    pub(super) path: PathBuf,
    /// The end of the last whole line.
    pub(super) offset: u64,
    partial: PartialLine,
    /// The file stays open only while there is more to read.
    file: Option<BufReader<File>>,
}

/// What has been read since the last whole line. An overlong line is counted and not kept.
#[derive(Default)]
struct PartialLine {
    bytes: Vec<u8>,
    length: u64,
}

pub(super) enum Found {
    Line(Vec<u8>),
    Overlong,
    /// The file has shrunk, and is read from its start.
    Restart,
}

impl Tail {
    pub(super) fn new(path: PathBuf, offset: u64) -> Self {
        Self { path, offset, partial: Default::default(), file: None }
    }

    /// Returns `None` when all that is there has been read. A file that does not exist yet is empty.
    pub(super) fn next(&mut self) -> io::Result<Option<Found>> {
        let position = self.offset + self.partial.length;
        let mut file = match self.file.take() {
            Some(file) => file,
            None => match self.path.metadata().map(|it| it.len()) {
                Err(error) if error.kind() == ErrorKind::NotFound => return Ok(None),
                Ok(length) if length == position => return Ok(None),
                Ok(length) if length < position => {
                    *self = Self::new(self.path.clone(), 0);
                    return Ok(Some(Found::Restart));
                }
                _ => {
                    let mut file = File::open(&self.path)?;
                    file.seek(SeekFrom::Start(position))?;
                    BufReader::with_capacity(BUFFER_BYTES, file)
                }
            },
        };
        loop {
            let PartialLine { bytes: line, length } = &mut self.partial;
            if *length > LINE_BYTES {
                line.clear();
            }
            let before = line.len();
            let outcome = file.by_ref().take(BUFFER_BYTES as u64).read_until(b'\n', line);
            *length += (line.len() - before) as u64;
            if outcome? == 0 {
                return Ok(None);
            }
            if line.ends_with(b"\n") {
                let PartialLine { bytes: line, length } = std::mem::take(&mut self.partial);
                self.offset += length;
                self.file = Some(file);
                return Ok(Some(if length > LINE_BYTES {
                    Found::Overlong
                } else {
                    Found::Line(line)
                }));
            }
        }
    }
}

#[cfg(test)]
mod tests {
    use std::io::Write;

    use super::*;

    #[test]
    fn an_overlong_line_is_not_kept_and_the_next_is_read() {
        let mut file = tempfile::NamedTempFile::new().unwrap();
        let mut tail = Tail::new(file.path().into(), 0);
        file.write_all(&vec![b'x'; LINE_BYTES as usize + 3 * BUFFER_BYTES]).unwrap();
        assert!(tail.next().unwrap().is_none());
        assert!(tail.partial.bytes.len() <= BUFFER_BYTES);
        file.write_all(b"\nnext\n").unwrap();
        assert!(matches!(tail.next(), Ok(Some(Found::Overlong))));
        assert!(matches!(tail.next(), Ok(Some(Found::Line(line))) if line == b"next\n"));
        assert_eq!(tail.offset, file.path().metadata().unwrap().len());
    }
}
