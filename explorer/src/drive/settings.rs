//! What one search is asked to do.

use std::num::NonZero;
use std::time::Duration;

use crate::engine::{Checks, Source};
use crate::scenario::Scenario;
use crate::search::Strategy;

const DEFAULT_TIME: Duration = Duration::from_secs(30);
/// About 5 MB of the reports folder.
pub(crate) const DRAWN_EDGES: u64 = 20_000;

#[derive(Clone)]
pub(crate) struct Settings {
    pub source: Source,
    pub time: Option<Duration>,
    pub edges: Option<u64>,
    pub jobs: usize,
    pub strategy: Strategy,
    pub limits: Checks,
    /// Recorded scenarios to branch from, each with the name of its file.
    pub playthroughs: Vec<(String, Scenario)>,
    pub stops_at_first: bool,
    pub drawn_edges: u64,
    /// It first replays the engine's findings that are not fixed, since the verdict depends on them.
    pub rechecks: bool,
}

impl Settings {
    pub fn new(source: Source) -> Self {
        Self {
            source,
            time: None,
            edges: None,
            jobs: Self::default_jobs(),
            strategy: Strategy::default(),
            limits: Checks::new(),
            playthroughs: Vec::new(),
            stops_at_first: false,
            drawn_edges: DRAWN_EDGES,
            rechecks: true,
        }
    }

    pub fn default_jobs() -> usize {
        std::thread::available_parallelism().map_or(1, NonZero::get)
    }

    pub fn time_limit(&self) -> Option<Duration> {
        self.time.or(self.edges.is_none().then_some(DEFAULT_TIME))
    }
}
