//! The ground that mobile bodies have stood on.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use crate::frames::{LayerId, Scene, WorldIndex};
use crate::math::{Aabb2, Vec2};

const MAX_CELLS_A_SIDE: f64 = 256.0;

/// Square cells over the bounds, a diameter wide where the world is small enough. Every job marks
/// it, and none reads it, so it cannot sway the search.
pub(crate) struct Coverage {
    bounds: Aabb2,
    side: f64,
    columns: usize,
    /// The one that most solids stop.
    layer: LayerId,
    cells: Vec<AtomicBool>,
}

/// Coverage as it is stored: a string a row from the low corner. A cell is `#` if it was reached,
/// a space if it is solid, and otherwise `.`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CoverageMap {
    pub side: f64,
    pub rows: Vec<String>,
}

impl Coverage {
    pub fn new(world_index: &WorldIndex, radius: f64) -> Self {
        let (bounds, size) = (world_index.bounds, world_index.bounds.size());
        let side = (2.0 * radius).max(size.x.max(size.y) / MAX_CELLS_A_SIDE);
        let [columns, rows] = [size.x, size.y].map(|length| ((length / side).ceil() as usize).max(1));
        // Flyers would hide the holes that walkers leave.
        let layers = world_index.kinds.iter().rev().filter(|kind| kind.speed > 0.0).map(|kind| kind.layer);
        let layer = layers.max_by_key(|&layer| world_index.terrain(layer).size()).unwrap_or_default();
        Self { bounds, side, columns, layer, cells: (0..columns * rows).map(|_| AtomicBool::new(false)).collect() }
    }

    #[inline]
    pub fn cell(&self, at: Vec2) -> usize {
        let place = (at - self.bounds.low) * self.side.recip();
        (place.y as usize).min(self.cells.len() / self.columns - 1) * self.columns
            + (place.x as usize).min(self.columns - 1)
    }

    pub fn cell_count(&self) -> usize {
        self.cells.len()
    }

    pub fn middle(&self, cell: usize) -> Vec2 {
        let place = Vec2::new((cell % self.columns) as f64 + 0.5, (cell / self.columns) as f64 + 0.5);
        self.bounds.nearest(self.bounds.low + place * self.side)
    }

    #[inline]
    pub fn mark(&self, scene: &Scene) {
        for track in scene.tracks.iter().filter(|track| !track.is_fixed && track.now.layer == self.layer) {
            // Reading first keeps the cache line shared between cores.
            let cell = &self.cells[self.cell(track.now.at)];
            if !cell.load(Relaxed) {
                cell.store(true, Relaxed);
            }
        }
    }

    /// The map with nothing reached.
    pub fn blank(&self, world_index: &WorldIndex) -> CoverageMap {
        let letter =
            |cell| if world_index.terrain(self.layer).distance(self.middle(cell), 0.0) < 0.0 { ' ' } else { '.' };
        let row = |row: usize| (row * self.columns..(row + 1) * self.columns).map(letter).collect();
        CoverageMap { side: self.side, rows: (0..self.cells.len() / self.columns).map(row).collect() }
    }

    pub fn add_to(&self, map: &mut CoverageMap) {
        for (row, cells) in map.rows.iter_mut().zip(self.cells.chunks(self.columns)) {
            *row = row.chars().zip(cells).map(|(old, cell)| if cell.load(Relaxed) { '#' } else { old }).collect();
        }
    }
}
