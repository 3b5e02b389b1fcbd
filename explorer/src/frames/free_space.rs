//! Where a body can stand, and its shortest paths round solids and fixed bodies.
//!
//! A* runs over a visibility graph that is never built. A point's successors are the tangents to whatever blocks its
//! line to the goal, and to whatever blocks those. So the work follows what is in the way and not the size of the
//! world, and fixed bodies can come and go with no mesh to rebuild.

use std::cell::Cell;

use itertools::Itertools;
use ordered_float::OrderedFloat;
use pathfinding::prelude::astar;
use rustc_hash::FxHashSet;

use super::obstacle::Obstacle;
use super::terrain::Terrain;
use crate::math::{Aabb2, Vec2};

/// The weight of the heuristic, and how many obstacles may be looked at. Among thousands of pillars nearly every path
/// is nearly the shortest, so after a short exact search it settles for one that is within the weight of it.
const SEARCHES: [(f64, usize); 2] = [(1.0, 1000), (1.3, 500_000)];

/// Corners are looked for between this many of the nearest surfaces.
const MAX_CORNER_SURFACES: usize = 16;

/// The ground as one walker meets it.
#[derive(Clone, Copy)]
pub(crate) struct FreeSpace<'a> {
    pub terrain: &'a Terrain,
    /// Fixed bodies.
    pub bodies: &'a [Obstacle],
    /// How far it keeps from everything. Above zero, so that solids that touch leave no gap.
    pub gap: f64,
    /// Where it may turn.
    pub area: Option<Aabb2>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum Path {
    /// No path is shorter than `least`. `heading` is the unit vector that it sets off in.
    Found {
        length: f64,
        least: f64,
        heading: Vec2,
    },
    None,
    GivenUp,
}

impl Path {
    pub fn straight(length: f64, heading: Vec2) -> Self {
        Self::Found { length, least: length, heading }
    }

    pub fn least(self) -> Option<f64> {
        if let Self::Found { least, .. } = self { Some(least) } else { None }
    }

    pub fn length(self) -> Option<f64> {
        if let Self::Found { length, .. } = self { Some(length) } else { None }
    }
}

type Node = [u64; 2];

fn node(point: Vec2) -> Node {
    [point.x, point.y].map(f64::to_bits)
}

fn point(node: &Node) -> Vec2 {
    node.map(f64::from_bits).into()
}

impl<'a> FreeSpace<'a> {
    /// The obstacles within `reach` of `point`.
    pub fn near(&self, point: Vec2, reach: f64) -> Vec<&'a Obstacle> {
        let mut near: Vec<_> = self.bodies.iter().filter(|body| body.distance(point) < reach).collect();
        self.terrain.visit(point, reach, |solid| near.extend((solid.distance(point) < reach).then_some(solid)));
        near
    }

    fn is_in_area(&self, point: Vec2) -> bool {
        self.area.is_none_or(|area| area.contains(point))
    }

    pub fn is_free(&self, point: Vec2) -> bool {
        let edges = self.bodies.iter().filter(|body| body.is_edge());
        let nearest_edge = edges.min_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
        self.terrain.distance(point, self.gap) >= self.gap
            && self.bodies.iter().all(|body| body.distance(point) >= self.gap)
            && nearest_edge.is_none_or(|edge| edge.project(point).distance > 0.0)
    }

    /// For a line that starts on free ground.
    pub fn is_clear(&self, from: Vec2, to: Vec2) -> bool {
        self.blockers(from, to).next().is_none()
    }

    fn blockers(&self, from: Vec2, to: Vec2) -> impl Iterator<Item = &'a Obstacle> {
        let bodies = self.bodies.iter().filter(move |body| body.blocks(from, to, self.gap));
        bodies.chain(self.terrain.blockers(from, to, self.gap))
    }

    fn first_blocker(&self, from: Vec2, to: Vec2) -> Option<&'a Obstacle> {
        // A long line is cast a part at a time, since most are blocked soon.
        let (length, mut reach) = (from.distance(to), 8.0 * self.terrain.usual_reach);
        loop {
            let is_whole = reach >= length || self.terrain.size() < 64;
            let end = if is_whole { to } else { from + (to - from) * (reach / length) };
            let first = self.blockers(from, end).min_by(|a, b| a.distance(from).total_cmp(&b.distance(from)));
            if first.is_some() || is_whole {
                return first;
            }
            reach *= 4.0;
        }
    }

    /// `point` if it is free. Otherwise free points within `farthest` of it, the nearest first.
    pub fn free_points(&self, point: Vec2, farthest: f64) -> Vec<Vec2> {
        if self.is_free(point) {
            return vec![point];
        }
        let (mut near, gap) = (self.near(point, farthest + self.gap), self.gap * (1.0 + 1e-6) + 1e-12 * point.length());
        near.sort_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
        let projections = near
            .iter()
            .flat_map(|obstacle| obstacle.project_on_line(point).into_iter().chain([obstacle.project(point)]));
        let surfaces: Vec<_> =
            projections.map(|own| (point + own.normal * (gap - own.distance), own.normal)).dedup().collect();
        let waypoints = near.iter().flat_map(|obstacle| (0..2).flat_map(|end| obstacle.waypoints(end, self.gap)));
        let mut points: Vec<_> =
            surfaces.iter().map(|surface| surface.0).chain(waypoints.map(|waypoint| waypoint.at)).collect();
        // Where two tangents meet, which is in a corner between them.
        for [&(at, normal), &(other_at, other)] in surfaces.iter().take(MAX_CORNER_SURFACES).array_combinations() {
            points.push(at + normal.left() * ((other_at - at).dot(other) / normal.left().dot(other)));
        }
        points.retain(|&at| at.distance(point) <= farthest && self.is_in_area(at) && self.is_free(at));
        points.sort_by(|a, b| a.distance(point).total_cmp(&b.distance(point)));
        points
    }

    /// Of the free points, the nearest on each side of `point`: one beside a wall, and two in a gap.
    pub fn sides(&self, point: Vec2, farthest: f64) -> Vec<Vec2> {
        let mut sides: Vec<Vec2> = Vec::new();
        for at in self.free_points(point, farthest) {
            if sides.iter().all(|&side| {
                (side - point).dot(at - point) < 0.0 && self.shortest(side, at, 1.6 * side.distance(at)) == Path::None
            }) {
                sides.push(at);
            }
        }
        sides
    }

    /// The shortest path between two free points, of those no longer than `longest`.
    pub fn shortest(&self, from: Vec2, to: Vec2, longest: f64) -> Path {
        if self.is_clear(from, to) && from.distance(to) <= longest {
            return Path::straight(from.distance(to), (to - from).unit());
        }
        let (corners, weight) = match self.corners(from, to, longest) {
            Ok(found) => found,
            Err(path) => return path,
        };
        let length: f64 = corners.windows(2).map(|leg| leg[0].distance(leg[1])).sum();
        let ahead = corners.iter().find(|corner| corner.distance(from) > self.gap / 2.0).unwrap_or(&to);
        if length <= longest {
            Path::Found { length, least: (length / weight).max(from.distance(to)), heading: (*ahead - from).unit() }
        } else {
            Path::None
        }
    }

    /// The corners of that path with its ends, and how many times the shortest it may be. Otherwise why there is none.
    pub fn corners(&self, from: Vec2, to: Vec2, longest: f64) -> Result<(Vec<Vec2>, f64), Path> {
        let mut paths = SEARCHES.into_iter().map(|search| Ok((self.search([from, to], longest, search)?, search.0)));
        paths.find(|path| *path != Err(Path::GivenUp)).unwrap_or(Err(Path::GivenUp))
    }

    fn search(
        &self,
        [from, to]: [Vec2; 2],
        longest: f64,
        (weight, max_steps): (f64, usize),
    ) -> Result<Vec<Vec2>, Path> {
        let (steps, is_near) = (Cell::new(0), |at: Vec2| from.distance(at) + at.distance(to) <= longest);
        let approaches = [self.approaches(from), self.approaches(to)].concat();
        let successors = |own: &Node| {
            let own = point(own);
            let mut successors = self.successors(own, to, &steps);
            successors.extend(approaches.iter().filter(|&&at| at != own && self.is_clear(own, at)));
            successors.into_iter().filter(|&at| is_near(at)).map(move |at| (node(at), OrderedFloat(own.distance(at))))
        };
        let heuristic = |own: &Node| OrderedFloat(weight * point(own).distance(to));
        let found = astar(&node(from), successors, heuristic, |own| *own == node(to) || steps.get() > max_steps);
        let (nodes, _) = found.ok_or(Path::None)?;
        if nodes.last() != Some(&node(to)) {
            return Err(Path::GivenUp);
        }
        // A corner that was in the way of one line need not be on the path.
        let mut corners = vec![from];
        for (place, own) in nodes.iter().enumerate().skip(1) {
            if nodes.get(place + 1).is_none_or(|next| !self.is_clear(corners[corners.len() - 1], point(next))) {
                corners.push(point(own));
            }
        }
        Ok(corners)
    }

    /// The obstacles that `point` is no further from than their waypoints are, which stand out by 2% of a curve's radius.
    fn touched(&self, point: Vec2) -> impl Iterator<Item = &'a Obstacle> {
        let widest = self.bodies.iter().map(|body| body.radius).fold(self.terrain.widest_radius, f64::max);
        let near = self.near(point, 2.0 * self.gap + 0.03 * widest).into_iter();
        near.filter(move |obstacle| obstacle.distance(point) < 2.0 * self.gap + 0.03 * obstacle.radius)
    }

    /// An end of a path that is that close to a curve sees only one waypoint, which may be in a wall. These points along
    /// its tangent see the others.
    fn approaches(&self, point: Vec2) -> Vec<Vec2> {
        let tangents = self
            .touched(point)
            .map(|obstacle| obstacle.project(point).normal.left() * (0.25 * (obstacle.radius + self.gap)));
        let points = tangents.flat_map(|tangent| [point + tangent, point - tangent]);
        points.filter(|&at| self.is_in_area(at) && self.is_clear(point, at)).collect()
    }

    fn successors(&self, from: Vec2, goal: Vec2, steps: &Cell<usize>) -> Vec<Vec2> {
        let Some(blocker) = self.first_blocker(from, goal) else { return vec![goal] };
        // A path may also have to go on round what it has just reached.
        let mut waiting = vec![blocker];
        waiting.extend(self.touched(from));
        // An end of the path may be outside the area, and the path must be able to get in from there.
        let may_turn_at = |at: Vec2| {
            let is_on_the_way_in =
                |area: Aabb2, end: Vec2| area.depth(at) >= area.depth(end) && at.distance(end) < 4.0 * self.gap;
            self.area
                .is_none_or(|area| area.contains(at) || is_on_the_way_in(area, from) || is_on_the_way_in(area, goal))
        };
        let (mut seen, mut successors) = (FxHashSet::default(), Vec::new());
        while let Some(obstacle) = waiting.pop() {
            if !seen.insert(std::ptr::from_ref(obstacle)) {
                continue;
            }
            steps.set(steps.get() + 1);
            for end in 0..2 {
                let count = successors.len();
                let tangents = obstacle.waypoints(end, self.gap).filter(|waypoint| waypoint.is_tangent(from));
                let mut is_blocked = false;
                for at in tangents.map(|waypoint| waypoint.at).filter(|&at| at != from && may_turn_at(at)) {
                    match self.first_blocker(from, at) {
                        Some(blocker) => {
                            is_blocked = true;
                            waiting.push(blocker);
                        }
                        None => successors.push(at),
                    }
                }
                if successors.len() == count && !is_blocked && obstacle.is_edge() {
                    waiting.extend(self.near(obstacle.ends[end], self.gap));
                }
            }
        }
        successors
    }
}
