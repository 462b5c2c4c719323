//! Tells a text that starts with a dash, such as `- first` or `-5 degrees`, from a flag.

use std::{env, ffi::OsString};

use clap::{
    Command,
    error::{ContextKind, ErrorKind},
};

/// If the command line holds such a text, lets any value start with a dash. A mistyped flag would
/// then pass for a value too, so this first looks for one, and exits with its usage error.
pub(super) fn allow_in_text(command: Command) -> Command {
    if !env::args_os().any(|word| is_dashed_text(&word)) {
        return command;
    }
    let plain = env::args_os().map(|word| if is_dashed_text(&word) { "text".into() } else { word });
    if let Err(error) = command.clone().try_get_matches_from(plain)
        && error.kind() == ErrorKind::UnknownArgument
        && error.get(ContextKind::InvalidArg).is_some_and(|it| it.to_string().starts_with('-'))
    {
        error.exit();
    }
    with_dashed_values(command)
}

fn is_dashed_text(word: &OsString) -> bool {
    let word = word.to_string_lossy();
    let Some(rest) = word.strip_prefix("--").or_else(|| word.strip_prefix('-')) else {
        return false;
    };
    let name = rest.split('=').next().unwrap_or_default();
    let is_flag = name.starts_with(|c: char| c.is_ascii_alphabetic())
        && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_".contains(c));
    !rest.is_empty() && !is_flag
}

fn with_dashed_values(command: Command) -> Command {
    let command = command.mut_args(|arg| {
        // An argument that takes any number of values would swallow the flags after it.
        let takes_one =
            arg.get_action().takes_values() && arg.get_num_args().is_none_or(|it| it == 1.into());
        if takes_one { arg.allow_hyphen_values(true) } else { arg }
    });
    command.mut_subcommands(with_dashed_values)
}
