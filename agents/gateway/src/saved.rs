//! A value that is kept in a JSON file of its own, which carries a format version.

use std::{
    fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use bridge_protocol::{Error, Format, Unreadable};
use parking_lot::{Mutex, MutexGuard};
use serde::{Serialize, de::DeserializeOwned};

const FORMAT: Format = Format(1);

pub(crate) struct Saved<T> {
    path: PathBuf,
    value: Mutex<T>,
}

impl<T: Clone + Serialize + DeserializeOwned> Saved<T> {
    /// Nothing is written until it is changed.
    pub(crate) fn new(path: PathBuf, value: T) -> Self {
        Self { path, value: Mutex::new(value) }
    }

    /// `None` if there is no file, or it was corrupt and has been set aside.
    pub(crate) fn load(path: PathBuf) -> anyhow::Result<Option<Self>> {
        let value = read(&path).with_context(|| format!("cannot use {}", path.display()))?;
        Ok(value.map(|value| Self::new(path, value)))
    }

    pub(crate) fn load_or_default(path: PathBuf) -> anyhow::Result<Self>
    where
        T: Default,
    {
        Ok(Self::load(path.clone())?.unwrap_or_else(|| Self::new(path, T::default())))
    }

    pub(crate) fn get(&self) -> MutexGuard<'_, T> {
        self.value.lock()
    }

    /// For what is about to be acknowledged: if the change cannot be written, it is not made.
    pub(crate) fn change(&self, change: impl FnOnce(&mut T)) -> Result<(), Error> {
        let mut value = self.value.lock();
        let mut changed = value.clone();
        change(&mut changed);
        self.write(&changed).map(|()| *value = changed)
    }

    /// For what has happened in any case. If it cannot be written, a later change will carry it.
    pub(crate) fn note(&self, change: impl FnOnce(&mut T)) {
        let mut value = self.value.lock();
        change(&mut value);
        self.write(&value).unwrap_or_else(|error| tracing::warn!("{error}"));
    }

    fn write(&self, value: &T) -> Result<(), Error> {
        (FORMAT.encode(value).map_err(Into::into))
            .and_then(|json| bridge_disk::write_private(&self.path, json))
            .map_err(|it| {
                Error::unavailable(format!("Cannot write {}: {it}.", self.path.display()))
            })
    }
}

fn read<T: DeserializeOwned>(path: &Path) -> anyhow::Result<Option<T>> {
    let Some(bytes) = bridge_disk::if_found(fs::read(path))? else { return Ok(None) };
    match FORMAT.decode(&bytes) {
        Err(Unreadable::Damaged(error)) => {
            let aside = path.with_added_extension("corrupt");
            fs::rename(path, &aside)?;
            tracing::warn!("going on without {}, which is corrupt: {error}", aside.display());
            Ok(None)
        }
        value => Ok(Some(value?)),
    }
}
