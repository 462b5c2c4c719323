//! Markdown that may begin with YAML between two lines of dashes, as skills and commands do.

use serde::de::DeserializeOwned;

/// A Markdown file, split at the end of its front matter.
pub struct Document<'a> {
    /// The lines between the dashes.
    front_matter: Vec<&'a str>,
    pub body: String,
}

#[derive(Debug, thiserror::Error)]
pub enum Error {
    #[error("its front matter has no closing ---")]
    Unclosed,
    #[error("its front matter is broken: {0}")]
    Broken(String),
}

impl<'a> Document<'a> {
    pub fn split(text: &'a str) -> Result<Self, Error> {
        let lines: Vec<_> = text.trim_start().lines().collect();
        let is_fence = |line: &&str| line.trim_end() == "---";
        if !lines.first().is_some_and(is_fence) {
            return Ok(Self { front_matter: Vec::new(), body: text.trim().into() });
        }
        let end = 1 + lines[1..].iter().position(is_fence).ok_or(Error::Unclosed)?;
        let body = lines[end + 1..].join("\n").trim().into();
        Ok(Self { front_matter: lines[1..end].to_vec(), body })
    }

    /// The front matter's top-level keys, as they are spelled.
    pub fn keys(&self) -> impl Iterator<Item = &'a str> {
        self.front_matter.iter().copied().filter_map(key_of)
    }

    /// Reads the front matter as a `T`, every field of which must be optional.
    ///
    /// People write prose that is no YAML, such as `Use when: red` or `[beta] x`, and agent CLIs accept
    /// it. So a value that cannot be read is taken as a string, unless its key is in `strict_keys`.
    pub fn fields<T: DeserializeOwned + Default>(&self, strict_keys: &[&str]) -> Result<T, Error> {
        let mut yaml = String::new();
        for lines in self.front_matter.chunk_by(|_, next| key_of(next).is_none()) {
            let entry = lines.join("\n");
            match key_of(lines[0]) {
                Some(key) if !strict_keys.contains(&key) && parse::<T>(&entry).is_err() => {
                    let words: Vec<_> = entry[key.len() + 1..].split_whitespace().collect();
                    yaml += &format!("{key}: {}", serde_json::json!(words.join(" ")));
                }
                _ => yaml += &entry,
            }
            yaml.push('\n');
        }
        Ok(parse(&yaml)?.unwrap_or_default())
    }
}

fn parse<T: DeserializeOwned>(yaml: &str) -> Result<Option<T>, Error> {
    // The line of dashes keeps an error's line number that of the file.
    serde_saphyr::from_str(&format!("---\n{yaml}"))
        .map_err(|error| Error::Broken(error.without_snippet().to_string()))
}

/// The key of a line that begins an entry.
fn key_of(line: &str) -> Option<&str> {
    let (key, _) = line.split_once(':')?;
    let is_plain = key.chars().all(|c| c.is_alphanumeric() || "_-".contains(c));
    (is_plain && key.starts_with(char::is_alphabetic)).then_some(key)
}
