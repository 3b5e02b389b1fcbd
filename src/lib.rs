//! A deterministic engine for crowds: integers only, no randomness and no clock, so a run gives the
//! same bits on every machine.
//!
//! ```
//! use jostle_engine::Point;
//! use jostle_engine::arena::{Arena, Rules, Team};
//!
//! let mut arena = Arena::new(Rules::built_in());
//! let knight = arena.rules().kind_named("knight").unwrap();
//! let id = arena.spawn(knight, Team::South, Point::new(2000, -5000))?;
//! for _ in 0..100 {
//!     arena.step();
//! }
//! assert!(arena.body(id).unwrap().at().y > -5000);
//! # Ok::<(), jostle_engine::arena::Refusal>(())
//! ```

pub mod arena;
mod contact;
mod data;
mod fault;
mod geometry;
mod grid;
pub mod snake;
pub mod tanks;
pub mod walker;

pub use data::DataError;
pub use fault::{Fault, Faults};
pub use geometry::{Point, Rect, Vector};
