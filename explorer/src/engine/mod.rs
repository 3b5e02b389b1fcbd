//! Runs scenarios. Built-in, in-process and subprocess engines all stand behind one trait, and a [`Runner`] above it
//! chooses the state that each run starts from.

mod admit;
mod area;
mod axes;
mod cache;
mod cancel;
mod catalog;
mod child;
mod connection;
mod delta;
mod floor;
mod frame;
mod heartbeat;
mod in_process;
mod kind;
pub(crate) mod line;
mod live;
mod mesh_file;
mod near_miss;
mod polled;
mod rect;
mod request_line;
mod runner;
mod serve;
mod shape;
pub(crate) mod shell;
mod source;
mod subprocess;
mod threaded;
mod tiled_json;
mod tiled_map;
mod world;
#[cfg(feature = "worlds")]
mod worlds;

pub use area::{Expectation, Region, SpawnArea};
pub(crate) use axes::Axes;
pub use axes::Up;
pub use cancel::CancelToken;
pub(crate) use cancel::Interrupted;
pub use catalog::{Catalog, Options};
#[cfg(feature = "cli")]
pub(crate) use child::{Child, ExitReport, Log};
#[cfg(feature = "cli")]
pub(crate) use connection::PORT_VARIABLE;
pub(crate) use frame::Applied;
pub use frame::{Body, Detail, Frame, State};
pub(crate) use heartbeat::HangDetector;
pub use in_process::Simulation;
pub use kind::{BodyShape, Kind, Origin};
#[cfg(feature = "cli")]
pub(crate) use live::{Advance, Engine, Start};
pub(crate) use live::{Crash, Ending};
#[cfg(feature = "cli")]
pub(crate) use polled::Polled;
pub use rect::Rect;
#[cfg(feature = "cli")]
pub(crate) use request_line::RequestLine;
pub(crate) use runner::{Request, Reuse, Runner};
pub use shape::{Mesh, Shape, Solid};
pub(crate) use source::Invocation;
pub use source::{Data, Source, Subject};
pub use world::{Check, Checks, Mirror, Variant, World};
