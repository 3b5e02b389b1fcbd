//! What the checks have seen: how often each was exercised, how near it came, and what broke.

use indexmap::IndexMap;
use itertools::Itertools;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::annotation::Annotation;
use super::invariant::Invariant;
use super::violation::{Violation, is_much_worse};
use crate::scenario::Name;

/// A margin above this is no sign of anything.
pub(super) const SAFE_MARGIN: f64 = 0.95;
/// An engine that invents names without end must not fill the memory.
pub(super) const MAX_CUSTOM_INVARIANTS: usize = 256;
/// Of one invariant and cause, an edge keeps this many violations that follow no other. A whole run keeps far more,
/// since it must show again what its last edge saw.
const MAX_ALIKE_IN_EDGE: usize = 4;
const MAX_ALIKE_IN_RUN: usize = 200;

/// The readings of one invariant.
#[derive(Clone, Copy, Debug, Default, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Tally {
    /// How often its precondition arose. Zero means that it was not exercised, not that it passed.
    pub exercised: u64,
    /// How often it broke.
    pub failures: u64,
    /// From 1, far from breaking, down through 0, the limit.
    pub worst_margin: Option<f64>,
    /// Of the readings that exercised it, those in runs that were still too short for it to break.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub too_early: u64,
    /// Readings that its rule waived, as it does in a queue or over the `crowd_limit`.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub excused: u64,
    /// Readings that it could not work out.
    #[serde(default, skip_serializing_if = "is_zero")]
    pub given_up: u64,
}

pub(crate) fn is_zero<T: Default + PartialEq>(count: &T) -> bool {
    *count == T::default()
}

/// By invariant.
pub type Tallies = IndexMap<Name, Tally>;

#[derive(Clone, Copy, Debug)]
struct Readings {
    /// Its `worst_margin` is not set.
    tally: Tally,
    lowest: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct CheckResults {
    /// In the order in which they broke, less most repeats.
    pub violations: Vec<Violation>,
    /// For those violations. A search draws nothing, and so collects none.
    pub annotations: Option<Vec<Annotation>>,
    /// The rig's invariants, then the engine's own.
    readings: Vec<Readings>,
    max_alike: usize,
    custom_names: Vec<Name>,
    /// How often a margin has come nearer to its limit than ever before, or was said to be still falling.
    pub new_lows: u64,
    /// Counted over all bodies and frames: those that are mobile, that mean to move, and that moved.
    pub mobile_bodies: u64,
    pub movers: u64,
    pub moves: u64,
}

impl Tally {
    pub(crate) fn add(&mut self, more: &Self) {
        self.exercised += more.exercised;
        self.failures += more.failures;
        self.too_early += more.too_early;
        self.excused += more.excused;
        self.given_up += more.given_up;
        self.worst_margin = self.worst_margin.into_iter().chain(more.worst_margin).reduce(f64::min);
    }
}

impl Default for Readings {
    fn default() -> Self {
        Self { tally: Tally::default(), lowest: f64::INFINITY }
    }
}

impl Default for CheckResults {
    fn default() -> Self {
        Self {
            violations: Vec::new(),
            annotations: None,
            max_alike: MAX_ALIKE_IN_RUN,
            readings: vec![Readings::default(); Invariant::COUNT],
            custom_names: Vec::new(),
            new_lows: 0,
            mobile_bodies: 0,
            movers: 0,
            moves: 0,
        }
    }
}

impl CheckResults {
    pub fn for_edge() -> Self {
        Self { max_alike: MAX_ALIKE_IN_EDGE, ..Self::default() }
    }

    pub fn with_annotations() -> Self {
        Self { annotations: Some(Vec::new()), ..Self::default() }
    }

    /// Takes `count` readings, of which `margin` is the lowest, and says whether it is broken.
    #[inline]
    pub fn record_margins(&mut self, invariant: Invariant, count: u64, margin: f64) -> bool {
        self.record_slot(invariant as usize, count, margin)
    }

    #[inline]
    pub fn record_custom(&mut self, name: &Name, margin: f64) -> bool {
        let slot = self.custom_slot(name);
        slot.is_some_and(|slot| self.record_slot(slot, 1, margin)) || margin < 0.0
    }

    /// For a margin that is costly, and so is read only now and then: says on the ticks between that it is still falling.
    #[inline]
    pub fn note_falling(&mut self, is_falling: bool) {
        self.new_lows += u64::from(is_falling);
    }

    #[inline]
    pub fn tally(&mut self, invariant: Invariant) -> &mut Tally {
        &mut self.readings[invariant as usize].tally
    }

    #[inline]
    fn custom_slot(&mut self, name: &Name) -> Option<usize> {
        let place = self.custom_names.iter().position(|own| own == name).unwrap_or(self.custom_names.len());
        if place == self.custom_names.len() && place < MAX_CUSTOM_INVARIANTS {
            self.custom_names.push(name.clone());
            self.readings.push(Readings::default());
        }
        (place < MAX_CUSTOM_INVARIANTS).then_some(Invariant::COUNT + place)
    }

    #[inline]
    fn record_slot(&mut self, slot: usize, count: u64, margin: f64) -> bool {
        let readings = &mut self.readings[slot];
        readings.tally.exercised += count;
        readings.tally.failures += u64::from(margin < 0.0);
        if margin < readings.lowest {
            readings.lowest = margin;
            self.new_lows += u64::from((0.0..SAFE_MARGIN).contains(&margin));
        }
        margin < 0.0
    }

    pub fn has(&self, invariant: Invariant) -> bool {
        self.violations.iter().any(|seen| seen.is(invariant))
    }

    /// Whether such a violation would say more than those that it has.
    pub fn should_report(&self, invariant: &str, cause: &str, margin: f64, follows_another: bool) -> bool {
        let alike = self.violations.iter().filter(|seen| seen.invariant == invariant && seen.cause == cause);
        let is_worst = alike.clone().all(|seen| is_much_worse(margin, seen.margin));
        let has_room = || alike.filter(|seen| seen.follows.is_none()).count() < self.max_alike;
        (is_worst || !follows_another && has_room()) && self.violations.len() < 4 * MAX_CUSTOM_INVARIANTS
    }

    /// Takes one reading of an invariant that either holds or does not.
    pub fn record(&mut self, invariant: Invariant, violation: Option<Violation>) {
        self.record_margins(invariant, 1, violation.as_ref().map_or(1.0, |violation| violation.margin));
        self.violations.extend(violation);
    }

    /// The first violation of each invariant and cause.
    pub fn first_violations(&self) -> Vec<Violation> {
        self.violations.iter().unique_by(|violation| (&violation.invariant, &violation.cause)).cloned().collect()
    }

    /// Adds the readings of `other`, but not its violations.
    pub fn absorb(&mut self, other: &Self) {
        for (slot, theirs) in other.readings.iter().enumerate() {
            let own = slot.checked_sub(Invariant::COUNT);
            if let Some(slot) = own.map_or(Some(slot), |place| self.custom_slot(&other.custom_names[place])) {
                let ours = &mut self.readings[slot];
                ours.tally.add(&theirs.tally);
                ours.lowest = ours.lowest.min(theirs.lowest);
            }
        }
        self.mobile_bodies += other.mobile_bodies;
        self.movers += other.movers;
        self.moves += other.moves;
    }

    fn names(&self) -> impl Iterator<Item = Name> {
        Invariant::ALL
            .into_iter()
            .map(|invariant| Name::new_static(invariant.name()))
            .chain(self.custom_names.iter().cloned())
    }

    /// How near each exercised invariant came to breaking.
    pub fn lowest(&self) -> impl Iterator<Item = (Name, f64)> {
        self.tallies()
            .filter(|(_, tally)| tally.exercised > 0)
            .filter_map(|(name, tally)| Some((name, tally.worst_margin?)))
    }

    /// The same, of the engine's own invariants.
    pub fn custom_lowest(&self) -> impl Iterator<Item = (&Name, f64)> {
        self.custom_names.iter().zip(self.readings[Invariant::COUNT..].iter().map(|readings| readings.lowest))
    }

    pub fn tallies(&self) -> impl Iterator<Item = (Name, Tally)> {
        self.names().zip(&self.readings).map(|(name, &Readings { tally, lowest })| {
            (name, Tally { worst_margin: (lowest < f64::INFINITY).then_some(lowest.max(f64::MIN)), ..tally })
        })
    }
}

/// Adds `more` to `tallies`.
pub(crate) fn add_up(tallies: &mut Tallies, more: impl IntoIterator<Item = (Name, Tally)>) {
    for (name, more) in more {
        tallies.entry(name).or_default().add(&more);
    }
}
