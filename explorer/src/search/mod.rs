//! The explorer. It knows an engine only by its world line, its events and its frames.
//!
//! The unit of work is one tree, which follows from the seed and its number alone. So a search
//! gives the same failures on any number of jobs, and splits into shards with no talk between them.

mod aim;
mod coverage;
mod decode;
mod generator;
mod layout;
mod plan;
mod play;
mod routine;
mod selector;
mod space;
mod swarm;
mod tree;
mod vary;

pub(crate) use coverage::{Coverage, CoverageMap};
pub use decode::Focus;
use serde::{Deserialize, Serialize};
pub(crate) use space::SearchSpace;
pub(crate) use tree::{Edge, Tree, TreeStats};

use crate::checks::Violation;
use crate::engine::State;
use crate::frames::{LayerId, Scene};
use crate::scenario::Scenario;

type Rng = rand_chacha::ChaCha8Rng;

/// The edges of the smallest tree, and how many times that may double.
const MIN_EDGES: u64 = 64;
const MAX_DOUBLINGS: u32 = 7;

/// How the search picks what to try next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize, clap::ValueEnum)]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Grow trees of aimed events, and play on while a margin falls.
    #[default]
    Rrt,
    /// Play unrelated scenarios with uniformly random events.
    Random,
}

/// A scenario that broke an invariant, before it is confirmed or shrunk.
#[derive(Clone, Debug)]
pub(crate) struct Failure {
    pub scenario: Scenario,
    pub violation: Violation,
    /// Sums up who broke it and in what company. A new value may mean another bug.
    pub circumstances: u64,
    /// That of the body at fault. Each layer has code of its own, and so bugs of its own.
    pub layer: LayerId,
}

impl Failure {
    pub fn new(scenario: Scenario, violation: Violation, scene: &Scene) -> Self {
        let culprit = violation.bodies.first().and_then(|&id| scene.track(id));
        let circumstances = culprit.map_or(0, |track| {
            let company = u64::from(track.now.mobile_neighbours.min(2)) << 1 | u64::from(track.now.has_fixed_neighbour);
            (track.kind as u64) << 8
                | company << 2
                | u64::from(track.was_forced()) << 1
                | u64::from(track.now.state == State::Holding)
        });
        Self { layer: culprit.map(|track| track.now.layer).unwrap_or_default(), scenario, violation, circumstances }
    }
}

/// The edges of tree `number`, in Luby's sequence 1 1 2 1 1 2 4 … Small trees start afresh often, large
/// ones go deep, and each size gets the same share of the time.
pub(crate) fn tree_size(number: u64) -> u64 {
    let mut place = number % ((2 << MAX_DOUBLINGS) - 1) + 1;
    while !(place + 1).is_power_of_two() {
        place -= (1 << place.ilog2()) - 1;
    }
    MIN_EDGES << place.ilog2()
}
