//! Where settings come from. A flag beats the environment, which beats the settings file.
//!
//! A file's values become the defaults of the flags. They never enter the environment, so no child
//! process inherits them.

mod dashes;
mod lines;

use std::{
    collections::{BTreeMap, HashMap},
    env, fs,
    io::ErrorKind,
    path::{Path, PathBuf},
};

use anyhow::Context;
use clap::{ArgMatches, Command, Parser};
use directories::ProjectDirs;

pub(crate) use self::lines::assignment;
use self::lines::entries;

pub(crate) struct Settings {
    /// The file that `join` writes.
    path: Option<PathBuf>,
    values: HashMap<String, String>,
}

/// Parses the command line, or prints help or a usage error and exits.
pub(crate) fn parse<T: Parser>() -> anyhow::Result<(T, Settings)> {
    let command = dashes::allow_in_text(T::command());
    // A first look finds the files, whose values the real parse then needs.
    let glance = command.clone().ignore_errors(true).get_matches();
    let settings = Settings::load(&glance)?;
    let matches = settings.as_defaults(command).get_matches();
    Ok((T::from_arg_matches(&matches)?, settings))
}

/// The user's data directory for this program, unless another is given.
pub(crate) fn data_dir(given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    let default = || Some(directories()?.data_local_dir().to_owned());
    given.or_else(default).context("there is no home directory; set BRIDGE_DATA_DIR")
}

impl Settings {
    /// A setting that has no flag, because other users can see a command line.
    pub(crate) fn secret(&self, name: &str) -> Option<String> {
        from_environment(name).or_else(|| self.saved(name).map(str::to_owned))
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// A setting's value in the file.
    pub(crate) fn saved(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// As the text of a file: the settings in force whose names have one of the `prefixes`, with
    /// some set or removed.
    pub(crate) fn export(&self, prefixes: &[&str], changes: &[(&str, Option<String>)]) -> String {
        let given = env::vars_os().filter_map(|(name, _)| name.into_string().ok());
        let names = given.chain(self.values.keys().cloned());
        let names = names.filter(|name| prefixes.iter().any(|prefix| name.starts_with(prefix)));
        let mut values: BTreeMap<_, _> =
            names.map(|name| (name.clone(), self.secret(&name))).collect();
        values.extend(changes.iter().map(|(name, value)| (name.to_string(), value.clone())));
        values.iter().filter_map(|(name, value)| Some(assignment(name, value.as_ref()?))).collect()
    }

    /// Sets or removes settings in the file, and keeps its other lines. Returns its path.
    pub(crate) fn save(&self, changes: &[(&str, Option<&str>)]) -> anyhow::Result<&Path> {
        let path = self.path.as_ref().context("there is no home directory; pass --env-file")?;
        let save = || {
            let is_changed = |line: &str| {
                let name = line.split('=').next().unwrap_or_default().trim();
                let name = name.trim_start_matches("export ").trim_start();
                changes.iter().any(|(changed, _)| changed.eq_ignore_ascii_case(name))
            };
            let old = read(path)?.unwrap_or_default();
            let kept = old.lines().filter(|line| !is_changed(line)).map(|line| format!("{line}\n"));
            let set = changes.iter().filter_map(|(name, value)| Some(assignment(name, (*value)?)));
            fs::create_dir_all(std::path::absolute(path)?.parent().context("it is no file")?)?;
            anyhow::Ok(bridge_disk::write_private(path, kept.chain(set).collect::<String>())?)
        };
        save().with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    fn load(glance: &ArgMatches) -> anyhow::Result<Self> {
        let given = glance.get_one::<PathBuf>("env_file");
        let path = given.cloned().or_else(|| Some(directories()?.config_dir().join(".env")));
        let command = glance.subcommand_name();
        if let Some(missing) = given.filter(|path| command != Some("join") && !path.exists()) {
            anyhow::bail!("there is no settings file {}", missing.display());
        }
        // Only what opens the hub's store reads `./.env`, so that all of it finds the same store.
        // The proxy and the other clients start inside other people's repositories.
        let opens_store = matches!(command, Some("serve" | "token" | "backup" | "restore"));
        let local = opens_store.then(|| PathBuf::from(".env"));
        let files = if given.is_some() { [&local, &path] } else { [&path, &local] };
        let mut values = HashMap::new();
        for file in files.into_iter().flatten() {
            let settings = read(file).and_then(|text| entries(&text.unwrap_or_default()));
            values.extend(settings.with_context(|| format!("cannot read {}", file.display()))?);
        }
        Ok(Self { path, values })
    }

    fn as_defaults(&self, command: Command) -> Command {
        let command = command.mut_args(|arg| {
            let Some(name) = arg.get_env().and_then(|name| name.to_str()).map(str::to_owned) else {
                return arg;
            };
            // Compose and systemd leave a variable set but empty to mean "not given".
            let is_blank = env::var_os(&name).is_some_and(|value| value.is_empty());
            let arg = if is_blank { arg.env(None) } else { arg };
            match self.saved(&name) {
                Some(value) => arg.default_value(value.to_owned()),
                None => arg,
            }
        });
        command.mut_subcommands(|subcommand| self.as_defaults(subcommand))
    }
}

pub(crate) fn from_environment(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

fn directories() -> Option<ProjectDirs> {
    ProjectDirs::from("", "", "agent-bridge")
}

fn read(path: &Path) -> anyhow::Result<Option<String>> {
    match fs::read_to_string(path) {
        Ok(text) => {
            Ok(Some(text.trim_start_matches('\u{feff}').replace("\r\n", "\n").replace('\r', "\n")))
        }
        // A Python virtual environment is often a directory named `.env`.
        Err(error) if matches!(error.kind(), ErrorKind::NotFound | ErrorKind::IsADirectory) => {
            Ok(None)
        }
        Err(error) => Err(error.into()),
    }
}
