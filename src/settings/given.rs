//! Which flags a user really gave, as against those that have their default.

use std::{
    ffi::OsStr,
    path::{self, PathBuf},
};

use anyhow::{Context, Result};
use bridge_service::Flags;
use clap::{Arg, ArgMatches, Args, Command, FromArgMatches, parser::ValueSource};

/// This must be the first field of its `Args`. It copies clap's matches, and each later field is taken out of them.
pub(crate) struct Given(ArgMatches);

impl Given {
    /// Whether the flag is on the command line itself.
    pub(crate) fn has(&self, id: &str) -> bool {
        self.0.value_source(id) == Some(ValueSource::CommandLine)
    }

    pub(crate) fn value(&self, id: &str) -> Option<String> {
        self.0.get_one(id).cloned().filter(|_| self.has(id))
    }

    /// The flags of `T` that came from one of `sources`, in a form that means the same in any folder.
    pub(crate) fn flags<T: Args>(&self, sources: &[ValueSource]) -> Result<Flags> {
        let is_given = |flag: &&Arg| {
            self.0.value_source(flag.get_id().as_str()).is_some_and(|it| sources.contains(&it))
        };
        let command = T::augment_args(Command::new(""));
        let named =
            command.get_arguments().filter(is_given).filter_map(|it| Some((it.get_long()?, it)));
        named.map(|(name, flag)| Ok((name.to_owned(), self.words(name, flag)?))).collect()
    }

    fn words(&self, name: &str, flag: &Arg) -> Result<Vec<String>> {
        let id = flag.get_id().as_str();
        if !flag.get_action().takes_values() {
            return Ok(self.0.get_flag(id).then(|| format!("--{name}")).into_iter().collect());
        }
        // Received files go to a folder that is relative to where the work is done.
        let is_path = self.0.try_get_one::<PathBuf>(id).is_ok() && name != "output-dir";
        let word = |value: &OsStr| {
            let value = if is_path { path::absolute(value)?.into() } else { value.to_owned() };
            let value = value.to_str().with_context(|| format!("--{name} is not valid Unicode"))?;
            Ok(format!("--{name}={value}"))
        };
        self.0.get_raw(id).into_iter().flatten().map(word).collect()
    }
}

impl FromArgMatches for Given {
    fn from_arg_matches(matches: &ArgMatches) -> Result<Self, clap::Error> {
        Ok(Self(matches.clone()))
    }

    fn update_from_arg_matches(&mut self, matches: &ArgMatches) -> Result<(), clap::Error> {
        self.0 = matches.clone();
        Ok(())
    }
}

impl Args for Given {
    fn augment_args(command: Command) -> Command {
        command
    }

    fn augment_args_for_update(command: Command) -> Command {
        command
    }
}
