//! The tools that read and edit one file.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, bail, ensure};
use bridge_llm::Image;

use super::{FileTools, Output, PAGE_BYTES, fit};
use crate::disk::{TextFile, crlf_to_lf, read_bytes};

const PAGE_LINES: usize = 2_000;
/// The model is shown only the start of a longer line.
const MAX_LINE_BYTES: usize = 2_000;
const IMAGE_EXTENSIONS: [&str; 5] = ["gif", "jpeg", "jpg", "png", "webp"];

impl FileTools {
    /// `offset` is the number of the first line to read, from 1.
    pub(crate) fn read(
        &self,
        path: &str,
        offset: Option<usize>,
        limit: Option<usize>,
    ) -> anyhow::Result<Output> {
        let real = self.root.resolve(path)?;
        let extension = real.extension().unwrap_or_default();
        if IMAGE_EXTENSIONS.iter().any(|known| extension.eq_ignore_ascii_case(known)) {
            let bytes = read_bytes(&real).with_context(|| format!("cannot read {path}"))?;
            let text = format!("{path} is an image.");
            return Ok(Output { text, images: vec![Image::new(&bytes)?] });
        }
        let file = TextFile::read(&real).with_context(|| format!("cannot read {path}"))?;
        let total = file.text.lines().count();
        let skipped = offset.unwrap_or(1).saturating_sub(1);
        ensure!(skipped == 0 || skipped < total, "{path} has only {}", count_of_lines(total));
        let limit = limit.unwrap_or(PAGE_LINES).clamp(1, PAGE_LINES);

        let mut page = String::new();
        let mut last = skipped;
        for line in file.text.lines().skip(skipped).take(limit) {
            if page.len() > PAGE_BYTES {
                break;
            }
            page += &fit(line, MAX_LINE_BYTES);
            page.push('\n');
            last += 1;
        }
        if last < total {
            let (first, next) = (skipped + 1, last + 1);
            page += &format!("[Lines {first} to {last} of {total}. Go on with offset {next}.]");
        }
        if file.is_lossy {
            page += "[The file is not UTF-8, so some characters are shown as \u{fffd}.]";
        }
        Ok(page.into())
    }

    pub(crate) fn write(&self, path: &str, content: &str) -> anyhow::Result<String> {
        let real = self.root.resolve(path)?;
        let mut file = match TextFile::read(&real) {
            Ok(file) => file,
            Err(error) if error.kind() == io::ErrorKind::NotFound => TextFile::default(),
            Err(error) => bail!("{path} is not overwritten, because it cannot be read: {error}"),
        };
        self.check_seen_whole(&file, content)
            .with_context(|| format!("{path} is not overwritten"))?;
        self.check_no_placeholder(&file.text, content)?;

        file.text = file.with_line_ends(content);
        save(&real, &file).with_context(|| format!("cannot write {path}"))?;
        Ok(format!("Wrote {} to {path}.", count_of_lines(content.lines().count())))
    }

    pub(crate) fn replace(
        &self,
        path: &str,
        old_text: &str,
        new_text: &str,
    ) -> anyhow::Result<String> {
        let real = self.root.resolve(path)?;
        let mut file = TextFile::read(&real).with_context(|| format!("cannot read {path}"))?;
        ensure!(!file.is_lossy, "{path} is not UTF-8, and an edit would damage it");
        ensure!(!old_text.is_empty(), "old_text is empty; write_file makes a whole file");
        self.check_no_placeholder(&file.text, new_text)?;

        // The model does not see a file's line ends, so the search ignores them.
        let text = crlf_to_lf(&file.text);
        let old_text = crlf_to_lf(old_text);
        let Some(start) = text.find(&old_text) else {
            bail!("old_text is not found in {path}; read the file again");
        };
        // Two matches that overlap are counted as one, hence the `max`.
        ensure!(
            text.rfind(&old_text) == Some(start),
            "old_text matches {} times in {path}, and must match exactly once; add lines around it",
            text.matches(&old_text).count().max(2)
        );
        let end = start + old_text.len();
        let range = original_offset(&file.text, start)..original_offset(&file.text, end);
        file.text.replace_range(range, &file.with_line_ends(new_text));
        save(&real, &file).with_context(|| format!("cannot write {path}"))?;

        let line = text[..start].matches('\n').count() + 1;
        Ok(format!("Replaced the text at line {line} of {path}."))
    }

    /// Fails if `read_file` leaves out some of the `old` file, which `content` would then lose.
    fn check_seen_whole(&self, old: &TextFile, content: &str) -> anyhow::Result<()> {
        ensure!(!old.is_lossy, "it is not UTF-8, so some of its text would be lost");
        for (value, placeholder) in self.secrets.placeholders() {
            ensure!(
                !old.text.contains(value),
                "it holds a key that you are shown as {placeholder}; use replace_in_file around that"
            );
        }
        let is_lost = |line: &str| line.len() > MAX_LINE_BYTES && !content.contains(line);
        if let Some(index) = old.text.lines().position(is_lost) {
            bail!("its line {} is too long to be read whole; use replace_in_file", index + 1);
        }
        Ok(())
    }

    /// Fails if `new` has the placeholder of a key, unless the `old` text itself has that
    /// placeholder.
    fn check_no_placeholder(&self, old: &str, new: &str) -> anyhow::Result<()> {
        for (_, placeholder) in self.secrets.placeholders() {
            ensure!(
                !new.contains(&placeholder) || old.contains(&placeholder),
                "{placeholder} stands for a key that is kept from you, and cannot be written in its place"
            );
        }
        Ok(())
    }
}

fn count_of_lines(count: usize) -> String {
    format!("{count} line{}", if count == 1 { "" } else { "s" })
}

/// Turns an offset into `crlf_to_lf(text)` into an offset into `text`.
fn original_offset(text: &str, offset: usize) -> usize {
    let returns = text.match_indices("\r\n").enumerate();
    offset + returns.take_while(|(before, (at, _))| at - before < offset).count()
}

/// Replaces the file atomically, and keeps its mode.
fn save(path: &Path, file: &TextFile) -> io::Result<()> {
    let dir = path.parent().unwrap_or(path);
    let old = fs::metadata(path);
    if old.as_ref().is_ok_and(|old| !old.is_file() || old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only, or not a regular file"));
    }
    fs::create_dir_all(dir)?;
    // A temporary file is private by default. This one is made like any other, to get the usual
    // mode.
    let mut new = tempfile::Builder::new().make_in(dir, |path| fs::File::create_new(path))?;
    if let Ok(old) = old {
        new.as_file().set_permissions(old.permissions())?;
    }
    new.write_all(&file.to_bytes())?;
    new.as_file().sync_all()?;
    new.persist(path)?;
    Ok(())
}
