//! Reads the files and folders that people write: source code, settings and prose.

use std::{
    fs, io,
    path::{Path, PathBuf},
};

use encoding_rs::{Encoding, UTF_8, UTF_16BE, UTF_16LE};
use serde::de::DeserializeOwned;

const MAX_FILE_BYTES: u64 = 16 << 20;

/// A file's text, with what is needed to write it back in the form that it had.
#[derive(Default)]
pub(crate) struct TextFile {
    /// The text has the file's own line ends, and no byte-order mark.
    pub(crate) text: String,
    /// The encoding that the file's byte-order mark names. A file with no mark is UTF-8.
    bom: Option<&'static Encoding>,
    /// Some bytes were malformed, so writing the text back would lose them.
    pub(crate) is_lossy: bool,
}

impl TextFile {
    pub(crate) fn read(path: &Path) -> io::Result<Self> {
        let bytes = read_bytes(path)?;
        let bom = Encoding::for_bom(&bytes).map(|(encoding, _)| encoding);
        if bom.is_none() && bytes.contains(&0) {
            return Err(io::Error::other("it is a binary file"));
        }
        let (text, _, is_lossy) = UTF_8.decode(&bytes);
        Ok(Self { text: text.into_owned(), bom, is_lossy })
    }

    /// The text in the file's own encoding. `encoding_rs` has no encoder for UTF-16.
    pub(crate) fn to_bytes(&self) -> Vec<u8> {
        let Some(encoding) = self.bom else { return self.text.clone().into_bytes() };
        let text = format!("\u{feff}{}", self.text);
        if encoding == UTF_16LE {
            text.encode_utf16().flat_map(u16::to_le_bytes).collect()
        } else if encoding == UTF_16BE {
            text.encode_utf16().flat_map(u16::to_be_bytes).collect()
        } else {
            text.into_bytes()
        }
    }

    /// Gives `text` the line end that most of this file's lines have.
    pub(crate) fn with_line_ends(&self, text: &str) -> String {
        let is_crlf = self.text.matches("\r\n").count() * 2 > self.text.matches('\n').count();
        if is_crlf { crlf_to_lf(text).replace('\n', "\r\n") } else { text.into() }
    }
}

pub(crate) fn read_bytes(path: &Path) -> io::Result<Vec<u8>> {
    let metadata = fs::metadata(path)?;
    if metadata.is_dir() {
        return Err(io::ErrorKind::IsADirectory.into());
    }
    // Opening a named pipe would wait for ever.
    if !metadata.is_file() {
        return Err(io::Error::other("it is not a regular file"));
    }
    if metadata.len() > MAX_FILE_BYTES {
        return Err(io::Error::other(format!("it is over {} MiB", MAX_FILE_BYTES >> 20)));
    }
    fs::read(path)
}

/// Reads a file of settings or prose, and gives it `\n` for its line ends.
pub fn read_text(path: &Path) -> io::Result<String> {
    Ok(crlf_to_lf(&TextFile::read(path)?.text).replace('\r', "\n"))
}

/// A file that is missing or blank gives the default.
pub(crate) fn read_json<T: Default + DeserializeOwned>(path: &Path) -> anyhow::Result<T> {
    if !path.exists() {
        return Ok(T::default());
    }
    let text = read_text(path)?;
    if text.trim().is_empty() {
        return Ok(T::default());
    }
    Ok(serde_json::from_str(&text)?)
}

/// The paths in a directory, in order of name. A directory that cannot be read has none.
pub(crate) fn list_dir(dir: &Path) -> Vec<PathBuf> {
    let entries = fs::read_dir(dir).into_iter().flatten().flatten();
    let mut paths: Vec<_> = entries.map(|entry| entry.path()).collect();
    paths.sort();
    paths
}

pub(crate) fn crlf_to_lf(text: &str) -> String {
    text.replace("\r\n", "\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    fn read(bytes: &[u8]) -> TextFile {
        let file = tempfile::NamedTempFile::new().unwrap();
        fs::write(file.path(), bytes).unwrap();
        TextFile::read(file.path()).unwrap()
    }

    #[test]
    fn a_file_is_written_back_byte_for_byte_or_known_to_be_lossy() {
        let whole: [&[u8]; 4] =
            [b"\xc3\xa9", b"\xef\xbb\xbf\xc3\xa9", b"\xff\xfe\xe9\0", b"\xfe\xff\0\xe9"];
        for bytes in whole {
            let file = read(bytes);
            assert_eq!((&*file.text, file.is_lossy, &*file.to_bytes()), ("é", false, bytes));
        }
        let malformed: [&[u8]; 4] =
            [b"\xe9", b"\xef\xbb\xbf\xe9", b"\xff\xfe\xe9\0a", b"\xfe\xff\xd8\0"];
        for bytes in malformed {
            assert!(read(bytes).is_lossy, "{bytes:?}");
        }
    }
}
