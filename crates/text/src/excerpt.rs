//! The start and the end of an output of any length. A command says what it is doing at the start,
//! and why it failed at the end.

use std::{collections::VecDeque, fmt};

pub struct Excerpt {
    /// How many bytes are kept of each end.
    half: usize,
    head: Vec<u8>,
    left_out: usize,
    tail: VecDeque<u8>,
}

impl Excerpt {
    /// An empty excerpt that keeps `bytes` bytes in all.
    pub fn new(bytes: usize) -> Self {
        Self { half: bytes / 2, head: Vec::new(), left_out: 0, tail: VecDeque::new() }
    }

    /// The excerpt of a text that is at hand whole. No character is split.
    pub fn of(text: &str, bytes: usize) -> String {
        if text.len() <= bytes {
            return text.into();
        }
        let head = &text[..text.floor_char_boundary(bytes / 2)];
        let tail = &text[text.ceil_char_boundary(text.len() - bytes / 2)..];
        format!("{head}{}{tail}", gap(text.len() - head.len() - tail.len()))
    }

    pub fn is_whole(&self) -> bool {
        self.left_out == 0
    }

    pub fn add(&mut self, bytes: &[u8]) {
        let (first, rest) = bytes.split_at(bytes.len().min(self.half - self.head.len()));
        self.head.extend(first);
        self.tail.extend(rest);
        self.left_out += self.tail.drain(..self.tail.len().saturating_sub(self.half)).len();
    }
}

impl fmt::Display for Excerpt {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let mut bytes = self.head.clone();
        if !self.is_whole() {
            bytes.extend(gap(self.left_out).bytes());
        }
        bytes.extend(&self.tail);
        f.write_str(&String::from_utf8_lossy(&bytes))
    }
}

fn gap(bytes: usize) -> String {
    format!("\n[{bytes} bytes left out]\n")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stream_and_a_whole_text_lose_the_same_middle() {
        let mut stream = Excerpt::new(4);
        ["a", "bcd", "efg"].iter().for_each(|piece| stream.add(piece.as_bytes()));
        assert_eq!(stream.to_string(), "ab\n[3 bytes left out]\nfg");
        assert_eq!(Excerpt::of("abcdefg", 4), stream.to_string());
    }

    #[test]
    fn a_whole_text_is_cut_between_characters() {
        assert_eq!(Excerpt::of("日本語文", 8), "日\n[6 bytes left out]\n文");
    }
}
