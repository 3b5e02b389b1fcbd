//! Puts the stages together: a search on many jobs, a replay, a fuzz target.

#[cfg(feature = "cli")]
mod doctor;
#[cfg(feature = "cli")]
mod doctor_live;
mod examine;
mod explorer;
mod fuzz;
mod leak;
mod orphans;
mod recheck;
mod replay;
mod run;
mod scheduler;
mod search;
mod settings;
mod triage;
mod worker;

#[cfg(feature = "cli")]
pub(crate) use doctor::diagnose;
pub use explorer::{Explorer, Outcome};
pub use fuzz::{COUNTERS, FuzzTarget};
#[cfg(feature = "cli")]
pub(crate) use replay::Outcome as ReplayOutcome;
#[cfg(feature = "cli")]
pub(crate) use {
    fuzz::{KEEP_GOING, MET, REPORTS},
    recheck::{Recheck, RecheckOptions},
    replay::Replayer,
    run::Run,
    search::{Hung, Observer},
    settings::{DRAWN_EDGES, Settings},
};
