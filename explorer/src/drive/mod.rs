//! Puts the stages together: a search on many jobs, a replay, a fuzz target.

mod doctor;
mod examine;
mod explorer;
mod fuzz;
mod ledger;
mod replay;
mod run;
mod watchdog;
mod worker;

pub(crate) use doctor::diagnose;
pub(crate) use explorer::DRAWN_EDGES;
pub use explorer::{Explorer, Outcome};
pub use fuzz::{COUNTERS, FuzzTarget};
pub(crate) use fuzz::{KEEP_GOING, MET, REPORTS};
pub(crate) use replay::{Replayer, Result as Replayed};
pub(crate) use run::{Observer, Run};
pub(crate) use watchdog::Hung;
