//! Neighbour search: bodies sorted into rows of cells, scanned sixteen at a time.
//!
//! A few bodies get a single cell, which makes the same code a plain vectorised scan.

use std::ops::{Range, RangeInclusive};

use fearless_simd::{Level, dispatch, i32x16, prelude::*};

use crate::geometry::{Point, Rect};

const LANES: usize = 16;

/// The longest distance that can be searched. Two of its squares just fit a 32-bit lane.
pub(crate) const MAX_SEARCH_LENGTH: i32 = 32_000;

/// Up to this many bodies, scanning them all is quicker than sorting them.
const MAX_IN_ONE_CELL: usize = 48;

/// A body as the grid sees it.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct Entry {
    pub at: Point,
    /// Two bodies are a pair when they are closer than the sum of their reaches.
    pub reach: i32,
    /// Bits that searches select by. The caller gives them their meaning.
    pub class: i32,
    /// What searches return for it.
    pub index: u32,
}

/// Cuts one axis into equal parts.
#[derive(Clone, Copy, Debug, Default)]
struct Axis {
    low: i32,
    parts: usize,
    parts_per_unit_q32: i64,
}

impl Axis {
    fn new(low: i32, high: i32, parts: usize) -> Self {
        let parts_per_unit_q32 = if parts > 1 { ((parts as i64) << 32) / i64::from(high - low + 1) } else { 0 };
        Self { low, parts, parts_per_unit_q32 }
    }

    #[inline(always)]
    fn part(self, coordinate: i32) -> usize {
        let part = (i64::from((coordinate - self.low).max(0)) * self.parts_per_unit_q32) >> 32;
        (part as usize).min(self.parts - 1)
    }

    #[inline(always)]
    fn parts_near(self, coordinate: i32, distance: i32) -> RangeInclusive<usize> {
        self.part(coordinate - distance)..=self.part(coordinate + distance)
    }
}

#[derive(Debug)]
pub(crate) struct Grid {
    level: Level,
    columns: Axis,
    rows: Axis,
    longest_reach: i32,
    /// The first slot of each cell, row by row, then the number of slots.
    starts: Vec<u32>,
    /// The classes in each row, so that a search skips rows with nothing for it.
    row_classes: Vec<i32>,
    // By slot, with a spare vector at the end so that a load never runs off it.
    xs: Vec<i32>,
    ys: Vec<i32>,
    reaches: Vec<i32>,
    classes: Vec<i32>,
    indices: Vec<u32>,
}

impl Default for Grid {
    fn default() -> Self {
        Self {
            level: Level::new(),
            columns: Axis::default(),
            rows: Axis::default(),
            longest_reach: 0,
            starts: Vec::new(),
            row_classes: Vec::new(),
            xs: Vec::new(),
            ys: Vec::new(),
            reaches: Vec::new(),
            classes: Vec::new(),
            indices: Vec::new(),
        }
    }
}

impl Grid {
    /// Sorts `entries` into cells. None has a reach over `longest_reach`.
    pub fn rebuild(&mut self, bounds: Rect, longest_reach: i32, entries: &[Entry]) {
        self.cut(bounds, longest_reach, entries.len());
        for lane in [&mut self.xs, &mut self.ys, &mut self.reaches, &mut self.classes] {
            lane.resize(entries.len() + LANES, 0);
        }
        self.indices.resize(entries.len() + LANES, 0);
        self.starts.clear();
        self.row_classes.clear();
        if entries.len() <= MAX_IN_ONE_CELL {
            self.starts.extend([0, entries.len() as u32]);
            self.row_classes.push(-1);
            for (slot, entry) in entries.iter().enumerate() {
                self.place(slot, entry);
            }
            return;
        }
        let (rows, columns) = (self.rows, self.columns);
        let cell = |entry: &Entry| rows.part(entry.at.y) * columns.parts + columns.part(entry.at.x);
        self.starts.resize(rows.parts * columns.parts + 1, 0);
        self.row_classes.resize(rows.parts, 0);
        for entry in entries {
            self.starts[cell(entry)] += 1;
            self.row_classes[rows.part(entry.at.y)] |= entry.class;
        }
        let mut total = 0;
        for start in &mut self.starts {
            total += *start;
            *start = total;
        }
        for entry in entries {
            let start = &mut self.starts[cell(entry)];
            *start -= 1;
            let slot = *start as usize;
            self.place(slot, entry);
        }
    }

    /// Rows are a pair's range high, and there are never more cells than bodies.
    fn cut(&mut self, bounds: Rect, longest_reach: i32, count: usize) {
        let size = bounds.high - bounds.low;
        let (mut rows, mut columns) = (1, 1);
        if count > MAX_IN_ONE_CELL {
            rows = ((size.y / (2 * longest_reach).max(1)) as usize).clamp(1, count / 8);
            columns = ((size.x / longest_reach.max(1)) as usize).clamp(1, count / rows / 2);
        }
        self.longest_reach = longest_reach;
        self.rows = Axis::new(bounds.low.y, bounds.high.y, rows);
        self.columns = Axis::new(bounds.low.x, bounds.high.x, columns);
    }

    #[inline(always)]
    fn place(&mut self, slot: usize, entry: &Entry) {
        self.xs[slot] = entry.at.x;
        self.ys[slot] = entry.at.y;
        self.reaches[slot] = entry.reach;
        self.classes[slot] = entry.class;
        self.indices[slot] = entry.index;
    }

    /// Lists every pair within reach that shares one of the class bits in `layers`, once.
    pub fn pairs(&self, layers: i32, pairs: &mut Vec<[u32; 2]>) {
        pairs.clear();
        dispatch!(self.level, simd => self.scan_pairs(simd, layers, pairs));
    }

    /// The nearest entry within `distance` of `at` that has one of the bits in `class`. Of equals,
    /// the one with the least `rank`.
    #[inline]
    pub fn nearest(&self, at: Point, distance: i32, class: i32, rank: impl Fn(u32) -> u32) -> Option<u32> {
        dispatch!(self.level, simd => self.scan_nearest(simd, at, distance, class, rank))
    }

    /// Visits every entry within `distance` of `at` that has one of the bits in `class`.
    pub fn within(&self, at: Point, distance: i32, class: i32, visit: impl FnMut(u32)) {
        dispatch!(self.level, simd => self.scan_within(simd, at, distance, class, visit));
    }

    #[inline(always)]
    fn slots(&self, row: usize, columns: &RangeInclusive<usize>) -> Range<usize> {
        let first = row * self.columns.parts;
        self.starts[first + columns.start()] as usize..self.starts[first + columns.end() + 1] as usize
    }

    /// Squared distances from `at` to the first sixteen `slots`; `i32::MAX` where `class` is not met.
    #[inline(always)]
    fn distances<S: Simd>(&self, simd: S, at: Point, class: i32, slots: Range<usize>) -> i32x16<S> {
        let x = (load(simd, &self.xs, slots.start) - at.x).abs().min(MAX_SEARCH_LENGTH + 1);
        let y = (load(simd, &self.ys, slots.start) - at.y).abs().min(MAX_SEARCH_LENGTH + 1);
        let lanes = i32x16::from_slice(simd, &[0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15]);
        let wanted = (load(simd, &self.classes, slots.start) & class).simd_ne(0);
        let present = lanes.simd_lt((slots.end - slots.start) as i32);
        (wanted & present).select(x * x + y * y, i32x16::splat(simd, i32::MAX))
    }

    #[inline(always)]
    fn scan_pairs<S: Simd>(&self, simd: S, layers: i32, pairs: &mut Vec<[u32; 2]>) {
        for slot in 0..self.xs.len() - LANES {
            let (at, layer) = (Point::new(self.xs[slot], self.ys[slot]), self.classes[slot] & layers);
            if layer == 0 {
                continue;
            }
            let (reach, index) = (self.reaches[slot], self.indices[slot]);
            let columns = self.columns.parts_near(at.x, reach + self.longest_reach);
            for row in self.rows.part(at.y)..self.rows.part(at.y + reach + self.longest_reach) + 1 {
                let slots = self.slots(row, &columns);
                let mut first = slots.start.max(slot + 1);
                while first < slots.end {
                    let range = load(simd, &self.reaches, first) + reach;
                    let near = self.distances(simd, at, layer, first..slots.end).simd_lt(range * range);
                    for lane in set_bits(near.to_bitmask()) {
                        pairs.push([index, self.indices[first + lane]]);
                    }
                    first += LANES;
                }
            }
        }
    }

    #[inline(always)]
    fn scan_nearest<S: Simd>(
        &self,
        simd: S,
        at: Point,
        distance: i32,
        class: i32,
        rank: impl Fn(u32) -> u32,
    ) -> Option<u32> {
        let (mut best, mut least) = (None, distance * distance);
        let columns = self.columns.parts_near(at.x, distance);
        for row in self.rows.parts_near(at.y, distance) {
            if self.row_classes[row] & class == 0 {
                continue;
            }
            let slots = self.slots(row, &columns);
            for first in slots.clone().step_by(LANES) {
                let distances = self.distances(simd, at, class, first..slots.end);
                if distances.simd_le(least).any_true() {
                    let nearest = distances.reduce_min();
                    best = best.filter(|_| nearest == least);
                    least = nearest;
                    for lane in set_bits(distances.simd_eq(least).to_bitmask()) {
                        let index = self.indices[first + lane];
                        best = best.filter(|&best| rank(best) < rank(index)).or(Some(index));
                    }
                }
            }
        }
        best
    }

    #[inline(always)]
    fn scan_within<S: Simd>(&self, simd: S, at: Point, distance: i32, class: i32, mut visit: impl FnMut(u32)) {
        let columns = self.columns.parts_near(at.x, distance);
        for row in self.rows.parts_near(at.y, distance) {
            let slots = self.slots(row, &columns);
            for first in slots.clone().step_by(LANES) {
                let near = self.distances(simd, at, class, first..slots.end).simd_le(distance * distance);
                for lane in set_bits(near.to_bitmask()) {
                    visit(self.indices[first + lane]);
                }
            }
        }
    }
}

#[inline(always)]
fn load<S: Simd>(simd: S, values: &[i32], first: usize) -> i32x16<S> {
    i32x16::from_slice(simd, &values[first..first + LANES])
}

#[inline(always)]
fn set_bits(mut bits: u64) -> impl Iterator<Item = usize> {
    std::iter::from_fn(move || {
        let lowest = (bits != 0).then(|| bits.trailing_zeros() as usize);
        bits &= bits.wrapping_sub(1);
        lowest
    })
}
