//! Reading and editing one file.

use std::{
    fs,
    io::{self, Write},
    path::Path,
};

use anyhow::{Context, bail, ensure};

use super::PAGE_BYTES;
use crate::{
    Secrets,
    cut::shorten,
    root::Root,
    text::{Encoding, TextFile, unix},
};

const PAGE_LINES: usize = 2_000;
const LINE_BYTES: usize = 2_000;

pub(super) fn read(
    root: &Root,
    path: &str,
    offset: Option<usize>,
    limit: Option<usize>,
) -> anyhow::Result<String> {
    let file =
        TextFile::read(&root.resolve(path)?).with_context(|| format!("cannot read {path}"))?;
    let (total, skipped) = (file.text.lines().count(), offset.unwrap_or(1).saturating_sub(1));
    ensure!(skipped == 0 || skipped < total, "{path} has only {}", lines(total));

    let (mut page, mut last) = (String::new(), skipped);
    for line in
        file.text.lines().skip(skipped).take(limit.unwrap_or(PAGE_LINES).clamp(1, PAGE_LINES))
    {
        if page.len() > PAGE_BYTES {
            break;
        }
        page += &shorten(line, LINE_BYTES);
        page.push('\n');
        last += 1;
    }
    if last < total {
        page += &format!(
            "[Lines {} to {last} of {total}. Go on with offset {}.]",
            skipped + 1,
            last + 1
        );
    }
    if file.encoding == Encoding::Unknown {
        page += "[The file is not UTF-8, so some characters are shown as \u{fffd}.]";
    }
    Ok(page)
}

pub(super) fn write(
    root: &Root,
    path: &str,
    content: &str,
    secrets: &Secrets,
) -> anyhow::Result<String> {
    let real = root.resolve(path)?;
    let file = match TextFile::read(&real) {
        Ok(old) => {
            check_seen_whole(&old, content, secrets)
                .with_context(|| format!("{path} is not overwritten"))?;
            check_no_blank(&old.text, content, secrets)?;
            TextFile { text: old.with_line_ends(content), ..old }
        }
        Err(error) if error.kind() == io::ErrorKind::NotFound => {
            check_no_blank("", content, secrets)?;
            TextFile { text: content.into(), encoding: Encoding::Utf8 }
        }
        Err(error) => bail!("{path} is not overwritten, because it cannot be read: {error}"),
    };
    save(&real, &file).with_context(|| format!("cannot write {path}"))?;
    Ok(format!("Wrote {} to {path}.", lines(content.lines().count())))
}

pub(super) fn replace(
    root: &Root,
    path: &str,
    old_text: &str,
    new_text: &str,
    secrets: &Secrets,
) -> anyhow::Result<String> {
    let real = root.resolve(path)?;
    let mut file = TextFile::read(&real).with_context(|| format!("cannot read {path}"))?;
    ensure!(file.encoding != Encoding::Unknown, "{path} is not UTF-8, and an edit would damage it");
    ensure!(!old_text.is_empty(), "old_text is empty; write_file makes a whole file");

    check_no_blank(&file.text, new_text, secrets)?;

    let (text, old_text) = (unix(&file.text), unix(old_text));
    let start = text.find(&old_text);
    let start =
        start.with_context(|| format!("old_text is not found in {path}; read the file again"))?;
    ensure!(
        text.rfind(&old_text) == Some(start),
        "old_text matches {} times in {path}, and must match exactly once; add lines around it",
        text.matches(&old_text).count().max(2)
    );
    let range = with_returns(&file.text, start)..with_returns(&file.text, start + old_text.len());
    file.text.replace_range(range, &file.with_line_ends(new_text));
    save(&real, &file).with_context(|| format!("cannot write {path}"))?;
    Ok(format!("Replaced the text at line {} of {path}.", text[..start].matches('\n').count() + 1))
}

/// Fails if `read_file` leaves out some of a file, which `content` would then lose.
fn check_seen_whole(old: &TextFile, content: &str, secrets: &Secrets) -> anyhow::Result<()> {
    ensure!(
        old.encoding != Encoding::Unknown,
        "it is not UTF-8, so some of its text would be lost"
    );
    if let Some((_, blank)) = secrets.blanks().find(|(value, _)| old.text.contains(value)) {
        bail!("it holds a key that you are shown as {blank}; use replace_in_file around that");
    }
    if let Some(index) =
        old.text.lines().position(|it| it.len() > LINE_BYTES && !content.contains(it))
    {
        bail!("its line {} is too long to be read whole; use replace_in_file", index + 1);
    }
    Ok(())
}

/// Fails if new text has the mark that stands for a key, unless the file itself has that mark.
fn check_no_blank(old: &str, new: &str, secrets: &Secrets) -> anyhow::Result<()> {
    for (_, blank) in secrets.blanks() {
        ensure!(
            !new.contains(&blank) || old.contains(&blank),
            "{blank} stands for a key that is kept from you, and cannot be written in its place"
        );
    }
    Ok(())
}

fn lines(count: usize) -> String {
    format!("{count} line{}", if count == 1 { "" } else { "s" })
}

/// Turns an offset into `unix(text)` into one into `text`.
fn with_returns(text: &str, offset: usize) -> usize {
    let returns = text.match_indices("\r\n").enumerate();
    offset + returns.take_while(|(before, (at, _))| at - before < offset).count()
}

fn save(path: &Path, file: &TextFile) -> io::Result<()> {
    let (dir, old) = (path.parent().unwrap_or(path), fs::metadata(path).ok());
    if old.as_ref().is_some_and(|old| !old.is_file() || old.permissions().readonly()) {
        return Err(io::Error::other("it is read-only, or not a regular file"));
    }
    fs::create_dir_all(dir)?;
    // Made like any other file, so that a new one gets the usual mode.
    let mut new = tempfile::Builder::new().make_in(dir, |path| fs::File::create_new(path))?;
    old.map_or(Ok(()), |old| new.as_file().set_permissions(old.permissions()))?;
    new.write_all(&file.to_bytes())?;
    new.as_file().sync_all()?;
    Ok(new.persist(path).map(drop)?)
}
