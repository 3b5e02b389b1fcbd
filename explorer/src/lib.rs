//! Finds collision and pathing bugs in game and crowd simulators, shrinks each to a few events, and
//! replays it.
//!
//! Implement [`Simulation`] for your engine and give it to an [`Explorer`].
//!
//! The feature `cli` adds the command, and `worlds` the built-in worlds. Both are on by default.

// Parts of each stage serve only the command. The build with it still finds what nothing uses.
#![cfg_attr(not(feature = "cli"), allow(dead_code))]

pub mod capacity;
mod checks;
#[cfg(feature = "cli")]
pub mod cli;
mod drive;
mod engine;
mod error;
mod explain;
mod frames;
mod math;
mod report;
mod scenario;
mod search;
mod shrink;
mod store;

pub use checks::{Judgement, Tallies, Tally, Violation, check, check_file};
pub use drive::{COUNTERS, Explorer, FuzzTarget, Outcome};
pub use engine::{
    Body, BodyShape, CancelToken, Catalog, Check, Checks, Data, Detail, Expectation, Frame, Kind, Mesh, Mirror,
    Options, Origin, Rect, Region, Shape, Simulation, Solid, Source, SpawnArea, State, Subject, Up, Variant, World,
};
pub use error::{Error, Result};
pub use explain::Explanation;
pub use scenario::{Action, Event, Name, Point, Scenario, Verb};
pub use search::{Focus, Strategy};
pub use store::{Finding, Shard, Status};
