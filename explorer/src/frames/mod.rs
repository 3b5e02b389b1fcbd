//! Makes sense of frames: who is who from one to the next, who is near whom, and what ground is
//! walkable. It shares no code with any engine, so an engine's mistake cannot hide itself.

mod free_space;
mod neighbours;
mod obstacle;
mod scene;
mod terrain;
mod trace;
mod world_index;

pub(crate) use free_space::{FreeSpace, PathLength};
pub(crate) use obstacle::Obstacle;
pub(crate) use scene::{BadFrame, Scene, Track};
pub(crate) use terrain::Terrain;
pub(crate) use trace::Trace;
pub(crate) use world_index::{LayerId, WorldIndex};
