//! The invariants, one check a file. A check sees only the world line and the frames.
//!
//! Each gives a margin: 1 is far from breaking, 0 is the limit, and below that it is broken.

mod across;
mod annotation;
mod bounds;
mod checked_run;
mod checker;
mod clip_through;
mod config;
mod context;
mod detour;
mod difference;
mod episodes;
mod fell;
mod haunting;
mod intrusion;
mod invariant;
mod jitter;
mod launch;
mod level_clip;
mod level_paths;
mod limits;
mod pass_through;
mod pathfinder;
mod phantom_push;
#[cfg(feature = "cli")]
mod propose;
mod queue;
mod rearrange;
mod recorded;
mod results;
mod searched;
mod snag;
mod spacing;
mod stuck;
mod teleport;
mod trespass;
mod turn;
mod violation;
mod zigzag;

pub(crate) use across::Comparison;
pub(crate) use annotation::{Annotation, Figure};
pub(crate) use checked_run::CheckedRun;
pub(crate) use checker::Checker;
pub(crate) use config::{CheckConfig, NEAR_RADII};
use context::{CheckContext, Onset, count_margin};
pub(crate) use difference::mirrored;
pub(crate) use episodes::GRACE_TICKS;
pub(crate) use invariant::Invariant;
pub(crate) use limits::ALL;
#[cfg(feature = "cli")]
pub(crate) use limits::{LIMITS, Limits};
#[cfg(feature = "cli")]
pub(crate) use propose::propose;
pub use recorded::{Judgement, check, check_file};
pub(crate) use results::{CheckResults, add_up, is_zero};
pub use results::{Tallies, Tally};
pub use violation::Violation;
pub(crate) use violation::{RestorePoint, Site, is_much_worse};
