//! The brushes of a level, in a grid over the ground.

use super::brush::{Brush, Cuboid};
use super::rules::Rules;
use super::{X, Z};
use crate::fault::Faults;

/// Cells are at least this wide, and there are at most that many along a side.
const MIN_CELL_SIDE: i32 = 4000;
const MAX_CELLS_A_SIDE: i32 = 512;

#[derive(Debug)]
pub(super) struct Level {
    pub visible: Vec<Brush>,
    bounds: Cuboid,
    side: i32,
    columns: usize,
    /// The places in `visible` of the brushes that stop a player in each cell.
    cells: Vec<Vec<u32>>,
}

impl Level {
    pub fn new(rules: &Rules, faults: Faults) -> Self {
        let bounds = rules.settings.bounds;
        let side = MIN_CELL_SIDE.max(bounds.length(X).max(bounds.length(Z)) / MAX_CELLS_A_SIDE);
        let [columns, rows] = [X, Z].map(|axis| (bounds.length(axis) / side + 1) as usize);
        let mut level = Self { visible: Vec::new(), bounds, side, columns, cells: vec![Vec::new(); columns * rows] };
        for piece in rules.settings.brushes.iter().filter(|piece| piece.is_there(faults)) {
            for cell in level.cells_under(&piece.r#box).filter(|_| piece.collides(faults)) {
                level.cells[cell].push(level.visible.len() as u32);
            }
            level.visible.push(Brush { extent: piece.r#box, rise: piece.rises });
        }
        level
    }

    /// Whatever is outside the bounds counts as in the nearest cell.
    fn cells_under(&self, area: &Cuboid) -> impl Iterator<Item = usize> + use<> {
        let Cuboid { low, high } = self.bounds;
        let span = |axis: usize| {
            let [first, last] = [area.low, area.high]
                .map(|corner| ((corner[axis].clamp(low[axis], high[axis]) - low[axis]) / self.side) as usize);
            first..=last
        };
        let (across, columns) = (span(X), self.columns);
        span(Z).flat_map(move |row| across.clone().map(move |column| row * columns + column))
    }

    /// One that is in several cells comes several times, which does no harm.
    pub fn brushes_near(&self, area: &Cuboid) -> impl Iterator<Item = Brush> {
        let brushes =
            self.cells_under(area).flat_map(|cell| &self.cells[cell]).map(|&place| self.visible[place as usize]);
        brushes.filter(|brush| brush.extent.overlaps(area))
    }
}
