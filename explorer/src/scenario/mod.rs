//! What is done to a world, and when.

mod event;
pub(crate) mod json;
pub(crate) mod name;
pub(crate) mod number;
mod point;

use std::path::Path;

pub use event::{Action, Event, Verb};
pub use name::Name;
pub use point::Point;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

/// Events, and how many ticks to run them for.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(from = "ScenarioFile")]
pub struct Scenario {
    /// The name of the world.
    #[serde(skip_serializing_if = "str::is_empty")]
    pub engine: Name,
    /// The last frame.
    pub ticks: u32,
    /// Those of one tick apply in this order.
    pub events: Vec<Event>,
}

/// Events, and how many ticks to run them for.
#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields, expecting = "a scenario")]
pub(crate) struct ScenarioFile {
    /// For an editor.
    #[serde(default, rename = "$schema")]
    _schema: Option<String>,
    /// The name of the world.
    #[serde(default)]
    engine: Name,
    /// The last frame.
    #[serde(deserialize_with = "number::whole")]
    ticks: u32,
    /// Those of one tick apply in this order.
    #[serde(default)]
    events: Vec<Event>,
    /// The invariants across runs, such as `mirror`, that `run` and `view` also hold it to.
    #[serde(default)]
    pub compare: Vec<Name>,
    /// For `restore`, the ticks at which to save it.
    #[serde(default)]
    #[schemars(with = "Vec<u32>")]
    pub restores: Vec<number::Whole<u32>>,
}

impl From<ScenarioFile> for Scenario {
    fn from(ScenarioFile { engine, ticks, events, .. }: ScenarioFile) -> Self {
        Self { engine, ticks, events }
    }
}

impl Scenario {
    /// Reads a scenario file.
    pub fn read(path: impl AsRef<Path>) -> crate::Result<Self> {
        json::read(path.as_ref()).map_err(crate::Error::new)
    }

    /// Reads the content of a scenario file.
    pub fn parse(bytes: &[u8]) -> crate::Result<Self> {
        json::parse(bytes).map_err(crate::Error::new)
    }

    /// Ends it at frame `ticks`, and drops the events that would come too late.
    pub(crate) fn end_at(&mut self, ticks: u32) {
        self.ticks = ticks;
        self.events.retain(|event| event.tick < ticks);
    }
}

/// Of `events`, which are sorted, those that apply in the step that makes frame `tick`.
#[inline]
pub(crate) fn leading_to(events: &[Event], tick: u32) -> &[Event] {
    let before = &events[..events.partition_point(|event| event.tick < tick)];
    &before[before.len() - before.iter().rev().take_while(|event| event.tick + 1 == tick).count()..]
}
