//! The links and sessions of a listener that has one token. Each is an empty file, so that they
//! outlast a restart and another process can add a link.

use std::{
    fs::{self, DirBuilder, File},
    io,
    path::{Path, PathBuf},
};

use crate::{Secret, SignIn};

pub(super) struct SignIns {
    dir: PathBuf,
    token_hash: String,
}

impl SignIns {
    pub(super) fn new(dir: PathBuf, token: &Secret) -> Self {
        Self { dir, token_hash: token.hash() }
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

    pub(super) fn has(&self, kind: SignIn, secret: &Secret) -> bool {
        is_fresh(&self.path(kind, secret), kind)
    }

    /// Of several callers that end the same one, only the first gets `true`.
    pub(super) fn end(&self, kind: SignIn, secret: &Secret) -> io::Result<bool> {
        remove(&self.path(kind, secret))
    }

    /// The token is part of the name, so a new token ends all that stood for the old one.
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
