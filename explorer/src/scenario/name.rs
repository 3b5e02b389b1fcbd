//! Names as people type them.

use anyhow::{Result, anyhow};
use itertools::Itertools;

/// A name of a kind, body, layer or action. Short ones need no allocation.
pub type Name = smol_str::SmolStr;

/// What `Mega Minion`, `mega-minion` and `mega_minion` have in common.
pub(crate) fn folded(name: &str) -> String {
    name.chars().filter(|letter| !matches!(letter, ' ' | '-' | '_')).flat_map(char::to_lowercase).collect()
}

/// Whether `typed` differs from `name` only in case and separators, or by one letter of a long name.
pub(crate) fn is_near_miss(typed: &str, name: &str) -> bool {
    let (typed, name) = (folded(typed), folded(name));
    typed.len() <= name.len() + 1 && strsim::osa_distance(&typed, &name) <= usize::from(name.len() >= 5)
}

/// The most similar of `names`, and its similarity from 0 to 1.
pub(crate) fn nearest<'a>(typed: &str, names: impl Iterator<Item = &'a str>) -> Option<(&'a str, f64)> {
    let typed: String = folded(typed).chars().take(100).collect();
    names.map(|name| (name, strsim::jaro_winkler(&typed, &folded(name)))).min_by(|a, b| b.1.total_cmp(&a.1))
}

/// The one of `names` that `typed` means. Otherwise an error that offers the nearest `noun`.
pub(crate) fn resolve<'a>(noun: &str, typed: &str, names: impl Iterator<Item = &'a str> + Clone) -> Result<&'a str> {
    if let Some(exact) = names.clone().find(|&name| name == typed) {
        return Ok(exact);
    }
    let wanted = folded(typed);
    match names.clone().filter(|name| folded(name) == wanted).unique().collect_vec()[..] {
        [only] => Ok(only),
        [first, second, ..] => Err(anyhow!("{noun} `{typed}` could be `{first}` or `{second}`")),
        [] => Err(match nearest(typed, names) {
            Some((near, _)) => anyhow!("unknown {noun} `{typed}`; the nearest is `{near}`"),
            None => anyhow!("unknown {noun} `{typed}`; there are none"),
        }),
    }
}
