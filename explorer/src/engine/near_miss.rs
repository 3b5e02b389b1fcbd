//! Unknown fields of a world line are ignored, so one that was meant as a known field must be refused.

use std::collections::BTreeMap;

use anyhow::{Result, bail};
use serde::Deserialize;
use serde::de::IgnoredAny;
use serde_aux::serde_introspection::serde_introspect;

use super::kind::Kind;
use super::world::World;
use crate::scenario::Name;
use crate::scenario::name::is_near_miss;

type Keys = BTreeMap<Name, IgnoredAny>;

#[derive(Deserialize)]
struct WorldLine<T> {
    world: T,
}

#[derive(Deserialize)]
struct Parts {
    kinds: BTreeMap<Name, Keys>,
    #[serde(default)]
    solids: Vec<Keys>,
}

pub(super) fn check_world_line(line: &[u8]) -> Result<()> {
    if let Ok(WorldLine { world }) = serde_json::from_slice(line) {
        check(&world, serde_introspect::<World>(), || "world".into())?;
    }
    if let Ok(WorldLine { world: Parts { kinds, solids } }) = serde_json::from_slice(line) {
        for (name, keys) in &kinds {
            check(keys, serde_introspect::<Kind>(), || format!("world.kinds.{name}"))?;
        }
        for (number, keys) in solids.iter().enumerate() {
            check(keys, &["blocks", "holes", "one_way"], || format!("world.solids[{number}]"))?;
        }
    }
    Ok(())
}

fn check(keys: &Keys, fields: &[&str], place: impl Fn() -> String) -> Result<()> {
    for key in keys.keys().filter(|key| !fields.contains(&key.as_str())) {
        if let Some(field) = fields.iter().find(|&&field| !keys.contains_key(field) && is_near_miss(key, field)) {
            bail!("{}: unknown field `{key}`; the nearest is `{field}`", place());
        }
    }
    Ok(())
}
