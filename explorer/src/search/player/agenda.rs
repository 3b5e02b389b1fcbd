//! What is still to be tried, and whose turn it is.

use std::cmp::Reverse;
use std::collections::BinaryHeap;

use itertools::Itertools;
use rustc_hash::FxHashMap;

use super::archive::{Archive, COSTS, mark};
use super::departures::Leap;
use super::node_map::NodeMap;
use crate::frames::{DIRECTIONS, Ground, NodeId};
use crate::math::{Vec2, Vec3};

/// Work is done in patches of this many cells a side, so that the states that one needs are still in the cache.
const PATCH_CELLS: u32 = 96;
/// A face of the floor is worth a visit of its own if it has this many nodes.
const MIN_FACE_NODES: usize = 2;

/// The shares of the ticks: for leads that are new, leads that have failed, the three sweeps, and random moves.
const SHARES: [u64; 6] = [32, 3, 6, 2, 3, 2];
const RANDOM_TURN: usize = 5;

/// Something that the level suggests.
#[derive(Clone)]
pub(super) enum Lead<'a> {
    /// Off the edge of the world.
    Exit(&'a [Leap]),
    /// To this point of a region, from this node.
    Region(NodeId, Vec3),
    /// To this component.
    Transfer(usize, &'a [Leap]),
    /// On to the driven body with this id, from one of these nodes.
    Ride(i64, Vec<NodeId>),
}

/// Something to be done all over the ground.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Sweep {
    /// Press on every wall.
    Walls,
    /// Stand on every face of the floor.
    Faces,
    /// Come near every node.
    Cells,
}

pub(super) enum Task<'a> {
    /// With how often it has failed.
    Lead(Lead<'a>, u32),
    Sweep(Sweep, NodeId),
    Random,
}

/// The least comes first.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
struct Priority {
    failures: u32,
    /// It leads only to more ground.
    is_way_on: bool,
    patch: Patch,
    /// The tick at which it could be reached.
    arrival: u32,
    lead: usize,
}

/// How many patches' widths from the start it is, and where.
type Patch = (u32, [i32; 2]);

pub(super) struct Agenda<'a> {
    ground: &'a Ground,
    leads: Vec<Lead<'a>>,
    waiting: BinaryHeap<Reverse<Priority>>,
    /// The ticks that it takes to cross a patch.
    patch_ticks: u32,
    /// By component.
    pub is_entered: Vec<bool>,
    /// By node, the tick at which a short route would get there.
    pub arrivals: NodeMap<u32>,
    /// The node that stands for each face of the floor.
    faces: FxHashMap<u32, NodeId>,
    /// The nodes of the components that were entered, and how far each sweep is through them.
    order: Vec<NodeId>,
    cursors: [usize; 3],
    /// The sweeps of a component begin at this share of the way through it.
    pub offset: f64,
    /// For each share, its ticks over its size.
    spent: [u64; 6],
    /// The places that had been reached when the sweeps last began again.
    places_at_restart: usize,
}

impl Sweep {
    const ALL: [Self; 3] = [Self::Walls, Self::Faces, Self::Cells];

    pub fn is_due(self, ground: &Ground, archive: &Archive, node: NodeId) -> bool {
        match self {
            Self::Walls => !archive.has(node, mark::PRESSED) && ground.is_border(node),
            Self::Faces => archive.has(node, mark::UNTRODDEN),
            Self::Cells => !archive.has(node, mark::REACHED | mark::TRIED),
        }
    }

    pub fn finish(self, archive: &mut Archive, node: NodeId) {
        match self {
            Self::Walls => archive.set(node, mark::PRESSED),
            Self::Faces => archive.marks[node as usize] &= !mark::UNTRODDEN,
            Self::Cells => archive.set(node, mark::TRIED),
        }
    }
}

impl<'a> Agenda<'a> {
    pub fn new(ground: &'a Ground, cell_ticks: u32) -> Self {
        Self {
            ground,
            leads: Vec::new(),
            waiting: BinaryHeap::new(),
            patch_ticks: PATCH_CELLS * cell_ticks,
            is_entered: vec![false; ground.component_count()],
            arrivals: NodeMap::new(ground, 0),
            faces: FxHashMap::default(),
            order: Vec::new(),
            cursors: [0; 3],
            offset: 0.0,
            spent: [0; 6],
            places_at_restart: 0,
        }
    }

    /// Lists the component of `node`, which the player has reached at `tick`, for the sweeps.
    pub fn enter(&mut self, archive: &mut Archive, node: NodeId, tick: u32, cell_ticks: u32) {
        let (ground, first) = (self.ground, self.order.len());
        let mut waiting = BinaryHeap::from([Reverse((1, node))]);
        self.arrivals[node] = 1;
        while let Some(Reverse((cost, node))) = waiting.pop() {
            if cost > self.arrivals[node] {
                continue;
            }
            self.order.push(node);
            for (direction, other) in
                (0..DIRECTIONS.len()).filter_map(|direction| Some((direction, ground.neighbour(node, direction)?)))
            {
                let (old, cost) = (&mut self.arrivals[other], cost + COSTS[direction % 2]);
                if *old == 0 || cost < *old {
                    *old = cost;
                    waiting.push(Reverse((cost, other)));
                }
            }
        }
        for &node in &self.order[first..] {
            self.arrivals[node] = tick.saturating_add((self.arrivals[node] / COSTS[0]).saturating_mul(cell_ticks));
        }
        let mut order = std::mem::take(&mut self.order);
        order[first..].sort_by_cached_key(|&node| self.patch(node));
        let skipped = (self.offset * (order.len() - first) as f64) as usize;
        order[first..].rotate_left(skipped);
        self.order = order;
        self.list_faces(archive, first);
    }

    fn patch(&self, node: NodeId) -> Patch {
        let cell = self.ground.coordinates(Vec2::of(self.ground.feet(node)));
        (self.arrivals[node] / self.patch_ticks, cell.map(|place| place / PATCH_CELLS as i32))
    }

    fn list_faces(&mut self, archive: &mut Archive, first: usize) {
        let ground = self.ground;
        let by_face: Vec<_> =
            self.order[first..].iter().map(|&node| (ground.face(node), node)).sorted_unstable().collect();
        for nodes in by_face.chunk_by(|a, b| a.0 == b.0).filter(|nodes| nodes.len() >= MIN_FACE_NODES) {
            let middle = nodes.iter().map(|&(_, node)| ground.feet(node)).sum::<Vec3>() / nodes.len() as f64;
            let offset = |&&(_, node): &&(u32, NodeId)| ground.feet(node).distance_squared(middle);
            if let Some(&(face, node)) = nodes.iter().min_by(|a, b| offset(a).total_cmp(&offset(b))) {
                self.faces.insert(face, node);
                archive.set(node, mark::UNTRODDEN);
            }
        }
    }

    /// Notes that the player is on the face under `node`, and clear of the faces round it that it has not been on.
    pub fn tread(&mut self, archive: &mut Archive, node: NodeId) {
        let face = self.ground.face(node);
        if self.ground.neighbours(node).all(|other| self.ground.face(other) == face)
            && let Some(wanted) = self.faces.remove(&face)
        {
            Sweep::Faces.finish(archive, wanted);
        }
    }

    pub fn add(&mut self, lead: Lead<'a>, failures: u32) {
        let (node, is_way_on) = match &lead {
            Lead::Exit(options) => (options[0].from, false),
            Lead::Region(node, _) => (*node, false),
            Lead::Transfer(_, options) => (options[0].from, true),
            Lead::Ride(_, nodes) => (nodes[0], true),
        };
        let (patch, arrival) = (self.patch(node), self.arrivals[node]);
        self.waiting.push(Reverse(Priority { failures, is_way_on, patch, arrival, lead: self.leads.len() }));
        self.leads.push(lead);
    }

    fn next_due(&mut self, archive: &Archive, sweep: Sweep) -> Option<NodeId> {
        let cursor = &mut self.cursors[sweep as usize];
        *cursor += self.order[*cursor..].iter().take_while(|&&node| !sweep.is_due(self.ground, archive, node)).count();
        self.order.get(*cursor).copied()
    }

    /// Whether only random moves are left. If they have found more since, the sweeps begin again.
    pub fn is_empty(&mut self, archive: &mut Archive) -> bool {
        if !self.waiting.is_empty() || Sweep::ALL.into_iter().any(|sweep| self.next_due(archive, sweep).is_some()) {
            return false;
        } else if std::mem::replace(&mut self.places_at_restart, archive.places) == archive.places {
            return true;
        }
        archive.forget_failures();
        self.cursors = [0; 3];
        false
    }

    /// The task whose share is furthest behind, and the number to [`charge`](Self::charge) its ticks to.
    pub fn next(&mut self, archive: &Archive) -> (usize, Task<'a>) {
        let due = Sweep::ALL.map(|sweep| self.next_due(archive, sweep));
        let lead_turn = self.waiting.peek().map(|Reverse(next)| usize::from(next.failures > 0));
        let turns = lead_turn.into_iter().chain((0..3).filter(|&sweep| due[sweep].is_some()).map(|sweep| 2 + sweep));
        let turn = turns.chain([RANDOM_TURN]).min_by_key(|&turn| self.spent[turn]).unwrap_or(RANDOM_TURN);
        // A share that had nothing to do does not save up its time.
        self.spent = self.spent.map(|spent| spent.max(self.spent[turn]));
        let task = match turn {
            0 | 1 => self.waiting.pop().map(|Reverse(next)| Task::Lead(self.leads[next.lead].clone(), next.failures)),
            RANDOM_TURN => None,
            _ => due[turn - 2].map(|node| Task::Sweep(Sweep::ALL[turn - 2], node)),
        };
        (turn, task.unwrap_or(Task::Random))
    }

    pub fn charge(&mut self, turn: usize, ticks: u64) {
        self.spent[turn] += (ticks + 1) * 96 / SHARES[turn];
    }
}
