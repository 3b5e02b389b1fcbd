//! A scenario and how it fails.

use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::checks::{Violation, is_zero};
use crate::scenario::Scenario;

/// A scenario and how it fails.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
pub(crate) struct Example {
    /// What broke.
    #[serde(flatten)]
    pub violation: Violation,
    /// It replays with no generator and no seed.
    pub scenario: Scenario,
    /// Played first in the same process, for a state that leaks from one scenario to the next.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub earlier: Vec<Scenario>,
    /// How many of its events did nothing when it failed. It is not fixed by an engine that refuses more.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub idle_events: u64,
}

impl Example {
    /// Cuts the scenario off where it fails.
    pub fn new(mut scenario: Scenario, violation: Violation) -> Self {
        if violation.has_exact_tick() {
            scenario.end_at(violation.tick.max(violation.restore.map_or(0, |point| point.load)));
        }
        Self { violation, scenario, earlier: Vec::new(), idle_events: 0 }
    }

    /// Orders examples from the smallest, with no ties between different ones.
    pub fn size(&self) -> (usize, u32, usize, String) {
        let text = serde_json::to_string(self).unwrap_or_default();
        (self.scenario.events.len(), self.scenario.ticks, text.len(), text)
    }
}
