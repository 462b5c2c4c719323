//! Tells a mistyped name from a name that is meant for another program.

use anyhow::bail;

/// Fails if `given` is not among `names` but resembles one of them. A restriction with a mistyped
/// name would otherwise be ignored in silence.
pub(crate) fn check<'a>(
    given: &str,
    names: impl IntoIterator<Item = &'a str> + Clone,
) -> anyhow::Result<()> {
    if names.clone().into_iter().any(|name| name == given) {
        return Ok(());
    }
    let normalise = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    for name in names {
        let max_typos = match name.len() {
            0..4 => 0,
            4..10 => 1,
            _ => 2,
        };
        if strsim::osa_distance(&normalise(given), &normalise(name)) <= max_typos {
            bail!("`{given}` is unknown; did you mean `{name}`?");
        }
    }
    Ok(())
}
