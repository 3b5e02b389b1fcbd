//! Finds collision and pathing bugs in game and crowd simulators, shrinks each to a few events, and
//! replays it.
//!
//! Implement [`Simulation`] for your engine and give it to an [`Explorer`].

pub mod capacity;
mod checks;
pub mod cli;
mod drive;
mod engine;
mod frames;
mod report;
mod scenario;
mod search;
mod shrink;
mod store;

pub use checks::{Judgement, Tallies, Tally, Violation, check};
pub use drive::{COUNTERS, Explorer, FuzzTarget, Outcome};
pub use engine::{
    Body, Catalog, Check, Checks, Data, Frame, Kind, Mirror, Options, Rect, Shape, Simulation, Solid, Source, State,
    Subject, Variant, World,
};
pub use scenario::{Action, Event, Name, Point, Scenario, Verb};
pub use search::{Focus, Strategy};
pub use shrink::Example;
pub use store::{Finding, Record, Shard, Status, WorldRun};
