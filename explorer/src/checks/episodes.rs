//! Tells a failure from those that only follow it, such as the `overlap` of two bodies that are already stacked.
//!
//! An episode is a stretch of ticks in which a body keeps failing. All that breaks on it then follows the first failure.

use std::collections::BTreeMap;

use rustc_hash::FxHashMap;

use super::results::MAX_CUSTOM_INVARIANTS;
use crate::scenario::Name;

/// An episode goes on across a pause of this many ticks.
pub(crate) const GRACE_TICKS: u32 = 2;

/// A body's failure follows an engine's own margin only if it begins this soon after that broke.
const MARGIN_REACH_TICKS: u32 = 20;

#[derive(Clone)]
struct Episode {
    /// The invariant that broke first.
    root: Name,
    first_tick: u32,
    last_tick: u32,
}

#[derive(Clone, Default)]
pub(super) struct Episodes {
    by_body: FxHashMap<i64, Episode>,
    /// An engine's own invariants name no body.
    by_margin: BTreeMap<Name, Episode>,
    latest: Option<Episode>,
}

impl Episode {
    fn is_on_at(&self, tick: u32) -> bool {
        (self.first_tick.saturating_sub(GRACE_TICKS)..=self.last_tick.saturating_add(GRACE_TICKS)).contains(&tick)
    }

    /// A failure that takes time to show belongs here if it began here, or if this still goes on.
    fn includes(&self, onset: u32, tick: u32) -> bool {
        self.is_on_at(onset) || self.is_on_at(tick)
    }
}

impl Episodes {
    /// Notes a failure that began at tick `onset`, and gives the invariant that it follows, if any.
    pub fn note(
        &mut self,
        invariant: &str,
        bodies: impl Iterator<Item = i64> + Clone,
        onset: u32,
        tick: u32,
    ) -> Option<Name> {
        let earlier =
            bodies.clone().filter_map(|id| self.by_body.get(&id)).find(|episode| episode.includes(onset, tick));
        // A margin that stays broken must not take in every later failure.
        let is_recent = |episode: &&Episode| onset <= episode.first_tick.saturating_add(MARGIN_REACH_TICKS);
        let margin = self.by_margin.values().filter(is_recent).find(|episode| episode.is_on_at(onset));
        let (episode, follows) = self.continue_or_start(earlier.or(margin).cloned(), invariant, tick);
        self.by_body.extend(bodies.map(|id| (id, episode.clone())));
        follows
    }

    /// The same, for an engine's own margin. It may name no body, so it follows whatever has only just begun.
    pub fn note_margin(&mut self, name: &Name, tick: u32) -> Option<Name> {
        let own = self.by_margin.get(name).filter(|episode| episode.includes(tick, tick));
        let latest = self.latest.as_ref().filter(|latest| tick - latest.first_tick <= GRACE_TICKS);
        let (episode, follows) = self.continue_or_start(own.or(latest).cloned(), name, tick);
        if self.by_margin.len() < MAX_CUSTOM_INVARIANTS || self.by_margin.contains_key(name) {
            self.by_margin.insert(name.clone(), episode);
        }
        follows
    }

    fn continue_or_start(&mut self, earlier: Option<Episode>, invariant: &str, tick: u32) -> (Episode, Option<Name>) {
        if let Some(earlier) = earlier {
            return (Episode { last_tick: tick, ..earlier.clone() }, Some(earlier.root));
        }
        let episode = Episode { root: invariant.into(), first_tick: tick, last_tick: tick };
        self.latest = Some(episode.clone());
        (episode, None)
    }

    /// Forgets the bodies that have gone, so that a long trace needs no more memory than a short one.
    pub fn retain(&mut self, is_present: impl Fn(i64) -> bool) {
        self.by_body.retain(|&id, _| is_present(id));
    }
}
