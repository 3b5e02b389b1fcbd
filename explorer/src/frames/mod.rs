//! Makes sense of frames: who is who from one to the next, who is near whom, and what ground is
//! walkable. It shares no code with any engine, so an engine's mistake cannot hide itself.

mod collider;
mod crowds;
mod free_space;
mod neighbours;
mod obstacle;
mod outline;
mod scene;
mod terrain;
mod trace;
mod track;
mod world_index;

pub(crate) use collider::Collider;
pub(crate) use free_space::{FreeSpace, Path};
pub(crate) use obstacle::{Obstacle, Projection};
pub(crate) use outline::Outline;
pub(crate) use scene::{Pair, Scene};
pub(crate) use terrain::Terrain;
pub(crate) use trace::Trace;
pub(crate) use track::{BadFrame, Track};
pub(crate) use world_index::{LayerId, WorldIndex};
