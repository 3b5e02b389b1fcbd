//! Puts the stages together: a search on many jobs, a replay, a campaign.

mod examine;
mod explorer;
mod ledger;
mod replay;
mod run;
mod watchdog;
mod worker;

pub use explorer::{Explorer, Outcome};
pub(crate) use replay::{Replayer, Result as Replayed};
pub(crate) use run::{Observer, Run};
pub(crate) use watchdog::Hung;
