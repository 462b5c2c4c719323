//! Keys that are not quite a parameter's name. To ignore `dependsOn` would start a task too early,
//! so such a key is understood if it can mean only one thing, and else refused.

use serde_json::{Map, Value};

use super::is_given;
use crate::{
    Error,
    words::{quoted, same_word},
};

/// No parameter's name is nearly this long, and comparing costs more with each letter.
const LONGEST_KEY: usize = 40;

/// Renames keys that differ from a parameter only in case and separators. `hidden` are the parameters
/// for programs. A key that is like none is left to be ignored, because some clients add their own.
pub(crate) fn align(
    arguments: &mut Map<String, Value>,
    shown: &[&str],
    hidden: &[&str],
) -> Result<(), Error> {
    let names = || shown.iter().chain(hidden).copied();
    let is_stray = |key: &String| key.len() <= LONGEST_KEY && names().all(|name| name != key);
    let strays = arguments.iter().filter(|(key, value)| is_stray(key) && is_given(value));
    for key in strays.map(|(key, _)| key.clone()).collect::<Vec<_>>() {
        let is_missing = |name: &&str| !arguments.get(*name).is_some_and(is_given);
        if let Some(name) = names().find(|name| same_word(name, &key)) {
            if !is_missing(&name) && arguments[name] != arguments[&key] {
                return Err(Error::invalid_params(format!(
                    "{} and `{name}` differ. Give only `{name}`.",
                    quoted(&key)
                )));
            }
            let value = arguments.swap_remove(&key).unwrap_or_default();
            arguments.insert(name.into(), value);
        } else if let Some(name) =
            shown.iter().copied().filter(is_missing).find(|name| is_near(&key, name))
        {
            return Err(Error::invalid_params(format!(
                "There is no parameter {}. Did you mean `{name}`?",
                quoted(&key)
            )));
        }
    }
    Ok(())
}

/// Whether `key` is `name` with a typo or two, one word of `name`, or another form of its first word.
fn is_near(key: &str, name: &str) -> bool {
    let letters = |text: &str| {
        let mut letters = text.to_lowercase();
        letters.retain(|it| !matches!(it, '_' | '-' | ' '));
        letters
    };
    let (key, whole) = (letters(key), letters(name));
    let typos = if whole.len() > 7 { 2 } else { usize::from(whole.len() > 3) };
    let shares_a_stem = key.get(..6).is_some_and(|stem| whole.starts_with(stem));
    // The lengths rule out most keys, which is far cheaper.
    (key.chars().count().abs_diff(whole.len()) <= typos
        && strsim::damerau_levenshtein(&key, &whole) <= typos)
        || name.split('_').any(|word| word == key)
        || shares_a_stem
}
