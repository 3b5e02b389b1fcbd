//! Figures across runs, as bars.

use std::collections::BTreeMap;

use indexmap::IndexMap;
use itertools::Itertools;
use serde::Serialize;

use crate::store::{Record, WorldRun};

/// More would be thinner than a pixel.
const MAX_BARS: usize = 400;

#[derive(Serialize)]
pub(super) struct Trend {
    title: &'static str,
    most: f64,
    /// Each with the day of its run, oldest first.
    bars: Vec<(String, f64)>,
}

impl Trend {
    pub fn all(records: &[Record]) -> Vec<Self> {
        let searches = records.iter().filter(|record| record.worlds.iter().any(|world| world.edges > 0));
        // The shards of a run are one bar, and a shard that was run again counts once.
        let mut runs = IndexMap::<_, BTreeMap<_, _>>::new();
        for record in searches {
            runs.entry(record.series()).or_default().insert(record.shard.stream(0), record);
        }
        let runs: Vec<Vec<_>> = runs.into_values().map(|shards| shards.into_values().collect()).collect();
        let runs = &runs[runs.len().saturating_sub(MAX_BARS)..];
        let trend = |title, figure: &dyn Fn(&[&Record]) -> f64| {
            let bar = |run: &Vec<&Record>| (run[0].started.strftime("%Y-%m-%d %H:%M").to_string(), figure(run));
            let bars: Vec<_> = runs.iter().map(bar).collect();
            Self { title, most: bars.iter().map(|bar| bar.1).fold(0.0, f64::max), bars }
        };
        let sum = |run: &[&Record], of: fn(&WorldRun) -> f64| {
            run.iter().flat_map(|record| &record.worlds).map(of).sum::<f64>()
        };
        let ticks = |run: &[&Record]| sum(run, |world| world.ticks as f64);
        vec![
            trend("Findings met", &|run| run.iter().flat_map(|record| record.findings()).unique().count() as f64),
            trend("Ticks judged", &ticks),
            trend("Ticks a second", &|run| ticks(run) / sum(run, |world| world.seconds).max(1e-3)),
        ]
    }
}
