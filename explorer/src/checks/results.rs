//! What the checks have seen: how often each was exercised, how near it came, and what broke.

use indexmap::IndexMap;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::Invariant;
use crate::scenario::{Name, Point};

/// A broken invariant.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, JsonSchema)]
#[non_exhaustive]
pub struct Violation {
    /// Its name, such as `stacking`.
    pub invariant: Name,
    /// The frame in which it broke.
    pub tick: u32,
    /// One sentence: who, where, when, the measure and the limit.
    pub message: String,
    /// Which way it broke, such as `head-on`. Failures with different causes are never grouped.
    #[serde(default)]
    pub cause: Name,
    /// Negative, and lower the worse it is.
    #[serde(default)]
    pub margin: f64,
    /// The ids of the bodies at fault.
    #[serde(default)]
    pub bodies: Vec<i64>,
    /// Where.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub at: Option<Point>,
}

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
}

/// By invariant.
pub type Tallies = IndexMap<Name, Tally>;

#[derive(Clone, Copy, Debug)]
struct Readings {
    exercised: u64,
    failures: u64,
    lowest: f64,
}

#[derive(Clone, Debug)]
pub(crate) struct CheckResults {
    /// The first of each invariant and cause.
    pub violations: Vec<Violation>,
    /// The rig's invariants, then the engine's own.
    readings: Vec<Readings>,
    own_names: Vec<Name>,
    /// How often a margin has come nearer to its limit than ever before.
    pub new_lows: u64,
}

const UNREAD: Readings = Readings { exercised: 0, failures: 0, lowest: f64::INFINITY };

/// A margin above this is no sign of anything.
const SAFE_MARGIN: f64 = 0.95;

/// An engine that invents names without end must not fill the memory.
const MAX_OWN_INVARIANTS: usize = 256;

impl Violation {
    /// One that no body is to blame for.
    pub(crate) fn new(invariant: &str, cause: &str, tick: u32, message: String) -> Self {
        Self {
            invariant: invariant.into(),
            cause: cause.into(),
            tick,
            message,
            margin: -1.0,
            bodies: Vec::new(),
            at: None,
        }
    }

    pub(crate) fn is_like(&self, other: &Self) -> bool {
        self.invariant == other.invariant && self.cause == other.cause
    }

    pub(crate) fn is(&self, invariant: Invariant) -> bool {
        self.invariant == invariant.name()
    }
}

impl Default for CheckResults {
    fn default() -> Self {
        Self { violations: Vec::new(), readings: vec![UNREAD; Invariant::COUNT], own_names: Vec::new(), new_lows: 0 }
    }
}

impl CheckResults {
    /// Takes `count` readings, of which `margin` is the lowest, and says whether it is broken.
    #[inline]
    pub fn read(&mut self, invariant: Invariant, count: u64, margin: f64) -> bool {
        self.read_slot(invariant as usize, count, margin)
    }

    #[inline]
    pub fn read_own(&mut self, name: &Name, margin: f64) -> bool {
        let slot = self.own_slot(name);
        slot.is_some_and(|slot| self.read_slot(slot, 1, margin)) || margin < 0.0
    }

    #[inline]
    fn own_slot(&mut self, name: &Name) -> Option<usize> {
        let place = self.own_names.iter().position(|own| own == name).unwrap_or(self.own_names.len());
        if place == self.own_names.len() && place < MAX_OWN_INVARIANTS {
            self.own_names.push(name.clone());
            self.readings.push(UNREAD);
        }
        (place < MAX_OWN_INVARIANTS).then_some(Invariant::COUNT + place)
    }

    #[inline]
    fn read_slot(&mut self, slot: usize, count: u64, margin: f64) -> bool {
        let readings = &mut self.readings[slot];
        readings.exercised += count;
        readings.failures += u64::from(margin < 0.0);
        if margin < readings.lowest {
            readings.lowest = margin;
            self.new_lows += u64::from(margin < SAFE_MARGIN);
        }
        margin < 0.0
    }

    pub fn has(&self, invariant: &str, cause: &str) -> bool {
        self.violations.iter().any(|seen| seen.invariant == invariant && seen.cause == cause)
    }

    pub fn record(&mut self, violation: Violation) {
        if !self.has(&violation.invariant, &violation.cause) && self.violations.len() < MAX_OWN_INVARIANTS {
            self.violations.push(violation);
        }
    }

    /// Takes one reading of an invariant that either holds or does not.
    pub fn settle(&mut self, invariant: Invariant, violation: Option<Violation>) {
        self.read(invariant, 1, violation.as_ref().map_or(1.0, |violation| violation.margin));
        violation.into_iter().for_each(|violation| self.record(violation));
    }

    /// Adds the readings of `other`, but not its violations.
    pub fn absorb(&mut self, other: &Self) {
        for (slot, theirs) in other.readings.iter().enumerate() {
            let own = slot.checked_sub(Invariant::COUNT);
            if let Some(slot) = own.map_or(Some(slot), |place| self.own_slot(&other.own_names[place])) {
                let ours = &mut self.readings[slot];
                (ours.exercised, ours.failures) = (ours.exercised + theirs.exercised, ours.failures + theirs.failures);
                ours.lowest = ours.lowest.min(theirs.lowest);
            }
        }
    }

    fn names(&self) -> impl Iterator<Item = Name> {
        Invariant::ALL
            .into_iter()
            .map(|invariant| Name::new_static(invariant.name()))
            .chain(self.own_names.iter().cloned())
    }

    /// How near each exercised invariant came to breaking.
    pub fn lowest(&self) -> impl Iterator<Item = (Name, f64)> {
        self.names()
            .zip(&self.readings)
            .filter(|(_, readings)| readings.exercised > 0)
            .map(|(name, readings)| (name, readings.lowest))
    }

    /// The same, of the engine's own invariants.
    pub fn own_lowest(&self) -> impl Iterator<Item = (&Name, f64)> {
        self.own_names.iter().zip(self.readings[Invariant::COUNT..].iter().map(|readings| readings.lowest))
    }

    pub fn tallies(&self) -> impl Iterator<Item = (Name, Tally)> {
        self.names().zip(&self.readings).map(|(name, &Readings { exercised, failures, lowest })| {
            (name, Tally { exercised, failures, worst_margin: Some(lowest).filter(|margin| margin.is_finite()) })
        })
    }
}

/// Adds `more` to `tallies`.
pub(crate) fn add_up(tallies: &mut Tallies, more: impl IntoIterator<Item = (Name, Tally)>) {
    for (name, more) in more {
        let tally = tallies.entry(name).or_default();
        tally.exercised += more.exercised;
        tally.failures += more.failures;
        tally.worst_margin = tally.worst_margin.into_iter().chain(more.worst_margin).reduce(f64::min);
    }
}
