//! The parameters and the map that tanks drive by.

use std::collections::BTreeMap;
use std::path::Path;
use std::sync::{Arc, LazyLock};

use super::map::{Map, Start, TERRAINS, TILE, Terrain};
use super::tank::HEADINGS;
use crate::data::{DataError, File, Folder, built_in, parameters, read_bytes};

const MAP_FILE: &str = "tanks.map";
const MAX_SIDE_TILES: usize = 1024;

parameters! {
    Settings {
        contact_distance: 16..=1024,
        /// Quarter units of speed that a tank gains or loses in a tick.
        gain_quarters: 1..=64,
        contact_cost_quarters: 0..=4,
        bounce_decay_percent: 2..=100,
        /// With the top speed, this keeps a step under a tile.
        fastest_bounce: 1..=190,
        /// A slower tank only slides, or it would never come to rest on a wall.
        least_wall_impact: 1..=256,
        wall_elasticity_percent: 0..=100,
        start_room_tiles: 0..=64,
        contact_passes: 1..=64,
    } and {
        kinds: BTreeMap<String, Build>,
        terrains: BTreeMap<Terrain, Going>,
        map: Vec<String>,
    }
}

parameters! {
    Build {
        mass: 1..=10_000,
        elasticity_percent: 0..=100,
    }
}

parameters! {
    #[derive(Copy, Default)]
    Going {
        top_speed: 1..=48,
        turn_quarters: 1..=64,
    }
}

/// The map, the kinds of tank and the parameters that [`Tanks`](super::Tanks) drive by.
#[derive(Debug)]
pub struct Rules {
    pub(super) settings: Settings,
    pub(super) builds: Vec<Build>,
    pub(super) goings: [Going; TERRAINS.len()],
    map: Map,
    fingerprint: Option<String>,
}

impl Rules {
    /// The rules and the map that are built into the library.
    pub fn built_in() -> Arc<Self> {
        static RULES: LazyLock<Arc<Rules>> =
            LazyLock::new(|| Rules::read(Folder::new(None), None).expect("the built-in data is valid"));
        RULES.clone()
    }

    /// Reads a Bolo map file, or a folder with `tanks.json`, a Bolo map `tanks.map` or both.
    pub fn load(path: &Path) -> Result<Arc<Self>, DataError> {
        if !path.is_dir() {
            return Self::read(Folder::new(None), Some((path.display().to_string(), read_bytes(path)?)));
        }
        let mut folder = Folder::new(Some(path));
        let bolo = folder.read(MAP_FILE)?;
        Self::read(folder, bolo)
    }

    fn read(mut folder: Folder, bolo: Option<(String, Vec<u8>)>) -> Result<Arc<Self>, DataError> {
        let file = folder.file(built_in!("tanks.json"))?;
        let settings: Settings = file.decode()?;
        settings.check(&file, "")?;
        settings.kinds.iter().try_for_each(|(name, build)| build.check(&file, &format!("kinds.{name}.")))?;
        settings.terrains.values().try_for_each(|going| going.check(&file, "terrains: "))?;
        let map = match &bolo {
            Some((name, bytes)) => Map::from_bolo(name, bytes).inspect(|_| folder.note(MAP_FILE, bytes))?,
            None => drawn_map(&settings.map, &file)?,
        };
        let goings = TERRAINS.map(|(terrain, _)| settings.terrains.get(&terrain).copied().unwrap_or_default());
        let builds = settings.kinds.values().cloned().collect();
        let rules = Self { settings, builds, goings, map, fingerprint: folder.fingerprint()? };
        match (rules.starts().count(), bolo) {
            (0, Some((name, _))) => Err(DataError::new(name, "", "it has no start on open ground")),
            (0, None) => Err(file.error("map", "it has no start; draw one with >, ^, < or v")),
            _ => Ok(Arc::new(rules)),
        }
    }

    /// The tiles, pillboxes and starts.
    pub fn map(&self) -> &Map {
        &self.map
    }

    /// The starts that a tank can stand on.
    pub fn starts(&self) -> impl Iterator<Item = Start> {
        self.map.starts.iter().copied().filter(|start| !self.map.is_solid(start.tile))
    }

    /// Two tanks touch when their centres are closer than this.
    pub fn contact_distance(&self) -> i32 {
        self.settings.contact_distance
    }

    /// No-clip ends this far from every other tank: a tile, or the contact distance if that is more.
    pub fn clear_distance(&self) -> i32 {
        self.contact_distance().max(TILE)
    }

    /// The radius of the widest circle that a tank turns in, rounded up.
    pub fn turn_radius(&self) -> i32 {
        // A whole turn is about 44/7 radii long.
        let radius = |going: &Going| going.top_speed * HEADINGS as i32 * 7 / (44 * going.turn_quarters.max(1)) + 1;
        self.goings.iter().map(radius).max().unwrap_or(0)
    }

    /// The top speed on the fastest terrain, in units per tick.
    pub fn top_speed(&self) -> i32 {
        self.goings.iter().map(|going| going.top_speed).max().unwrap_or(0)
    }

    /// The speed that a tank gains or loses by itself in a tick, in quarter units.
    pub fn gain_quarters(&self) -> i32 {
        self.settings.gain_quarters
    }

    /// The names of the kinds of tank. A kind is its place in this list.
    pub fn kinds(&self) -> impl Iterator<Item = &str> {
        self.settings.kinds.keys().map(String::as_str)
    }

    /// The mass of a kind.
    pub fn mass(&self, kind: usize) -> i32 {
        self.builds[kind].mass
    }

    /// SHA-256 of the loaded files' content. `None` for the built-in rules.
    pub fn fingerprint(&self) -> Option<&str> {
        self.fingerprint.as_deref()
    }
}

fn drawn_map(rows: &[String], file: &File) -> Result<Map, DataError> {
    if rows.len() > MAX_SIDE_TILES || rows.iter().any(|row| row.len() > MAX_SIDE_TILES) {
        return Err(file.error("map", format!("a side is over the limit of {MAX_SIDE_TILES} tiles")));
    }
    Map::drawn(rows).map_err(|(row, column, cause)| file.error(format!("map[{row}], column {}", column + 1), cause))
}
