//! Keeps each message as one line of JSON.

use std::{
    fs::{self, File},
    io::{self, BufRead, BufReader, Read, Seek, SeekFrom, Write},
    path::PathBuf,
};

use anyhow::Context;
use bridge_llm::Message;

pub(super) struct Jsonl(pub(super) PathBuf);

impl Jsonl {
    /// Whether a crash left the last line half written, so that the next message would be joined to
    /// it.
    fn ends_in_mid_line(&self) -> io::Result<bool> {
        if !fs::metadata(&self.0).is_ok_and(|file| file.len() > 0) {
            return Ok(false);
        }
        let mut file = File::open(&self.0)?;
        let mut last = [0];
        file.seek(SeekFrom::End(-1))?;
        file.read_exact(&mut last)?;
        Ok(last != *b"\n")
    }

    pub(super) fn load(&self) -> anyhow::Result<Vec<Message>> {
        let Some(file) = bridge_disk::if_found(File::open(&self.0))? else { return Ok(Vec::new()) };
        let mut file = BufReader::new(file);
        let (mut messages, mut line) = (Vec::new(), Vec::new());
        for number in 1.. {
            line.clear();
            file.read_until(b'\n', &mut line)?;
            match serde_json::from_slice(&line) {
                Ok(message) => messages.push(message),
                // This is the end of the file, or a line that a crash left half written.
                Err(_) if !line.ends_with(b"\n") => break,
                Err(_) if line.trim_ascii().is_empty() => {}
                Err(error) => return Err(error).context(format!("line {number} is no message")),
            }
        }
        Ok(messages)
    }

    pub(super) fn append(&mut self, message: &Message) -> anyhow::Result<()> {
        if self.ends_in_mid_line()? {
            self.replace(&self.load()?)?;
        }
        let mut file = File::options().create(true).append(true).open(&self.0)?;
        file.write_all(&lines(std::slice::from_ref(message))?)?;
        Ok(file.sync_data()?)
    }

    pub(super) fn replace(&mut self, messages: &[Message]) -> anyhow::Result<()> {
        Ok(bridge_disk::write_private(&self.0, lines(messages)?)?)
    }
}

fn lines(messages: &[Message]) -> serde_json::Result<Vec<u8>> {
    let mut bytes = Vec::new();
    for message in messages {
        serde_json::to_writer(&mut bytes, message)?;
        bytes.push(b'\n');
    }
    Ok(bytes)
}
