//! Telling a mistyped name from one that is meant for another program.

use anyhow::bail;

/// Fails if `given` is none of `names`, but looks like one. A guard under that name would be lost.
pub(crate) fn check<'a>(
    given: &str,
    names: impl IntoIterator<Item = &'a str> + Clone,
) -> anyhow::Result<()> {
    if names.clone().into_iter().any(|name| name == given) {
        return Ok(());
    }
    let plain = |name: &str| name.to_lowercase().replace(['_', '-', ' '], "");
    for name in names {
        let slips = match name.len() {
            0..4 => 0,
            4..10 => 1,
            _ => 2,
        };
        if strsim::osa_distance(&plain(given), &plain(name)) <= slips {
            bail!("`{given}` is unknown; did you mean `{name}`?");
        }
    }
    Ok(())
}
