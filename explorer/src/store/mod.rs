//! The reports folder: findings, run records, trees and scenarios in flight.

mod files;
mod finding;
mod finding_set;
mod fold;
mod folder;
mod format;
mod journal;
mod latest;
#[cfg(feature = "cli")]
mod merge;
mod migrate;
mod names;
mod record;
mod recording;
mod routes;
mod shard;
mod tree;
mod tree_log;

#[cfg(feature = "cli")]
pub(crate) use files::json_files;
pub(crate) use files::{file_stem, write_atomically};
pub use finding::{Finding, Status};
pub(crate) use finding_set::{Arrival, FindingSet};
pub(crate) use folder::Reports;
pub(crate) use format::{VERSION, pretty};
pub(crate) use journal::Journal;
pub(crate) use latest::{Latest, last_with_shards};
pub(crate) use record::{Canary, Claim, FuzzRun, Record, WorldRun, invocation_of};
pub(crate) use recording::{Recording, RunResult};
pub use shard::Shard;
pub(crate) use tree::{Growth, StoredTree};
pub(crate) use tree_log::TreeLog;
#[cfg(feature = "cli")]
pub(crate) use {merge::merge, names::short_hash};
