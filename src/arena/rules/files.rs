//! The arena's five data files.

use std::path::Path;

use crate::data::{DataError, File, Folder, built_in};

pub(super) struct Files {
    pub arena: File,
    pub characters: File,
    pub buildings: File,
    pub projectiles: File,
    pub buffs: File,
    pub fingerprint: Option<String>,
}

impl Files {
    pub fn read(folder: Option<&Path>) -> Result<Self, DataError> {
        let mut folder = Folder::new(folder);
        Ok(Self {
            arena: folder.file(built_in!("arena.json"))?,
            characters: folder.file(built_in!("cards_stats_characters.json"))?,
            buildings: folder.file(built_in!("cards_stats_building.json"))?,
            projectiles: folder.file(built_in!("cards_stats_projectile.json"))?,
            buffs: folder.file(built_in!("cards_stats_character_buff.json"))?,
            fingerprint: folder.fingerprint()?,
        })
    }
}
