//! The start and the end of an output of any length. A command says what it is doing at the one,
//! and why it failed at the other.

use std::{collections::VecDeque, fmt};

pub struct Excerpt {
    /// How many bytes are kept of each end.
    half: usize,
    head: Vec<u8>,
    left_out: usize,
    tail: VecDeque<u8>,
}

impl Excerpt {
    /// Keeps this many bytes in all.
    pub fn new(bytes: usize) -> Self {
        Self { half: bytes / 2, head: Vec::new(), left_out: 0, tail: VecDeque::new() }
    }

    pub fn of(text: &str, bytes: usize) -> String {
        let mut excerpt = Self::new(bytes);
        excerpt.add(text.as_bytes());
        excerpt.to_string()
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
        if self.left_out > 0 {
            bytes.extend(format!("\n[{} bytes left out]\n", self.left_out).bytes());
        }
        bytes.extend(&self.tail);
        f.write_str(&String::from_utf8_lossy(&bytes))
    }
}
