//! Figures across runs, as bars.

use serde::Serialize;

use crate::store::Record;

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
        let searches: Vec<_> =
            records.iter().filter(|record| record.worlds.iter().any(|world| world.edges > 0)).collect();
        let searches = &searches[searches.len().saturating_sub(MAX_BARS)..];
        let trend = |title, figure: &dyn Fn(&Record) -> f64| {
            let bars: Vec<_> = searches
                .iter()
                .map(|record| (record.started.strftime("%Y-%m-%d %H:%M").to_string(), figure(record)))
                .collect();
            Self { title, most: bars.iter().map(|bar| bar.1).fold(0.0, f64::max), bars }
        };
        let ticks = |record: &Record| record.worlds.iter().map(|world| world.ticks as f64).sum::<f64>();
        let seconds = |record: &Record| record.worlds.iter().map(|world| world.seconds).sum::<f64>().max(1e-3);
        vec![
            trend("Findings met", &|record| record.findings().len() as f64),
            trend("Ticks judged", &ticks),
            trend("Ticks a second", &|record| ticks(record) / seconds(record)),
        ]
    }
}
