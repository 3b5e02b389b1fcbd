//! Distances for one body that gives obstacles one clearance.

use super::CheckContext;
use crate::frames::{FreeSpace, LayerId, Obstacle, PathLength, Track};
use crate::scenario::Point;

/// A gap within this share of fitting may count as open or as shut.
pub(super) const GAP_TOLERANCE: f64 = 0.01;

/// How far a walker keeps from solids, in radii, and from fixed bodies, in contact distances.
#[derive(Clone, Copy)]
pub(super) struct Clearance {
    pub radii: f64,
    pub share: f64,
    /// It crosses the solids that let some layer through.
    pub leaps: bool,
}

impl Clearance {
    pub fn times(self, factor: f64) -> Self {
        Self { radii: self.radii * factor, share: self.share * factor, ..self }
    }
}

pub(super) struct Pathfinder<'a> {
    context: &'a CheckContext<'a>,
    track: &'a Track,
    clearance: Clearance,
    gap: f64,
    discs: Vec<Obstacle>,
}

impl<'a> Pathfinder<'a> {
    /// The fixed bodies of `layer` are obstacles, but for one that stands on `target`.
    pub fn new(
        context: &'a CheckContext,
        track: &'a Track,
        layer: LayerId,
        clearance: Clearance,
        target: Option<Point>,
    ) -> Self {
        let (gap, target) = (clearance.radii.max(1e-6) * track.now.radius, target.map(|at| context.beside(track, at)));
        let discs =
            context.fixed_discs(track, layer, target, |touching| (clearance.share * touching - gap).max(gap / 2.0));
        Self { context, track, clearance, gap, discs }
    }

    /// The shortest way between the free points that are nearest to `from` and `goal`.
    pub fn distance(&self, from: Point, goal: Point) -> Option<f64> {
        let free_point = |point| self.walk().free_points(self.beside(point), self.reach(self.gap)).next();
        self.way(from, free_point(from)?, free_point(goal)?)
    }

    /// Where the body may stand when it has come as near to `goal` as it can.
    pub fn ends(&self, goal: Point) -> Vec<Point> {
        // A smaller body, or one of another layer, may be nearer to an obstacle than this one can go.
        self.sides(goal, self.depth_in_fixed_bodies(goal).max(self.gap).max(self.track.now.radius))
    }

    /// To one of the [`ends`](Self::ends), by the best side that `from` may be left by.
    pub fn shortest_way(&self, from: Point, end: Point) -> Option<f64> {
        self.ways(from, end).reduce(f64::min)
    }

    /// The same, by the worst side.
    pub fn longest_way(&self, from: Point, end: Point) -> Option<f64> {
        self.ways(from, end).reduce(f64::max)
    }

    pub fn depth_in_fixed_bodies(&self, point: Point) -> f64 {
        self.discs.iter().map(|disc| self.gap - disc.distance(self.beside(point))).fold(0.0, f64::max)
    }

    fn ways(&self, from: Point, end: Point) -> impl Iterator<Item = f64> {
        self.sides(from, self.gap).into_iter().filter_map(move |start| self.way(from, start, end))
    }

    fn way(&self, from: Point, start: Point, end: Point) -> Option<f64> {
        let PathLength::Length(length) = self.walk().shortest(start, end, f64::INFINITY) else { return None };
        Some(self.beside(from).distance(start) + length)
    }

    fn sides(&self, point: Point, depth: f64) -> Vec<Point> {
        self.walk().sides(self.beside(point), self.reach(depth), self.track.now.radius / 2.0)
    }

    /// How far to look for a free point, from a point that may be `depth` inside the clearance.
    fn reach(&self, depth: f64) -> f64 {
        1.5 * depth + 2.0 * self.context.limits.tolerance + 10.0 * GAP_TOLERANCE * self.track.now.radius
    }

    fn beside(&self, point: Point) -> Point {
        self.context.beside(self.track, point)
    }

    fn walk(&self) -> FreeSpace<'_> {
        let Self { context, clearance, gap, .. } = *self;
        let inset = if clearance.radii == 0.0 && clearance.share < 1.0 { -context.limits.tolerance } else { gap };
        let layer = if clearance.leaps { LayerId::OTHER } else { self.track.now.layer };
        FreeSpace {
            terrain: context.config.world_index.terrain(layer),
            discs: &self.discs,
            gap,
            area: context.walkable_area(inset),
        }
    }
}
