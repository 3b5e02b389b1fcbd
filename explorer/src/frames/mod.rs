//! Makes sense of frames: who is who from one to the next, who is near whom, and what ground is
//! walkable. It shares no code with any engine, so an engine's mistake cannot hide itself.

mod neighbours;
mod obstacle;
mod scene;
mod stage;
mod terrain;
mod trace;
mod walk;

pub(crate) use obstacle::Obstacle;
pub(crate) use scene::{BadFrame, Scene, Track};
pub(crate) use stage::{LayerId, Stage};
pub(crate) use terrain::Terrain;
pub(crate) use trace::Trace;
pub(crate) use walk::{Walk, Way};
