//! A file for the hub that git writes.

use std::path::{Path, PathBuf};

use anyhow::{Context, Result, ensure};
use bridge_protocol::limits;
use tempfile::TempDir;
use tokio::{
    fs::File,
    io::{AsyncReadExt, AsyncWriteExt},
};

use crate::git::Invocation;

/// It is in a temporary folder, which is deleted when this is dropped.
pub struct ScratchFile {
    path: PathBuf,
    pub(crate) dir: TempDir,
}

impl ScratchFile {
    pub(crate) fn new(name: &str, scratch: &Path) -> Result<Self> {
        let dir = TempDir::new_in(scratch)
            .with_context(|| format!("cannot write in {}", scratch.display()))?;
        Ok(Self { path: dir.path().join(name), dir })
    }

    pub fn path(&self) -> &Path {
        &self.path
    }

    /// Writes `header` and then the command's output. An error calls the file `what`.
    pub(crate) async fn fill(&self, what: &str, header: &str, command: Invocation) -> Result<()> {
        let mut command = command.killed_on_drop();
        let mut child = command.start()?;
        let content = header.as_bytes().chain(child.stdout.take().expect("stdout is piped"));
        let write = async {
            let mut file = File::create(&self.path).await?;
            let size =
                tokio::io::copy(&mut content.take(limits::FILE_BYTES + 1), &mut file).await?;
            file.flush().await.map(|()| size)
        };
        let size = write
            .await
            .with_context(|| format!("cannot write the {what} in {}", self.dir.path().display()))?;
        ensure!(
            size <= limits::FILE_BYTES,
            "its {what} is over the limit of {} MiB",
            limits::FILE_BYTES >> 20
        );
        let output = child.wait_with_output().await?;
        ensure!(output.status.success(), command.failure(&output));
        Ok(())
    }
}
