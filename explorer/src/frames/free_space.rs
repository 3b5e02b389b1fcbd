//! Shortest ways round solids and fixed bodies.
//!
//! A* over the obstacles' corners. An obstacle joins the graph only once it has blocked a leg, so
//! the work follows what is in the way. No library's A* lets the graph grow behind the search.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use ordered_float::OrderedFloat;

use super::terrain::ring;
use super::{Obstacle, Terrain};
use crate::engine::Rect;
use crate::scenario::Point;

/// Past this many legs the search gives up, and the check that asked says nothing.
const MAX_LEGS: usize = 400_000;

/// The ground as one walker meets it.
pub(crate) struct FreeSpace<'a> {
    pub terrain: &'a Terrain,
    /// Fixed bodies.
    pub discs: &'a [Obstacle],
    /// How far it keeps from everything. Above zero, so that solids that touch leave no gap.
    pub gap: f64,
    /// Where it may turn.
    pub area: Option<Rect>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) enum PathLength {
    Length(f64),
    None,
    Unknown,
}

#[derive(Default)]
struct Graph {
    /// The goal, the start, then corners.
    points: Vec<Point>,
    costs: Vec<Option<f64>>,
    reached: Vec<usize>,
    known: Vec<usize>,
    /// By the least length of a way that uses the leg, then its two ends.
    legs: BinaryHeap<Reverse<(OrderedFloat<f64>, usize, usize)>>,
    offered: usize,
}

impl FreeSpace<'_> {
    /// The first obstacle near the line from `a` to `b` that `suits`, with its number.
    fn find(&self, [a, b]: [Point; 2], suits: impl Fn(&Obstacle) -> bool) -> Option<(usize, &Obstacle)> {
        let (area, mut discs) = (Rect::new(a, b).grown(self.gap), (self.terrain.solids.len()..).zip(self.discs));
        let meets = |disc: &Obstacle| disc.extent.contains(area.nearest(disc.extent.centre()));
        self.terrain.find(area, &suits).or_else(|| discs.find(|(_, disc)| meets(disc) && suits(disc)))
    }

    fn cover(&self, point: Point) -> Option<(usize, &Obstacle)> {
        self.find([point; 2], |obstacle| obstacle.distance(point) < self.gap)
    }

    pub fn is_free(&self, point: Point) -> bool {
        self.cover(point).is_none()
    }

    /// Whether `point` is free, and in the area.
    pub fn stands(&self, point: Point) -> bool {
        self.area.is_none_or(|area| area.contains(point)) && self.is_free(point)
    }

    /// For a line that starts on free ground.
    pub fn is_clear(&self, from: Point, to: Point) -> bool {
        self.blocker(from, to).is_none()
    }

    fn blocker(&self, from: Point, to: Point) -> Option<(usize, &Obstacle)> {
        self.find([from, to], |obstacle| obstacle.blocks(from, to, self.gap))
    }

    /// `point` if it is free. Otherwise free points within `farthest` of it, the nearest first.
    pub fn free_points(&self, point: Point, farthest: f64) -> impl Iterator<Item = Point> {
        let is_free = self.is_free(point);
        let shares = if is_free { &[][..] } else { &[1.0 / 64.0, 0.125, 0.25, 0.5, 0.75, 1.0] };
        let around = shares.iter().flat_map(move |share| ring(point, farthest * share));
        is_free.then_some(point).into_iter().chain(around.filter(|&near| self.stands(near)))
    }

    /// `point` if it is free. Otherwise the nearest free point on each side of it: one beside a wall, and two in a gap.
    /// The nearest of all is within `farthest`, and the others within twice its distance and `leeway`.
    pub fn sides(&self, point: Point, farthest: f64, leeway: f64) -> Vec<Point> {
        const RAYS: u32 = 32;
        const STEPS: u32 = 32;
        let nearest = self.free_points(point, farthest).next();
        let Some(nearest) = nearest.filter(|&nearest| nearest != point) else { return Vec::from_iter(nearest) };
        let step_length = (2.0 * point.distance(nearest) + leeway) / f64::from(STEPS);
        let along =
            |ray, steps| point + Point::heading(f64::from(ray) / f64::from(RAYS)) * (step_length * f64::from(steps));
        let depth = |ray| (ray, (1..=STEPS).find(|&steps| self.stands(along(ray, steps))).unwrap_or(u32::MAX));
        let depths: Vec<_> = (0..RAYS).map(depth).collect();
        let threes = depths.into_iter().circular_tuple_windows();
        let dips = threes.filter(|&((_, left), (_, own), (_, right))| own <= left.min(right).min(STEPS));
        let mut sides = vec![nearest];
        for dip in dips.map(|(_, (ray, steps), _)| along(ray, steps)) {
            if !sides.iter().any(|&side| self.is_clear(side, dip)) {
                sides.push(dip);
            }
        }
        sides
    }

    /// The shortest way between two free points, of those no longer than `longest`.
    pub fn shortest(&self, from: Point, to: Point, longest: f64) -> PathLength {
        if self.is_clear(from, to) {
            return if from.distance(to) <= longest { PathLength::Length(from.distance(to)) } else { PathLength::None };
        }
        let mut graph = Graph { points: vec![to, from], costs: vec![None; 2], ..Graph::default() };
        graph.reach(1, 0.0, longest);
        while let Some(Reverse((_, start, end))) = graph.legs.pop() {
            let (a, b) = (graph.points[start], graph.points[end]);
            let (Some(cost), None) = (graph.costs[start], graph.costs[end]) else { continue };
            match self.blocker(a, b) {
                None if end == 0 => return PathLength::Length(cost + a.distance(b)),
                None => graph.reach(end, cost + a.distance(b), longest),
                Some((number, obstacle)) => self.learn(&mut graph, number, obstacle, longest),
            }
            if graph.offered > MAX_LEGS {
                return PathLength::Unknown;
            }
        }
        PathLength::None
    }

    /// Adds an obstacle's corners, and those of any obstacle that covers one of them.
    fn learn(&self, graph: &mut Graph, number: usize, obstacle: &Obstacle, longest: f64) {
        let mut waiting = vec![(number, obstacle)];
        while let Some((number, obstacle)) = waiting.pop() {
            if graph.known.contains(&number) {
                continue;
            }
            graph.known.push(number);
            for corner in obstacle.turning_points(self.gap, [graph.points[0], graph.points[1]]) {
                let least = graph.points[1].distance(corner) + corner.distance(graph.points[0]);
                if least > longest || self.area.is_some_and(|area| !area.contains(corner)) {
                    continue;
                }
                match self.cover(corner) {
                    Some(cover) => waiting.push(cover),
                    None => graph.add(corner, longest),
                }
            }
        }
    }
}

impl Graph {
    fn add(&mut self, corner: Point, longest: f64) {
        self.points.push(corner);
        self.costs.push(None);
        for place in 0..self.reached.len() {
            self.offer(self.reached[place], self.points.len() - 1, longest);
        }
    }

    fn reach(&mut self, point: usize, cost: f64, longest: f64) {
        self.costs[point] = Some(cost);
        self.reached.push(point);
        for end in 0..self.points.len() {
            self.offer(point, end, longest);
        }
    }

    fn offer(&mut self, start: usize, end: usize, longest: f64) {
        let (Some(cost), None) = (self.costs[start], self.costs[end]) else { return };
        let least = cost + self.points[start].distance(self.points[end]) + self.points[end].distance(self.points[0]);
        self.legs.extend((least <= longest).then_some(Reverse((least.into(), start, end))));
        self.offered += 1;
    }
}
