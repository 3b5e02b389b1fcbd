//! The search for a player: a body that is there from the start, and must travel.
//!
//! It keeps an archive of the places that it has reached, each with a short route, and goes on from them to whatever
//! the level suggests: holes, ledges, regions, walls and ground that it has not touched. A share of random moves finds
//! what the geometry does not show. Only the engine's own movement ever counts as proof.

mod agenda;
mod archive;
mod controls;
mod departures;
mod excursion;
mod leads;
mod node_map;
mod pilot;
mod state;
mod sweeps;
mod verdicts;
mod wander;

pub(crate) use controls::Player;
pub(super) use excursion::{Role, search_level};
pub(crate) use verdicts::{reroute, search_again};
