//! The reports folder: findings, run records, trees and scenarios in flight.

mod finding;
mod folder;
mod format;
mod journal;
mod merge;
mod record;
mod recording;
mod tree;

pub use finding::{Finding, Status};
pub(crate) use folder::{Reports, file_stem, json_files, short_hash, slug, write_atomically};
pub(crate) use format::pretty;
pub(crate) use journal::Journal;
pub(crate) use merge::merge;
pub(crate) use record::{Canary, FuzzRun};
pub use record::{Record, Shard, WorldRun};
pub(crate) use recording::Recording;
pub(crate) use tree::{TreeHead, TreeLog};

pub(crate) const VERSION: &str = env!("CARGO_PKG_VERSION");
