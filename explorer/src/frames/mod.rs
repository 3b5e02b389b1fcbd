//! Makes sense of frames: who is who from one to the next, who is near whom, and what ground is
//! walkable. It shares no code with any engine, so an engine's mistake cannot hide itself.

mod backdrop;
mod collider;
mod crowds;
mod footing;
mod free_space;
mod ground;
mod ground_path;
mod level;
mod level_mesh;
mod neighbours;
mod obstacle;
mod outline;
mod pairs;
mod recording_file;
mod scene;
mod table;
mod table_header;
mod terrain;
mod trace;
mod track;
mod walk;
mod walkable;
mod world_index;

pub(crate) use backdrop::{Backdrop, LevelView, MIN_FLOOR_NORMAL, Quantiser, packed};
pub(crate) use collider::{Collider, Form};
pub(crate) use footing::Footing;
pub(crate) use free_space::{FreeSpace, Path};
pub(crate) use ground::{DIRECTIONS, Ground, NodeId};
pub(crate) use level::Level;
pub(crate) use obstacle::{Obstacle, Projection};
pub(crate) use outline::Outline;
pub(crate) use pairs::Pair;
pub(crate) use scene::Scene;
pub(crate) use terrain::Terrain;
pub(crate) use trace::Trace;
pub(crate) use track::{BadFrame, Track};
pub(crate) use walkable::Walkable;
pub(crate) use world_index::{LayerId, WorldIndex};
