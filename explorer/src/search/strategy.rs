//! The two ways to search.

use serde::{Deserialize, Serialize};

/// How the search picks what to try next.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Serialize, Deserialize)]
#[cfg_attr(feature = "cli", derive(clap::ValueEnum))]
#[non_exhaustive]
#[serde(rename_all = "lowercase")]
pub enum Strategy {
    /// Grow trees of aimed events, and play on while a margin falls.
    #[default]
    Rrt,
    /// Play unrelated scenarios with uniformly random events.
    Random,
}
