//! The ground that mobile bodies have stood on.

use std::sync::atomic::{AtomicU32, Ordering::Relaxed};

use crate::frames::{LayerId, Scene, WorldIndex};
use crate::math::{Aabb2, Vec2};

const MAX_CELLS_A_SIDE: f64 = 256.0;

/// Square cells over the bounds, a diameter wide where the world is small enough. Every job marks
/// it, and none reads it, so it cannot sway the search.
pub(crate) struct Coverage {
    bounds: Aabb2,
    pub(super) side: f64,
    pub(super) columns: usize,
    /// The one that most solids stop.
    pub(super) layer: LayerId,
    /// Each with the stamp at which it was first reached, or 0.
    pub(super) cells: Vec<AtomicU32>,
    stamp: AtomicU32,
}

/// Reading first keeps the cache line shared between cores.
#[inline]
pub(super) fn mark_once(cell: &AtomicU32, stamp: u32) {
    if cell.load(Relaxed) == 0 {
        cell.store(stamp, Relaxed);
    }
}

impl Coverage {
    pub fn new(world_index: &WorldIndex, radius: f64) -> Self {
        let (bounds, size) = (world_index.bounds, world_index.bounds.size());
        let side = (2.0 * radius).max(size.x.max(size.y) / MAX_CELLS_A_SIDE);
        let [columns, rows] = [size.x, size.y].map(|length| ((length / side).ceil() as usize).max(1));
        // Flyers would hide the holes that walkers leave.
        let layers = world_index.kinds.iter().rev().filter(|kind| kind.speed > 0.0).map(|kind| kind.layer);
        let layer = layers.max_by_key(|&layer| world_index.terrain(layer).size()).unwrap_or_default();
        let cells = (0..columns * rows).map(|_| AtomicU32::new(0)).collect();
        Self { bounds, side, columns, layer, cells, stamp: AtomicU32::new(1) }
    }

    /// The number of the edge that is being grown, counted from 1.
    #[inline]
    pub fn stamp(&self) -> u32 {
        self.stamp.load(Relaxed)
    }

    pub fn set_grown_edges(&self, edges: u64) {
        self.stamp.store(u32::try_from(edges + 1).unwrap_or(u32::MAX), Relaxed);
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
            mark_once(&self.cells[self.cell(track.now.at)], self.stamp());
        }
    }
}
