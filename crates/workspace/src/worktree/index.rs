//! The entries of git's index, as `git ls-files` lists them.

use std::path::Path;

use bstr::ByteSlice;

/// One record of [`IndexEntry::LIST`].
pub(super) struct IndexEntry<'a> {
    tag: u8,
    mode: &'a [u8],
    pub(super) id: &'a [u8],
    pub(super) is_unmerged: bool,
    pub(super) path: &'a [u8],
}

impl<'a> IndexEntry<'a> {
    pub(super) const LIST: [&'static str; 4] = ["ls-files", "-v", "--stage", "-z"];

    /// A record is `TAG MODE ID STAGE`, a tab, and the path.
    pub(super) fn parse(record: &'a [u8]) -> Option<Self> {
        let tab = record.find_byte(b'\t')?;
        Some(Self {
            tag: record[0],
            mode: record.get(2..8)?,
            id: record.get(9..tab.checked_sub(2)?)?,
            is_unmerged: record[tab - 1] != b'0',
            path: &record[tab + 1..],
        })
    }

    pub(super) fn is_gitlink(&self) -> bool {
        self.mode == b"160000"
    }

    /// Whether git has been told not to look at the file. A sparse checkout gives the same mark to
    /// the files that it leaves out, so only a file that exists counts.
    pub(super) fn is_hidden(&self, tree: &Path) -> bool {
        match self.tag {
            b'S' | b's' => tree.join(self.path.to_path_lossy()).symlink_metadata().is_ok(),
            tag => tag == b'h',
        }
    }
}
