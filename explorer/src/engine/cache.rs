//! The states that an engine holds, found by the events that led to them.

use std::collections::BTreeMap;
use std::hash::{BuildHasher, Hash, Hasher};

use foldhash::quality::FixedState;

use super::live::{SnapshotId, Start};
use crate::capacity::{MAX_SNAPSHOT_BODIES, MAX_SNAPSHOTS};
use crate::scenario::Event;

/// A hash of the events before a tick, and that tick.
type Key = (u64, u32);

/// A state that a run can start from.
#[derive(Clone)]
pub(super) struct Origin {
    pub start: Start,
    pub tick: u32,
    /// The ticks at which the run that led here was itself resumed or loaded.
    pub restores: Vec<u32>,
}

struct Snapshot {
    id: SnapshotId,
    restores: Vec<u32>,
    bodies: usize,
    last_use: u64,
}

/// It decides by counts alone, so the same requests always get the same states.
#[derive(Default)]
pub(super) struct StateCache {
    live: Option<(Key, Vec<u32>)>,
    snapshots: BTreeMap<Key, Snapshot>,
    /// The least recently used first.
    by_use: BTreeMap<u64, Key>,
    uses: u64,
    bodies: usize,
}

fn key(events: &[Event], tick: u32) -> Key {
    let mut hasher = FixedState::default().build_hasher();
    for event in events.iter().take_while(|event| event.tick < tick) {
        event.hash(&mut hasher);
    }
    (hasher.finish(), tick)
}

impl Origin {
    pub const RESET: Self = Self { start: Start::Reset, tick: 0, restores: Vec::new() };
}

impl StateCache {
    /// The latest state on the way to frame `tick` of `events`.
    pub fn nearest(&mut self, events: &[Event], tick: u32, may_resume: bool) -> Origin {
        let events = &events[..events.partition_point(|event| event.tick < tick)];
        let (mut hasher, mut found) = (FixedState::default().build_hasher(), None);
        let mut ticks_events = events.chunk_by(|a, b| a.tick == b.tick);
        loop {
            let (prefix, next) = (hasher.finish(), ticks_events.next());
            let last_tick = next.map_or(tick, |next| next[0].tick);
            found = self.snapshots.range((prefix, 0)..=(prefix, last_tick)).next_back().map(|(key, _)| *key).or(found);
            let Some(next) = next else { break };
            Event::hash_slice(next, &mut hasher);
        }
        let is_nearer = |live: &Key| (found.map_or(1, |found| found.1)..=tick).contains(&live.1);
        match (&self.live, found) {
            (Some((live, restores)), _) if may_resume && is_nearer(live) && *live == key(events, live.1) => {
                Origin { start: Start::Resume, tick: live.1, restores: restores.clone() }
            }
            (_, Some(found)) => self.load(found).unwrap_or(Origin::RESET),
            _ => Origin::RESET,
        }
    }

    fn load(&mut self, key: Key) -> Option<Origin> {
        let snapshot = self.snapshots.get_mut(&key)?;
        self.uses += 1;
        self.by_use.remove(&std::mem::replace(&mut snapshot.last_use, self.uses));
        self.by_use.insert(self.uses, key);
        Some(Origin { start: Start::Load(snapshot.id), tick: key.1, restores: snapshot.restores.clone() })
    }

    pub fn set_live(&mut self, events: &[Event], tick: u32, restores: &[u32]) {
        self.live = Some((key(events, tick), restores.into()));
    }

    pub fn forget_live(&mut self) {
        self.live = None;
    }

    /// Adds the snapshots that no longer fit to `released`.
    pub fn insert(
        &mut self,
        (events, tick): (&[Event], u32),
        id: SnapshotId,
        (restores, bodies): (&[u32], usize),
        released: &mut Vec<SnapshotId>,
    ) {
        let key = key(events, tick);
        released.extend(self.remove_key(key));
        self.uses += 1;
        self.bodies += bodies;
        self.by_use.insert(self.uses, key);
        self.snapshots.insert(key, Snapshot { id, restores: restores.into(), bodies, last_use: self.uses });
        while self.snapshots.len() > MAX_SNAPSHOTS || self.bodies > MAX_SNAPSHOT_BODIES {
            let Some((_, &oldest)) = self.by_use.first_key_value() else { break };
            released.extend(self.remove_key(oldest));
        }
    }

    pub fn remove(&mut self, events: &[Event], tick: u32) -> Option<SnapshotId> {
        self.remove_key(key(events, tick))
    }

    fn remove_key(&mut self, key: Key) -> Option<SnapshotId> {
        let snapshot = self.snapshots.remove(&key)?;
        self.by_use.remove(&snapshot.last_use);
        self.bodies -= snapshot.bodies;
        Some(snapshot.id)
    }

    /// Empties it, and gives the snapshots that it held.
    pub fn clear(&mut self) -> impl Iterator<Item = SnapshotId> + use<> {
        std::mem::take(self).snapshots.into_values().map(|snapshot| snapshot.id)
    }
}
