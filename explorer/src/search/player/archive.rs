//! The places that the player has reached, and a state with a short route for each block of them.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use rustc_hash::{FxHashMap, FxHashSet};

use super::node_map::NodeMap;
use crate::checks::Checker;
use crate::frames::{DIRECTIONS, Ground, NodeId};
use crate::math::{Aabb2, Vec2, Vec3};
use crate::scenario::Event;

/// A block is at least this many cells wide, and wider where there would be more blocks than that. That bounds the memory.
const MIN_BLOCK_CELLS: f64 = 6.0;
const MAX_BLOCKS: f64 = 40_000.0;
/// A walk costs this much along an axis, and that much on a diagonal.
pub(super) const COSTS: [u32; 2] = [10, 14];
/// Each failure at a node adds this cost, and after that many the node is shut.
const FAILURE_COST: u32 = 60;
const MAX_FAILURES: u8 = 3;
/// Once a start is found, those this much further off are still weighed.
const START_MARGIN: u32 = 120;

/// What is known of a node.
pub(super) mod mark {
    /// The player has stood on it or next to it.
    pub const REACHED: u8 = 1;
    /// Nothing more is to be tried there for now: to reach it, or to press on its wall.
    pub const TRIED: u8 = 2;
    pub const PRESSED: u8 = 4;
    /// It stands for a face of the floor that the player has not stood on.
    pub const UNTRODDEN: u8 = 8;
    pub const HAS_VERTEX: u8 = 16;
    /// Shut nodes lie between it and every vertex.
    pub const CUT_OFF: u8 = 32;
}

/// A block, a band of heights, and a component.
pub(super) type Key = ([i64; 3], Option<usize>);

pub(super) struct Vertex {
    pub parent: Option<usize>,
    /// Those since its parent.
    pub events: Box<[Event]>,
    /// `None` once a shorter route has replaced it.
    pub checker: Option<Box<Checker>>,
    pub tick: u32,
    pub node: Option<NodeId>,
    /// The edge that ends here, if that is listed.
    pub edge: Option<usize>,
    pub times_chosen: u32,
}

pub(super) struct Archive<'a> {
    ground: &'a Ground,
    pub vertices: Vec<Vertex>,
    by_key: FxHashMap<Key, usize>,
    by_node: FxHashMap<NodeId, usize>,
    block_side: f64,
    /// By node.
    pub marks: Vec<u8>,
    failures: Vec<u8>,
    /// The places that it stood at where the ground has no node.
    strays: FxHashSet<[i64; 3]>,
    /// How many places it has reached, and the corners of their box.
    pub places: usize,
    pub extent: [Vec3; 2],
}

impl<'a> Archive<'a> {
    pub fn new(ground: &'a Ground) -> Self {
        Self {
            ground,
            vertices: Vec::new(),
            by_key: FxHashMap::default(),
            by_node: FxHashMap::default(),
            block_side: ground.side * (ground.node_count() as f64 / MAX_BLOCKS).sqrt().max(MIN_BLOCK_CELLS),
            marks: vec![0; ground.node_count()],
            failures: vec![0; ground.node_count()],
            strays: FxHashSet::default(),
            places: 0,
            extent: [Vec3::INFINITY, Vec3::NEG_INFINITY],
        }
    }

    #[inline]
    pub fn has(&self, node: NodeId, marks: u8) -> bool {
        self.marks[node as usize] & marks != 0
    }

    #[inline]
    pub fn set(&mut self, node: NodeId, marks: u8) {
        self.marks[node as usize] |= marks;
    }

    /// Notes that the player stands at `feet`.
    pub fn visit(&mut self, feet: Vec3, node: Option<NodeId>) {
        self.extent = [self.extent[0].min(feet), self.extent[1].max(feet)];
        let Some(node) = node else {
            self.places += usize::from(self.strays.insert((feet / self.ground.side).floor().as_i64vec3().to_array()));
            return;
        };
        self.failures[node as usize] = 0;
        for node in self.ground.neighbours(node).chain([node]) {
            self.places += usize::from(!self.has(node, mark::REACHED));
            self.set(node, mark::REACHED);
        }
    }

    pub fn note_failure(&mut self, node: NodeId) {
        self.failures[node as usize] = (self.failures[node as usize] + 1).min(MAX_FAILURES);
    }

    /// What was shut may have opened since.
    pub fn forget_failures(&mut self) {
        self.failures.fill(0);
        for marks in self.marks.iter_mut().filter(|marks| **marks & mark::REACHED == 0) {
            *marks &= !(mark::TRIED | mark::PRESSED | mark::CUT_OFF);
        }
    }

    pub fn key(&self, feet: Vec3, node: Option<NodeId>) -> Key {
        let sides = Vec3::new(self.block_side, self.block_side, 2.0 * self.ground.side);
        ((feet / sides).round().as_i64vec3().to_array(), node.map(|node| self.ground.component(node)))
    }

    /// The blocks that have a vertex.
    pub fn block_count(&self) -> usize {
        self.by_key.len()
    }

    /// The tick at which the route to the block's vertex ends.
    pub fn tick_at(&self, key: &Key) -> Option<u32> {
        self.by_key.get(key).map(|&vertex| self.vertices[vertex].tick)
    }

    /// It replaces the vertex of its block. With no key, it stays for good.
    pub fn insert(&mut self, key: Option<Key>, vertex: Vertex) -> usize {
        let number = self.vertices.len();
        if let Some(old) = key.and_then(|key| self.by_key.insert(key, number)) {
            self.vertices[old].checker = None;
            if let Some(node) = self.vertices[old].node.filter(|node| self.by_node.get(node) == Some(&old)) {
                self.marks[node as usize] &= !mark::HAS_VERTEX;
            }
        }
        if let Some(node) = vertex.node {
            self.by_node.insert(node, number);
            self.set(node, mark::HAS_VERTEX);
        }
        self.vertices.push(vertex);
        number
    }

    /// Puts the events that lead to `vertex` in `events`.
    pub fn write_route(&self, vertex: usize, events: &mut Vec<Event>) {
        let chain: Vec<_> = std::iter::successors(Some(vertex), |&own| self.vertices[own].parent).collect();
        events.clear();
        for &own in chain.iter().rev() {
            events.extend_from_slice(&self.vertices[own].events);
        }
    }

    /// Shows `visit` the nodes round `start` with their costs, the nearest first, until it says to stop. Gives each
    /// node's next on its way to `start`.
    fn spread(&self, start: NodeId, mut visit: impl FnMut(NodeId, u32) -> bool) -> NodeMap<(u32, NodeId)> {
        let mut found = NodeMap::new(self.ground, (u32::MAX, start));
        found[start].0 = 0;
        // One number sorts far faster than a pair.
        let mut waiting = BinaryHeap::from([Reverse(u64::from(start))]);
        while let Some(Reverse(entry)) = waiting.pop() {
            let (cost, node) = ((entry >> 32) as u32, entry as NodeId);
            if found[node].0 < cost {
                continue;
            } else if !visit(node, cost) {
                break;
            }
            for direction in 0..DIRECTIONS.len() {
                let cost = cost + COSTS[direction % 2];
                let Some(other) = self.ground.neighbour(node, direction).filter(|&other| cost < found[other].0) else {
                    continue;
                };
                let failures = self.failures[other as usize];
                // A path that keeps off walls and ledges is easier to follow.
                let cost = cost + FAILURE_COST * u32::from(failures) + 3 * u32::from(self.ground.is_border(other));
                if failures < MAX_FAILURES && cost < found[other].0 {
                    found[other] = (cost, node);
                    waiting.push(Reverse(u64::from(cost) << 32 | u64::from(other)));
                }
            }
        }
        found
    }

    /// The vertex to set off from for `goal`, and the path from there. If there is none, all round `goal` is given up.
    pub fn start_for(&mut self, goal: NodeId, cell_ticks: u32) -> Option<(usize, Vec<NodeId>)> {
        if self.has(goal, mark::CUT_OFF) && !self.has(goal, mark::REACHED) {
            return None;
        }
        let (mut best, mut limit, mut seen) = (None::<(u64, NodeId)>, u32::MAX, Vec::new());
        let found = self.spread(goal, |node, cost| {
            if self.has(node, mark::HAS_VERTEX) {
                // The way to the vertex is not played again, but it makes every finding beyond it longer.
                let route = u64::from(self.vertices[self.by_node[&node]].tick / cell_ticks * COSTS[0]) * 2 / 3;
                best = best.into_iter().chain([(route + u64::from(cost), node)]).min();
                limit = limit.min(cost + START_MARGIN);
            }
            seen.push(node);
            cost < limit
        });
        let Some((_, start)) = best else {
            for node in seen {
                self.marks[node as usize] =
                    self.marks[node as usize] & !mark::UNTRODDEN | mark::TRIED | mark::PRESSED | mark::CUT_OFF;
            }
            return None;
        };
        Some((
            self.by_node[&start],
            std::iter::successors(Some(start), |&node| (node != goal).then(|| found[node].1)).collect(),
        ))
    }

    /// The path from `start` to the nearest node that `is_wanted`, within `cells`.
    pub fn path_to_nearest(
        &self,
        start: NodeId,
        cells: u32,
        is_wanted: impl Fn(NodeId) -> bool,
    ) -> Option<Vec<NodeId>> {
        let mut end = None;
        let found = self.spread(start, |node, cost| {
            end = is_wanted(node).then_some(node);
            end.is_none() && cost / COSTS[0] < cells
        });
        let mut path: Vec<_> =
            std::iter::successors(Some(end?), |&node| (node != start).then(|| found[node].1)).collect();
        path.reverse();
        Some(path)
    }

    /// The reached node that is nearest by `distance`.
    pub fn nearest_reached(&self, distance: impl Fn(Vec3) -> f64) -> Option<NodeId> {
        let reached = (0..self.ground.node_count() as NodeId).filter(|&node| self.has(node, mark::REACHED));
        reached
            .map(|node| (distance(self.ground.feet(node)), node))
            .min_by(|a, b| a.0.total_cmp(&b.0))
            .map(|(_, node)| node)
    }

    /// Whether `at` is within a block of the places that it has reached.
    pub fn is_near(&self, at: Vec2, reach: f64) -> bool {
        let [low, high] = self.extent.map(Vec2::of);
        Aabb2 { low, high }.nearest(at).distance(at) < reach + self.block_side
    }
}
