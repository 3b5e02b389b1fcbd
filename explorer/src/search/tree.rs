//! One tree. A vertex is a world state, which the runner can get back to, with the checks' running state; an edge is a few events and
//! some ticks of the engine's real step code.

use std::rc::Rc;

use rand::SeedableRng;
use rustc_hash::FxHashSet;

use super::player::Role;
use super::refusals::Refusals;
use super::selector::Selector;
use super::swarm::SwarmConfig;
use super::{Edge, Rng, SearchSpace, Strategy};
use crate::checks::{CheckResults, Checker};
use crate::scenario::Verb;
use crate::scenario::{Event, Name, Scenario};

/// The edges of the smallest tree, and how many times that may double.
const MIN_EDGES: u64 = 64;
const MAX_DOUBLINGS: u32 = 7;
/// One tree in this many follows the player: where nothing can be spawned, and where crowds matter too.
const PLAYER_PERIODS: [u64; 2] = [16, 64];
/// Where crowds matter, this many small trees come first.
const TREES_BEFORE_PLAYER: u64 = 15;
/// A player's tree must have time to run out of new places.
const PLAYER_EDGES_A_NODE: u64 = 3;
const MIN_PLAYER_EDGES: u64 = 6000;

pub(super) struct Vertex {
    /// The edge that ends here. The root has none.
    pub edge: Option<usize>,
    pub parent: usize,
    pub checker: Checker,
    /// The configuration of the edge that ends here.
    pub swarm: Rc<SwarmConfig>,
    pub has_waited: bool,
}

/// What a tree did.
#[derive(Default)]
pub(crate) struct TreeStats {
    pub results: CheckResults,
    pub edges: Vec<Edge>,
    /// Those that a very large tree only counted.
    pub unlisted_edges: u64,
    /// The `reached` regions that it got to, each with its route, and those that it found unreached.
    pub routes: Vec<(Name, Scenario)>,
    pub unreached: Vec<Name>,
    /// Those that were new to the tree, and all that the engine played for it.
    pub ticks: u64,
    pub played_ticks: u64,
    pub events: u64,
    pub idle_events: u64,
}

pub(crate) struct Tree<'a> {
    pub(super) space: &'a SearchSpace,
    pub(super) rng: Rng,
    /// The current edge's.
    pub(super) swarm: Rc<SwarmConfig>,
    pub(super) selector: Selector,
    pub(super) refusals: Refusals,
    pub(super) vertices: Vec<Vertex>,
    pub(super) held_bodies: usize,
    /// The symptoms that it has met. Edges play on past their repeats, so that one bug does not hide the rest.
    pub(super) symptoms: FxHashSet<Name>,
    /// The cost of the edges that failed: their mobile bodies, added up over their ticks.
    pub(super) failed_body_ticks: u64,
    /// The engine did not come back to a vertex, so every edge is judged from frame 0.
    pub(super) is_nondeterministic: bool,
    /// The scenario of the current edge.
    pub(super) events: Vec<Event>,
    /// The bodies of frame 0 whose removal was seen to end the game.
    pub(super) essential: Vec<Name>,
    /// The first edges compare runs more often, so that a short search does at all.
    pub(super) comparison_boost: f64,
    /// Of a tree that follows the player.
    pub(super) player_role: Option<Role>,
    pub stats: TreeStats,
}

impl TreeStats {
    pub fn edge_count(&self) -> u64 {
        self.edges.len() as u64 + self.unlisted_edges
    }
}

impl SearchSpace {
    fn player_role(&self, number: u64) -> Option<Role> {
        let spawns = self.world().takes(Verb::Spawn) && self.playthroughs.is_empty();
        let (period, first) = if spawns { (PLAYER_PERIODS[1], TREES_BEFORE_PLAYER) } else { (PLAYER_PERIODS[0], 0) };
        let role = if number == first { Role::First } else { Role::Later((number / period) as u32) };
        (self.player.is_some() && self.strategy == Strategy::Rrt && number % period == first).then_some(role)
    }

    /// Whether the world has a player, and `scenario` spawns no other body.
    pub fn has_lone_player(&self, scenario: &Scenario) -> bool {
        self.player.as_ref().is_some_and(|player| player.is_alone_in(scenario))
    }

    /// The edges of tree `number`.
    pub fn tree_size(&self, number: u64) -> u64 {
        let Some(player) = self.player.as_ref().filter(|_| self.player_role(number).is_some()) else {
            return luby_size(number);
        };
        let playthroughs = self.playthroughs.iter().map(|scenario| u64::from(scenario.ticks / player.cell_ticks));
        let nodes = self.config.world_index.ground(player.kind).node_count().max(self.coverage.cell_count());
        MIN_PLAYER_EDGES + PLAYER_EDGES_A_NODE * nodes as u64 + playthroughs.sum::<u64>()
    }
}

impl<'a> Tree<'a> {
    /// `number` counts the trees of one shard, and `stream` those of all shards.
    pub fn new(space: &'a SearchSpace, seed: u64, number: u64, stream: u64) -> Self {
        let mut rng = Rng::seed_from_u64(seed);
        rng.set_stream(stream);
        let swarm = Rc::new(SwarmConfig::uniform(space));
        let root =
            Vertex { edge: None, parent: 0, checker: space.root.clone(), swarm: swarm.clone(), has_waited: false };
        Self {
            space,
            selector: Selector::new(space, &mut rng),
            rng,
            swarm,
            refusals: Refusals::default(),
            vertices: vec![root],
            held_bodies: 0,
            symptoms: FxHashSet::default(),
            failed_body_ticks: 0,
            is_nondeterministic: false,
            events: Vec::new(),
            essential: Vec::new(),
            comparison_boost: 1.0 + 8.0 / (stream as f64 + 1.0).powi(2),
            player_role: space.player_role(number),
            stats: TreeStats::default(),
        }
    }

    /// The scenario of the root edge with the fewest events, which is the least likely to change any global state itself,
    /// and that of the last edge.
    pub fn sample_scenarios(&self) -> Vec<Scenario> {
        let from_root = self.stats.edges.iter().filter(|edge| edge.parent.is_none() && !edge.events.is_empty());
        let plainest = from_root.min_by_key(|edge| edge.events.len()).map(|edge| (&edge.events, edge.ticks));
        let scenario = |(events, ticks): (&Vec<Event>, u32)| {
            let events = events.iter().filter(|event| event.tick < ticks).cloned().collect();
            Scenario { engine: self.space.world().name.clone(), ticks, events }
        };
        plainest
            .into_iter()
            .chain(self.stats.edges.last().map(|edge| (&self.events, edge.ticks)))
            .map(scenario)
            .collect()
    }
}

/// In Luby's sequence 1 1 2 1 1 2 4 … Small trees start afresh often, large
/// ones go deep, and each size gets the same share of the time.
fn luby_size(number: u64) -> u64 {
    let mut place = number % ((2 << MAX_DOUBLINGS) - 1) + 1;
    while !(place + 1).is_power_of_two() {
        place -= (1 << place.ilog2()) - 1;
    }
    MIN_EDGES << place.ilog2()
}
