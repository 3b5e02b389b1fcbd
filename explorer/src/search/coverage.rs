//! The ground that mobile bodies have stood on.

use std::sync::atomic::{AtomicBool, Ordering::Relaxed};

use serde::{Deserialize, Serialize};

use crate::engine::Rect;
use crate::frames::Scene;
use crate::scenario::Point;

const MOST_CELLS_A_SIDE: f64 = 256.0;

/// Square cells over the bounds, a diameter wide where the world is small enough. Every job marks
/// it, and none reads it, so it cannot sway the search.
pub(crate) struct Coverage {
    bounds: Rect,
    side: f64,
    columns: usize,
    cells: Vec<AtomicBool>,
}

/// Coverage as it is stored: a string a row from the low corner, with `#` for a cell that was reached.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
pub(crate) struct CoverageMap {
    pub side: f64,
    pub rows: Vec<String>,
}

impl Coverage {
    pub fn new(bounds: Rect, radius: f64) -> Self {
        let size = bounds.size();
        let side = (2.0 * radius).max(size.x.max(size.y) / MOST_CELLS_A_SIDE);
        let [columns, rows] = [size.x, size.y].map(|length| ((length / side).ceil() as usize).max(1));
        Self { bounds, side, columns, cells: (0..columns * rows).map(|_| AtomicBool::new(false)).collect() }
    }

    #[inline]
    pub fn cell(&self, at: Point) -> usize {
        let place = (at - self.bounds.low) * self.side.recip();
        (place.y as usize).min(self.cells.len() / self.columns - 1) * self.columns
            + (place.x as usize).min(self.columns - 1)
    }

    pub fn mark(&self, scene: &Scene) {
        for track in scene.tracks.iter().filter(|track| !track.is_fixed) {
            // Reading first keeps the cache line shared between cores.
            let cell = &self.cells[self.cell(track.now.at)];
            if !cell.load(Relaxed) {
                cell.store(true, Relaxed);
            }
        }
    }

    #[expect(dead_code)]
    pub fn map(&self) -> CoverageMap {
        let row = |cells: &[AtomicBool]| cells.iter().map(|cell| if cell.load(Relaxed) { '#' } else { '.' }).collect();
        CoverageMap { side: self.side, rows: self.cells.chunks(self.columns).map(row).collect() }
    }
}
