//! The five data files, from a folder or built in.

use std::path::Path;

use serde_json::Value;
use sha2::{Digest, Sha256};

use super::DataError;

/// Fifty times the largest public table.
const LARGEST_FILE_BYTES: u64 = 64 << 20;

macro_rules! built_in {
    ($($name:literal),*) => { [$(($name, include_str!(concat!("../../../data/", $name)))),*] };
}

const BUILT_IN: [(&str, &str); 5] = built_in![
    "arena.json",
    "cards_stats_characters.json",
    "cards_stats_building.json",
    "cards_stats_projectile.json",
    "cards_stats_character_buff.json"
];

pub(super) struct File {
    path: String,
    pub content: Value,
}

pub(super) struct Files {
    pub arena: File,
    pub characters: File,
    pub buildings: File,
    pub projectiles: File,
    pub buffs: File,
    pub fingerprint: Option<String>,
}

impl File {
    fn parse(path: String, text: &str) -> Result<Self, DataError> {
        let mut file = Self { path, content: Value::Null };
        file.content = serde_json::from_str(text.trim_start_matches('\u{feff}')).map_err(|e| file.error("", e))?;
        make_whole(&mut file.content);
        // Another crate may switch on serde_json's `preserve_order`, and the fingerprint must not notice.
        file.content.sort_all_objects();
        Ok(file)
    }

    fn read(path: &Path) -> Result<Self, DataError> {
        let file = Self { path: path.display().to_string(), content: Value::Null };
        if path.metadata().is_ok_and(|metadata| metadata.len() > LARGEST_FILE_BYTES) {
            return Err(file.error("", format!("it is over the limit of {} MiB", LARGEST_FILE_BYTES >> 20)));
        }
        let text = std::fs::read_to_string(path).map_err(|error| file.error("", error))?;
        Self::parse(file.path, &text)
    }

    pub fn error(&self, place: impl Into<String>, cause: impl ToString) -> DataError {
        DataError { file: self.path.clone(), place: place.into(), cause: cause.to_string() }
    }
}

impl Files {
    pub fn built_in() -> Result<Self, DataError> {
        let [arena, characters, buildings, projectiles, buffs] =
            BUILT_IN.map(|(name, text)| File::parse(format!("built-in {name}"), text));
        Ok(Self {
            arena: arena?,
            characters: characters?,
            buildings: buildings?,
            projectiles: projectiles?,
            buffs: buffs?,
            fingerprint: None,
        })
    }

    /// A table replaces the built-in one whole. `arena.json` need hold only what differs.
    pub fn read(folder: &Path) -> Result<Self, DataError> {
        let mut files = Self::built_in()?;
        let mut hash = None;
        let Self { arena, characters, buildings, projectiles, buffs, .. } = &mut files;
        for (slot, (name, _)) in [arena, characters, buildings, projectiles, buffs].into_iter().zip(BUILT_IN) {
            if folder.join(name).exists() {
                let file = File::read(&folder.join(name))?;
                hash.get_or_insert_with(Sha256::new).update(format!("{name}{}", file.content));
                slot.path = file.path;
                overlay(&mut slot.content, file.content);
            }
        }
        let hash = hash.ok_or_else(|| DataError {
            file: folder.display().to_string(),
            place: String::new(),
            cause: format!("it is not a folder with any of {}", BUILT_IN.map(|(name, _)| name).join(", ")),
        })?;
        Ok(Self { fingerprint: Some(hex::encode(hash.finalize())), ..files })
    }
}

fn overlay(base: &mut Value, changes: Value) {
    match (base, changes) {
        (Value::Object(base), Value::Object(changes)) => {
            changes.into_iter().for_each(|(key, change)| overlay(base.entry(key).or_insert(Value::Null), change));
        }
        (base, changes) => *base = changes,
    }
}

/// Turns `5.0` into `5`, through its text since the engine has no floats.
fn make_whole(value: &mut Value) {
    match value {
        Value::Number(number) if number.is_f64() => {
            if let Some(Ok(whole)) = number.to_string().strip_suffix(".0").map(str::parse::<i64>) {
                *number = whole.into();
            }
        }
        Value::Array(items) => items.iter_mut().for_each(make_whole),
        Value::Object(fields) => fields.values_mut().for_each(make_whole),
        _ => {}
    }
}
