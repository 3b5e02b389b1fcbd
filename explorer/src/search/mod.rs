//! The explorer. It knows an engine only by its world line, its events and its frames.
//!
//! The unit of work is one tree, which follows from the seed and its number alone. So a search
//! gives the same failures on any number of jobs, and splits into shards with no talk between them.
//! [`Tree::grow`] runs on one thread, and touches neither files nor the clock.

mod actions;
mod aim;
mod choices;
mod coverage;
mod decode;
mod edge;
mod failure;
mod generator;
mod ground_coverage;
mod grow;
mod layout;
mod moves;
mod mutate;
mod plan;
mod play;
mod player;
mod reach_map;
mod refusals;
mod selector;
mod space;
mod strategy;
mod swarm;
mod tree;

pub(crate) use coverage::Coverage;
pub use decode::Focus;
pub(crate) use edge::Edge;
pub(crate) use failure::Failure;
pub(crate) use ground_coverage::GroundCoverage;
pub(crate) use player::{reroute, search_again};
pub(crate) use reach_map::ReachMap;
pub(crate) use space::SearchSpace;
pub use strategy::Strategy;
pub(crate) use tree::{Tree, TreeStats};

type Rng = rand_chacha::ChaCha8Rng;
