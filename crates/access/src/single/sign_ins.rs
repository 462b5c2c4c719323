//! The links and sessions of a listener that has one token. Each is an empty file, so that they
//! outlast a restart and another process can add a link.

use std::{
    collections::HashMap,
    fs::{self, DirBuilder, File},
    io,
    path::{Path, PathBuf},
};

use parking_lot::Mutex;
use tokio_util::sync::CancellationToken;

use crate::{Secret, SignIn};

pub(super) struct SignIns {
    dir: PathBuf,
    token_hash: String,
    /// What tells the sockets of each sign-in that it has ended.
    in_use: Mutex<HashMap<PathBuf, CancellationToken>>,
}

impl SignIns {
    pub(super) fn new(dir: PathBuf, token: &Secret) -> Self {
        Self { dir, token_hash: token.hash(), in_use: Mutex::default() }
    }

    pub(super) fn add(&self, kind: SignIn) -> io::Result<Secret> {
        let mut dir = DirBuilder::new();
        #[cfg(unix)]
        std::os::unix::fs::DirBuilderExt::mode(&mut dir, 0o700);
        dir.recursive(true).create(&self.dir)?;
        for entry in fs::read_dir(&self.dir)? {
            let path = entry?.path();
            if path.extension().is_some_and(|it| it == kind.as_str()) && !is_fresh(&path, kind) {
                remove(&path)?;
            }
        }
        let secret = kind.generate();
        File::create_new(self.path(kind, &secret))?;
        Ok(secret)
    }

    /// Returns what is cancelled when the sign-in is ended, if it is valid now.
    pub(super) fn find(&self, kind: SignIn, secret: &Secret) -> Option<CancellationToken> {
        let (path, mut in_use) = (self.path(kind, secret), self.in_use.lock());
        is_fresh(&path, kind).then(|| in_use.entry(path).or_default().clone())
    }

    /// Ends a link or a session. When several callers race to end it, only the first gets `true`.
    pub(super) fn end(&self, kind: SignIn, secret: &Secret) -> io::Result<bool> {
        let path = self.path(kind, secret);
        let was_there = remove(&path)?;
        if let Some(ended) = self.in_use.lock().remove(&path) {
            ended.cancel();
        }
        Ok(was_there)
    }

    /// The token goes into the file's name, so a new token ends the old token's links and sessions.
    fn path(&self, kind: SignIn, secret: &Secret) -> PathBuf {
        let name = Secret::from(&*format!("{}{}", self.token_hash, secret.reveal())).hash();
        self.dir.join(name).with_extension(kind.as_str())
    }
}

fn is_fresh(path: &Path, kind: SignIn) -> bool {
    let made = fs::metadata(path).and_then(|file| file.modified());
    made.is_ok_and(|made| made.elapsed().unwrap_or_default() < kind.lifetime())
}

fn remove(path: &Path) -> io::Result<bool> {
    match fs::remove_file(path) {
        Ok(()) => Ok(true),
        Err(error) if error.kind() == io::ErrorKind::NotFound => Ok(false),
        Err(error) => Err(error),
    }
}
