//! Goes over all the ground: along its walls, on to each face of its floor, and near every node.

use super::agenda::Sweep;
use super::archive::mark;
use super::state::{Keep, PlayerSearch};
use crate::frames::{DIRECTIONS, NodeId};
use crate::math::{Vec2, Vec3};

/// An excursion lasts as long as it takes to cross this many cells, or that many where getting back to a state is a replay.
const EXCURSION_CELLS: [u32; 2] = [60, 600];
/// It goes on to work that is within this many cells.
const NEAR_CELLS: u32 = 10;
const MAX_RUN_CELLS: usize = 32;
/// The sine and cosine of 35°. Steered into a wall by that angle, a body slides well, and slips into a gap of twice its width.
const PRESS: [f64; 2] = [0.574, 0.819];
/// A straight run is worth it while each step of it reaches this many new nodes.
const MIN_GAIN: f64 = 0.9;

impl PlayerSearch<'_, '_> {
    pub fn sweep(&mut self, sweep: Sweep, first: NodeId) {
        let mut goal = first;
        let mut has_arrived = self.travel(first);
        let last_tick =
            self.tick() + EXCURSION_CELLS[usize::from(!self.space.world().snapshots)] * self.player.cell_ticks;
        self.cursor.keep = Keep::Timely;
        loop {
            sweep.finish(&mut self.archive, goal);
            match sweep {
                _ if !has_arrived => return,
                Sweep::Walls => self.press_wall(goal),
                Sweep::Cells => while self.tick() < last_tick && self.run_straight() {},
                Sweep::Faces => {}
            }
            let start = self.cursor.node.filter(|_| !self.cursor.is_stopped && self.tick() < last_tick);
            let is_due = |node| sweep.is_due(self.ground, &self.archive, node);
            let Some(path) = start.and_then(|start| self.archive.path_to_nearest(start, NEAR_CELLS, is_due)) else {
                return;
            };
            goal = path[path.len() - 1];
            // A ledge has no wall to press on, so it is not worth the walk.
            has_arrived = sweep == Sweep::Walls && self.wall_at(goal).is_none() || self.follow(&path);
        }
    }

    fn run_from(&self, node: NodeId, direction: usize) -> impl Iterator<Item = NodeId> {
        std::iter::successors(Some(node), move |&node| self.ground.neighbour(node, direction))
            .skip(1)
            .take(MAX_RUN_CELLS)
    }

    /// Walks the straight line that reaches the most new nodes, if any is worth it.
    fn run_straight(&mut self) -> bool {
        let (Some(start), ground) = (self.cursor.node, self.ground) else { return false };
        let (mut best, mut best_gain) = (Vec::new(), 0.0);
        for direction in (0..DIRECTIONS.len()).step_by(2) {
            let (mut gain, run) = (0.0, self.run_from(start, direction).collect::<Vec<_>>());
            for (place, &node) in run.iter().enumerate() {
                let ahead = [7, 0, 1]
                    .into_iter()
                    .filter_map(|turn| ground.neighbour(node, (direction + turn) % DIRECTIONS.len()));
                gain +=
                    ahead.filter(|&node| Sweep::Cells.is_due(ground, &self.archive, node)).count() as f64 - MIN_GAIN;
                if gain > best_gain {
                    best_gain = gain;
                    best = [&[start], &run[..=place]].concat();
                }
            }
        }
        let places = self.archive.places;
        !best.is_empty() && self.follow(&best) && self.archive.places > places
    }

    /// The normal of the nearest wall that faces `node`, and its distance from the body there.
    fn wall_at(&self, node: NodeId) -> Option<(Vec2, f64)> {
        let mut body = self.body()?.collider(&self.space.config.world_index, Vec2::ZERO);
        body.centre = self.ground.feet(node) + Vec3::Z * (self.walkable.profile.height / 2.0);
        let is_shut = |normal: Vec2| {
            let toward = |&direction: &usize| Vec2::from(DIRECTIONS[direction]).dot(normal) < -0.5;
            (0..DIRECTIONS.len())
                .step_by(2)
                .filter(toward)
                .any(|direction| self.ground.neighbour(node, direction).is_none())
        };
        let walls = self.walkable.walls(&body, 1.2 * self.ground.side).into_iter().filter(|wall| is_shut(wall.normal));
        walls.min_by(|a, b| a.distance.total_cmp(&b.distance)).map(|wall| (wall.normal, wall.distance.max(0.0)))
    }

    /// Steers into the wall at `node`, and slides along it as far as it runs straight.
    fn press_wall(&mut self, node: NodeId) {
        let Some((normal, gap)) = self.wall_at(node) else { return };
        let is_due = |&node: &NodeId| Sweep::Walls.is_due(self.ground, &self.archive, node);
        let along = (0..DIRECTIONS.len())
            .filter(|&direction| Vec2::from(DIRECTIONS[direction]).unit().dot(normal).abs() < 0.45);
        let runs = along.map(|direction| self.run_from(node, direction).take_while(is_due).collect::<Vec<_>>());
        let run = runs.max_by_key(Vec::len).unwrap_or_default();
        let (radius, start) = (self.walkable.profile.radius, self.cursor.feet);
        // With no room to slide, it must push far enough for its centre to go in.
        let depth = gap + if run.is_empty() { 1.5 * radius } else { radius / 4.0 };
        self.head(-normal, depth + radius);
        self.hold(self.ticks_for(depth) + 1);
        let Some(&last) = run.last() else { return };
        let line = Vec2::of(self.ground.feet(last) - start);
        let tangent = normal.left() * normal.left().dot(line).signum();
        self.head(tangent * PRESS[1] - normal * PRESS[0], line.length());
        self.hold(self.ticks_for(line.dot(tangent) / PRESS[1]));
        let reach = Vec2::of(self.cursor.feet - start).dot(tangent) + self.ground.side;
        for node in run.into_iter().take_while(|&node| Vec2::of(self.ground.feet(node) - start).dot(tangent) <= reach) {
            self.archive.set(node, mark::PRESSED);
        }
        self.settle();
    }
}
