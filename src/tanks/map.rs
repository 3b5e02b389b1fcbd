//! The tiles that tanks drive on.

use serde::Deserialize;

use crate::geometry::{Point, Rect};

/// Units to a tile.
pub const TILE: i32 = 256;

/// What a tile is made of.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Deserialize)]
#[serde(rename_all = "snake_case")]
#[expect(missing_docs, reason = "the names say it all")]
pub enum Terrain {
    Building,
    River,
    Swamp,
    Crater,
    Road,
    Forest,
    Rubble,
    Grass,
    DamagedBuilding,
    Boat,
    DeepSea,
}

/// Each in the order of Bolo's codes, with its letter in a drawn map.
pub(super) const TERRAINS: [(Terrain, char); 11] = [
    (Terrain::Building, '#'),
    (Terrain::River, '~'),
    (Terrain::Swamp, ','),
    (Terrain::Crater, 'o'),
    (Terrain::Road, '='),
    (Terrain::Forest, 'T'),
    (Terrain::Rubble, ':'),
    (Terrain::Grass, '.'),
    (Terrain::DamagedBuilding, '%'),
    (Terrain::Boat, 'b'),
    (Terrain::DeepSea, ' '),
];

/// A gun on a tile.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Pillbox {
    /// Counted in tiles.
    pub tile: Point,
    /// A live one is solid.
    pub is_alive: bool,
}

/// Where tanks come in.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Start {
    /// Counted in tiles.
    pub tile: Point,
    /// Sixteenths of a turn anticlockwise from east.
    pub direction: u8,
}

/// A rectangle of tiles, with y running south.
#[derive(Clone, Debug)]
#[non_exhaustive]
pub struct Map {
    /// Dead ones too.
    pub pillboxes: Vec<Pillbox>,
    /// The tiles of the bases, which stop nothing.
    pub bases: Vec<Point>,
    /// In the order of the file.
    pub starts: Vec<Start>,
    /// How many runs of tiles a Bolo file held.
    pub runs: usize,
    width: i32,
    /// Row by row, each with whether it is solid.
    tiles: Vec<(Terrain, bool)>,
}

impl Terrain {
    /// Whether no tank can enter it.
    pub fn is_solid(self) -> bool {
        matches!(self, Self::Building | Self::DamagedBuilding)
    }
}

impl Start {
    /// The middle of its tile, in units.
    pub fn at(self) -> Point {
        Point::new(self.tile.x * TILE + TILE / 2, self.tile.y * TILE + TILE / 2)
    }
}

/// The tile that holds a point.
#[inline]
pub(super) fn tile_of(at: Point) -> Point {
    Point::new(at.x.div_euclid(TILE), at.y.div_euclid(TILE))
}

impl Map {
    pub(super) fn of_sea(width: usize, height: usize) -> Self {
        Self {
            pillboxes: Default::default(),
            bases: Default::default(),
            starts: Default::default(),
            runs: Default::default(),
            width: width as i32,
            tiles: vec![(Terrain::DeepSea, false); width * height],
        }
    }

    /// From a letter a tile. Otherwise the row, the column and the cause.
    pub(super) fn drawn(rows: &[String]) -> Result<Self, (usize, usize, String)> {
        let mut map = Self::of_sea(rows.iter().map(|row| row.chars().count()).max().unwrap_or(0), rows.len());
        for (y, row) in rows.iter().enumerate() {
            for (x, letter) in row.chars().enumerate() {
                let tile = Point::new(x as i32, y as i32);
                let start = ">^<v".find(letter).map(|quarters| Start { tile, direction: 4 * quarters as u8 });
                let ground = if start.is_some() || letter == 'P' { '=' } else { letter };
                let known = TERRAINS.iter().find(|terrain| terrain.1 == ground);
                map.set(tile, known.ok_or_else(|| (y, x, format!("`{letter}` is no terrain")))?.0);
                map.starts.extend(start);
                map.pillboxes.extend((letter == 'P').then_some(Pillbox { tile, is_alive: true }));
            }
        }
        map.raise_pillboxes();
        Ok(map)
    }

    pub(super) fn set(&mut self, tile: Point, terrain: Terrain) {
        self.tiles[(tile.y * self.width + tile.x) as usize] = (terrain, terrain.is_solid());
    }

    pub(super) fn raise_pillboxes(&mut self) {
        for Pillbox { tile, .. } in self.pillboxes.iter().filter(|pillbox| pillbox.is_alive) {
            self.tiles[(tile.y * self.width + tile.x) as usize].1 = true;
        }
    }

    /// The width and height, in tiles.
    pub fn size(&self) -> [i32; 2] {
        [self.width, self.tiles.len() as i32 / self.width.max(1)]
    }

    /// The box that every centre stays in, in units.
    pub fn bounds(&self) -> Rect {
        let [width, height] = self.size();
        Rect::new(0, 0, width * TILE, height * TILE)
    }

    #[inline]
    fn get(&self, tile: Point) -> Option<&(Terrain, bool)> {
        self.tiles
            .get(tile.y.wrapping_mul(self.width).wrapping_add(tile.x) as usize)
            .filter(|_| (0..self.width).contains(&tile.x))
    }

    /// What a tile is made of. Off the map is deep sea.
    #[inline]
    pub fn terrain(&self, tile: Point) -> Terrain {
        self.get(tile).map_or(Terrain::DeepSea, |tile| tile.0)
    }

    /// Whether a tile is a building, a live pillbox or off the map.
    #[inline]
    pub fn is_solid(&self, tile: Point) -> bool {
        self.get(tile).is_none_or(|tile| tile.1)
    }
}
