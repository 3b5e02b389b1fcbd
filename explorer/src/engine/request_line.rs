//! A request as a line of the protocol.

use std::borrow::Cow;

use anyhow::{Result, bail, ensure};
use serde::{Deserialize, Serialize};

use super::live::{Advance, SnapshotId, Start};
use super::world::{Variant, World};
use crate::scenario::{Event, Name, json, number};

#[derive(Serialize, Deserialize)]
#[serde(deny_unknown_fields, expecting = "a scenario")]
pub(crate) struct RequestLine<'a> {
    engine: Option<Name>,
    #[serde(deserialize_with = "number::whole")]
    ticks: u32,
    #[serde(default)]
    events: Cow<'a, [Event]>,
    #[serde(default, deserialize_with = "number::whole")]
    pub from: u32,
    #[serde(skip_serializing_if = "Option::is_none")]
    variant: Option<Variant>,
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    resume: bool,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "number::optional_whole")]
    load: Option<SnapshotId>,
    #[serde(default, skip_serializing_if = "Option::is_none", deserialize_with = "number::optional_whole")]
    save: Option<SnapshotId>,
    #[serde(default, skip_serializing_if = "<[_]>::is_empty")]
    drop: Cow<'a, [SnapshotId]>,
    /// The answer may have delta frames.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub deltas: bool,
}

impl<'a> RequestLine<'a> {
    pub fn new(world: &World, advance: Advance<'a>) -> Self {
        Self {
            engine: Some(world.name.clone()),
            ticks: advance.ticks,
            // An engine that applied an event of the last tick would keep a state that the frame does not show.
            events: advance.events[..advance.events.partition_point(|event| event.tick < advance.ticks)].into(),
            // The protocol shows every frame from a resumed or loaded state on.
            from: if advance.start == Start::Reset { advance.from } else { advance.start_tick },
            variant: advance.variant,
            resume: advance.start == Start::Resume,
            load: if let Start::Load(id) = advance.start { Some(id) } else { None },
            save: advance.save,
            drop: advance.release.into(),
            deltas: world.deltas,
        }
    }

    pub(super) fn parse(bytes: &[u8], world: &World) -> Result<Self> {
        let mut line: Self = json::parse(bytes)?;
        let name = line.engine.as_ref().unwrap_or(&world.name);
        ensure!(name.eq_ignore_ascii_case(&world.name), "engine: this is `{}`, not `{name}`", world.name);
        ensure!(world.snapshots || line.load.or(line.save).is_none(), "`{name}` keeps no snapshots");
        world.admit_events(line.ticks, line.events.to_mut())?;
        line.events.to_mut().sort_by_key(|event| event.tick);
        Ok(line)
    }

    pub(super) fn advance(&self) -> Result<Advance<'_>> {
        let (start, start_tick) = match (self.resume, self.load) {
            (true, Some(_)) => bail!("a request takes `resume` or `load`, not both"),
            (true, None) => (Start::Resume, self.from),
            (false, Some(id)) => (Start::Load(id), self.from),
            (false, None) => (Start::Reset, 0),
        };
        let first_tick = self.events.first().map_or(start_tick, |event| event.tick).min(self.ticks);
        ensure!(first_tick >= start_tick, "tick {first_tick} is before the state to go on from, of tick {start_tick}");
        let Self { from, ticks, variant, save, .. } = *self;
        Ok(Advance { start, start_tick, release: &self.drop, events: &self.events, from, ticks, variant, save })
    }
}
