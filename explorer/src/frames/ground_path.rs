//! Paths over the ground of a level that a body can surely walk.

use std::sync::atomic::Ordering::Relaxed;

use pathfinding::prelude::astar;

use super::free_space::Path;
use super::ground::{DIRECTIONS, Ground, NodeId};
use super::walkable::Walkable;
use crate::math::{Vec2, Vec3};

/// The search gives up after this many nodes.
const MAX_NODES: usize = 300_000;
/// Costs are whole numbers of this many parts of a cell.
const COST_PARTS: f64 = 256.0;

impl Ground {
    fn sure_neighbour(&self, walkable: &Walkable, node: NodeId, direction: usize) -> Option<NodeId> {
        let (other, known) = (self.neighbour(node, direction)?, &self.nodes[node as usize].sure_links);
        let [is_known, is_sure] = [1, 2].map(|bit: u16| bit << (2 * direction));
        if known.load(Relaxed) & is_known == 0 {
            let is_open = walkable.can_walk([self.feet(node), self.feet(other)], true);
            known.fetch_or(is_known | if is_open { is_sure } else { 0 }, Relaxed);
        }
        (known.load(Relaxed) & is_sure != 0).then_some(other)
    }

    /// A path between two places for the feet that keeps well clear of everything, and off the nodes that `is_blocked`.
    /// A narrower one may be far shorter, so all that is known of the least is the straight line.
    pub fn sure_path(&self, walkable: &Walkable, [from, to]: [Vec3; 2], is_blocked: impl Fn(Vec3) -> bool) -> Path {
        let steps = match self.sure_steps(walkable, [from, to], is_blocked) {
            Ok(steps) => steps,
            Err(path) => return path,
        };
        let ends = from.distance(steps[0]) + to.distance(steps[steps.len() - 1]);
        Path::Found {
            length: ends + steps.windows(2).map(|leg| Vec2::of(leg[0] - leg[1]).length()).sum::<f64>(),
            least: Vec2::of(to - from).length(),
            heading: Vec2::of(*steps.get(2).unwrap_or(&to) - from).unit(),
        }
    }

    /// The nodes of that path, as places for the feet. Otherwise why there is none.
    pub fn sure_steps(
        &self,
        walkable: &Walkable,
        [from, to]: [Vec3; 2],
        is_blocked: impl Fn(Vec3) -> bool,
    ) -> Result<Vec<Vec3>, Path> {
        let ends = self.locate(walkable, from).zip(self.locate(walkable, to));
        let (start, end) =
            ends.filter(|&(start, end)| self.component(start) == self.component(end)).ok_or(Path::None)?;
        if !walkable.can_walk([self.feet(end), to], true) {
            return Err(Path::None);
        }
        let length = |a: NodeId, b: NodeId| Vec2::of(self.feet(a) - self.feet(b)).length();
        let cost = |a, b| (length(a, b) / self.side * COST_PARTS) as u64;
        let successors = |&node: &NodeId| {
            let sure =
                (0..DIRECTIONS.len()).filter_map(move |direction| self.sure_neighbour(walkable, node, direction));
            sure.filter(|&other| !is_blocked(self.feet(other))).map(move |other| (other, cost(node, other) + 1))
        };
        let mut steps = 0;
        let is_done = |&node: &NodeId| {
            steps += 1;
            node == end || steps > MAX_NODES
        };
        let (nodes, _) = astar(&start, successors, |&node| cost(node, end), is_done).ok_or(Path::None)?;
        if nodes.last() != Some(&end) {
            return Err(Path::GivenUp);
        }
        Ok(nodes.into_iter().map(|node| self.feet(node)).collect())
    }
}
