//! The directories in which windows may start.

use std::path::{Path, PathBuf};

use anyhow::{Context, ensure};
use bridge_disk::{ConfineError, confine, real_path};
use bridge_protocol::Error;

/// At least one, and none has a link in it.
pub(crate) struct Roots(Vec<PathBuf>);

impl Roots {
    pub(crate) fn new(roots: &[PathBuf]) -> anyhow::Result<Self> {
        ensure!(!roots.is_empty(), "GATEWAY_ROOTS names no directory");
        let resolve = |root: &PathBuf| {
            bridge_disk::canonical(with_home(root))
                .with_context(|| format!("cannot use {} (GATEWAY_ROOTS)", root.display()))
        };
        roots.iter().map(resolve).collect::<Result<_, _>>().map(Self)
    }

    /// A relative path starts at the first root.
    pub(crate) fn resolve(&self, dir: &Path) -> Result<PathBuf, Error> {
        let dir = self.0[0].join(with_home(dir));
        let refuse = |cause: String| {
            Error::invalid_params(format!("Cannot start in {}: {cause}.", dir.display()))
        };
        for root in &self.0 {
            match confine(root, &dir) {
                Ok(real) if real.is_dir() => return Ok(real),
                Ok(real) if real.exists() => return Err(refuse("it is not a directory".into())),
                Ok(_) => return Err(refuse("there is no such directory".into())),
                Err(ConfineError::Io(error)) => return Err(refuse(error.to_string())),
                Err(ConfineError::Outside(_)) => {}
            }
        }
        let roots: Vec<_> = self.0.iter().map(|root| root.to_string_lossy()).collect();
        let real = real_path(&dir).map_err(|error| refuse(error.to_string()))?;
        let (real, roots) = (real.display(), roots.join(", "));
        Err(Error::forbidden(format!("{real} is outside GATEWAY_ROOTS: {roots}.")))
    }
}

/// Neither a chat nor a settings file has a shell to expand `~`.
fn with_home(path: &Path) -> PathBuf {
    match (path.strip_prefix("~"), std::env::home_dir()) {
        (Ok(rest), Some(home)) => home.join(rest),
        _ => path.into(),
    }
}
