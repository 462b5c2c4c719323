//! Where settings come from. A flag beats the environment, which beats the settings file.
//!
//! A file's values become the defaults of the flags. They never enter the environment, so no child
//! process inherits them.
//!
//! A setting is declared by the `env = "…"` of its flag, or else by a row in [`variables`].

mod dashes;
mod file;
mod given;
pub(crate) mod variables;

use std::{
    collections::{BTreeMap, HashMap},
    env, fs,
    path::{Path, PathBuf},
};

use anyhow::Context;
use bridge_client::HubUrl;
use clap::{Arg, ArgMatches, Args, Command, Parser};
use etcetera::{BaseStrategy, base_strategy::Xdg};

pub(crate) use self::{file::assignment, given::Given};

#[derive(Clone)]
pub(crate) struct Settings {
    /// The file that `join` writes.
    path: Option<PathBuf>,
    values: HashMap<String, String>,
}

/// Parses the command line, or prints help or a usage error and exits.
pub(crate) fn parse<T: Parser>(command: Command) -> anyhow::Result<(T, Settings)> {
    let command = dashes::allow_in_text(hide_secrets(command));
    // A first, lenient parse finds the settings files, whose values the real parse then needs.
    let first_parse = command.clone().ignore_errors(true).get_matches();
    let settings = Settings::load(&first_parse)?;
    let matches = settings.as_defaults(command).get_matches();
    Ok((T::from_arg_matches(&matches)?, settings))
}

/// The user's data directory for this program, unless another is given.
pub(crate) fn data_dir(given: Option<PathBuf>) -> anyhow::Result<PathBuf> {
    given.or_else(default_data_dir).context("there is no home directory; set BRIDGE_DATA_DIR")
}

pub(crate) fn default_data_dir() -> Option<PathBuf> {
    own_dir(Xdg::data_dir)
}

impl Settings {
    /// A setting's value in the environment, or else in the file. A secret is read this way and has
    /// no flag, because other users can see a command line.
    pub(crate) fn value(&self, name: &str) -> Option<String> {
        from_environment(name).or_else(|| self.saved(name).map(str::to_owned))
    }

    /// Each secret setting with its value, which is empty if it is not set.
    pub(crate) fn secrets(&self) -> bridge_runtime::Secrets {
        let with_value = |name: &str| (name.to_owned(), self.value(name).unwrap_or_default());
        bridge_runtime::Secrets(variables::secrets().map(with_value).collect())
    }

    /// Parses a command line that was kept, as that of a project's worker.
    pub(crate) fn parse_words<T: Args>(
        &self,
        words: impl IntoIterator<Item = String>,
    ) -> anyhow::Result<T> {
        let command = self.as_defaults(T::augment_args(Command::new("").no_binary_name(true)));
        let parsed = command.try_get_matches_from(words).and_then(|it| T::from_arg_matches(&it));
        parsed.map_err(|error| {
            let text = error.to_string();
            anyhow::anyhow!(
                "{}",
                text.lines().next().unwrap_or_default().trim_start_matches("error: ")
            )
        })
    }

    pub(crate) fn path(&self) -> Option<&Path> {
        self.path.as_deref()
    }

    /// A setting's value in the file.
    pub(crate) fn saved(&self, name: &str) -> Option<&str> {
        self.values.get(name).map(String::as_str)
    }

    /// The text of a settings file that has the present values of `names`, but for `changes`. A
    /// change to `None` leaves its setting out.
    pub(crate) fn export(&self, names: &[String], changes: &[(&str, Option<String>)]) -> String {
        let mut values: BTreeMap<_, _> =
            names.iter().map(|name| (name.as_str(), self.value(name))).collect();
        values.extend(changes.iter().cloned());
        values.iter().filter_map(|(name, value)| Some(assignment(name, value.as_ref()?))).collect()
    }

    /// Whether this is the hub that the saved tokens are for.
    pub(crate) fn is_saved_hub(&self, url: &HubUrl) -> bool {
        let saved = self.saved("BRIDGE_URL").map_or(Ok(HubUrl::default()), str::parse);
        saved.is_ok_and(|saved| saved == *url)
    }

    /// The member's token that `join` has saved. It has a file of its own, which no proxy or worker reads.
    pub(crate) fn member_token(&self) -> anyhow::Result<Option<String>> {
        let Some(path) = self.member_token_path() else { return Ok(None) };
        let saved = bridge_disk::if_found(fs::read(&path));
        let saved = saved.with_context(|| format!("cannot read {}", path.display()))?;
        let token = saved.map(|bytes| bridge_text::decode(&bytes).trim().to_owned());
        Ok(token.filter(|token| !token.is_empty()))
    }

    pub(crate) fn member_token_path(&self) -> Option<PathBuf> {
        Some(self.path.as_ref()?.with_file_name("member-token"))
    }

    /// Sets or removes settings in the file, and keeps its other lines. Returns the file's path.
    pub(crate) fn save(&self, changes: &[(&str, Option<&str>)]) -> anyhow::Result<&Path> {
        let path = self.path.as_ref().context("there is no home directory; pass --env-file")?;
        file::update(path, changes).with_context(|| format!("cannot write {}", path.display()))?;
        Ok(path)
    }

    fn load(matches: &ArgMatches) -> anyhow::Result<Self> {
        let given = matches.get_one::<PathBuf>("env_file");
        let path = given.cloned().or_else(|| Some(own_dir(Xdg::config_dir)?.join(".env")));
        let command = matches.subcommand_name();
        if let Some(missing) = given.filter(|path| command != Some("join") && !path.exists()) {
            anyhow::bail!("there is no settings file {}", missing.display());
        }
        // Only the commands that open the hub's store read `./.env`, so that they all find the same
        // store. The proxy and the other clients start inside other people's repositories.
        let opens_store = matches!(command, Some("serve" | "token" | "backup" | "restore"));
        let local = opens_store.then(|| PathBuf::from(".env"));
        // The later file wins.
        let files = if given.is_some() { [&local, &path] } else { [&path, &local] };
        let mut values = HashMap::new();
        for path in files.into_iter().flatten() {
            let unreadable = || format!("cannot read {}", path.display());
            values.extend(file::load(path).with_context(unreadable)?);
        }
        Ok(Self { path, values })
    }

    /// Makes the file's values the defaults of the flags, in a command and all its subcommands.
    fn as_defaults(&self, command: Command) -> Command {
        let command = command.mut_args(|flag| self.as_default(flag));
        command.mut_subcommands(|subcommand| self.as_defaults(subcommand))
    }

    fn as_default(&self, mut flag: Arg) -> Arg {
        let Some(name) = variable_of(&flag) else { return flag };
        // Compose and systemd leave a variable set but empty to mean "not given".
        if env::var_os(&name).is_some_and(|value| value.is_empty()) {
            flag = flag.env(None);
        }
        match self.saved(&name) {
            Some(value) => flag.default_value(value.to_owned()),
            None => flag,
        }
    }
}

/// The name of the setting that a flag stands for, if any.
pub(crate) fn variable_of(flag: &Arg) -> Option<String> {
    flag.get_env().map(|name| name.to_string_lossy().into())
}

/// Keeps the values of secret settings out of `--help`.
fn hide_secrets(command: Command) -> Command {
    let command = command.mut_args(|flag| {
        let name = variable_of(&flag);
        let is_secret = variables::secrets().any(|secret| Some(secret) == name.as_deref());
        if is_secret { flag.hide_env_values(true).hide_default_value(true) } else { flag }
    });
    command.mut_subcommands(hide_secrets)
}

pub(crate) fn from_environment(name: &str) -> Option<String> {
    env::var(name).ok().filter(|value| !value.is_empty())
}

/// Every system gets Linux's layout. macOS's own has one folder for settings and data, so the settings file would
/// lie above each worktree, where an agent CLI looks for a `.env`. Its name also has a space, which breaks many builds.
fn own_dir(base: fn(&Xdg) -> PathBuf) -> Option<PathBuf> {
    Some(base(&Xdg::new().ok()?).join("agent-bridge").components().collect())
}
