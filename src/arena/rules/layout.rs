//! The ground that never changes: bounds, river and bridges.

use super::settings::Settings;
use crate::data::{DataError, File};
use crate::geometry::{Point, Rect};

const MAX_BRIDGES: usize = 200;

/// The range of x that a bridge covers, edges included.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Bridge {
    pub left: i32,
    pub right: i32,
}

/// The bounds, and the river that runs along the x axis.
#[derive(Debug)]
pub struct Layout {
    pub(crate) bounds: Rect,
    /// The river is where |y| is less than this.
    pub(crate) bank: i32,
    /// From left to right.
    pub(crate) bridges: Vec<Bridge>,
    /// The water before each bridge and after the last.
    pub(crate) waters: Vec<Rect>,
}

impl Layout {
    pub(super) fn new(settings: &Settings, file: &File) -> Result<Self, DataError> {
        let (width, height, bank) = (settings.half_width, settings.half_height, settings.river_half_width);
        if bank >= height {
            return Err(file.error("river_half_width", "the river leaves no land"));
        }
        let span = |x: i32, width: i32| Bridge { left: x - width / 2, right: x + width / 2 };
        let mut bridges: Vec<_> = settings.bridges.iter().map(|bridge| span(bridge.x, bridge.width)).collect();
        bridges.sort_by_key(|bridge| bridge.left);
        if !(1..=MAX_BRIDGES).contains(&bridges.len()) {
            return Err(file.error("bridges", format!("there must be 1 to {MAX_BRIDGES}")));
        }
        if bridges.iter().any(|bridge| bridge.left < -width || bridge.right > width) {
            return Err(file.error("bridges", "one lies outside the arena"));
        }
        if !bridges.is_sorted_by(|a, b| a.right < b.left) {
            return Err(file.error("bridges", "two touch or overlap"));
        }
        // The outer waters run on past the bounds, so that the very edge is no dry path.
        let beyond = width + bank;
        let lefts = [-beyond].into_iter().chain(bridges.iter().map(|bridge| bridge.right));
        let rights = bridges.iter().map(|bridge| bridge.left).chain([beyond]);
        let waters = lefts.zip(rights).map(|(left, right)| Rect::new(left, -bank, right, bank)).collect();
        Ok(Self { bounds: Rect::new(-width, -height, width, height), bank, bridges, waters })
    }

    /// The box that every centre stays in.
    pub fn bounds(&self) -> Rect {
        self.bounds
    }

    /// The river's stretches between the bridges, from left to right.
    pub fn waters(&self) -> &[Rect] {
        &self.waters
    }

    /// The bridge at `x`, or else the nearest.
    #[inline]
    pub(crate) fn bridge_near(&self, x: i32) -> usize {
        let gaps = self.bridges.iter().map(|bridge| (bridge.left - x).max(x - bridge.right));
        gaps.enumerate().min_by_key(|&(_, gap)| gap).map_or(0, |(number, _)| number)
    }

    /// Whether `point` is at least `distance` from the edges and the river.
    #[inline]
    pub(crate) fn is_open(&self, point: Point, distance: i32) -> bool {
        let (far, y) = (self.bounds.high, point.y.abs());
        (far.x - point.x.abs()).min(far.y - y).min(y - self.bank) >= distance
    }

    #[inline]
    pub(crate) fn is_water(&self, point: Point) -> bool {
        point.y.abs() < self.bank && !self.bridges.iter().any(|bridge| bridge.nearest(point.x) == point.x)
    }
}

impl Bridge {
    #[inline]
    pub fn nearest(self, x: i32) -> i32 {
        x.max(self.left).min(self.right)
    }

    pub fn middle(self) -> i32 {
        (self.left + self.right) / 2
    }
}
