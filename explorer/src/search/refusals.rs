//! Learns which events an engine refuses, so that a tree stops sending them.

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::Rng;
use crate::scenario::Verb;

/// A class is held back once this share of it has been refused.
const HOPELESS_SHARE: f64 = 0.6;
/// A rule may have exceptions, so some of a class are always sent.
const MAX_HELD_BACK: f64 = 0.95;

/// Events that an engine is likely to answer alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct EventClass {
    pub verb: Verb,
    /// Of the body that it makes or acts on.
    pub kind: usize,
    /// A body of that kind would touch a solid at its point, or be too near another body.
    pub is_at_solid: bool,
    pub is_at_body: bool,
}

#[derive(Clone, Copy, Default)]
struct Answers {
    sent: u32,
    refused: u32,
}

#[derive(Default)]
pub(super) struct Refusals {
    answers: FxHashMap<EventClass, Answers>,
    /// The new events of the current edge, each with its place in the scenario.
    pub pending: Vec<(usize, EventClass)>,
}

impl EventClass {
    pub fn with_no_point(verb: Verb, kind: usize) -> Self {
        Self { verb, kind, is_at_solid: false, is_at_body: false }
    }
}

impl Refusals {
    pub fn is_worth_sending(&self, class: EventClass, rng: &mut Rng) -> bool {
        let Answers { sent, refused } = self.answers.get(&class).copied().unwrap_or_default();
        let share = f64::from(refused) / f64::from(sent + 1);
        share < HOPELESS_SHARE || !rng.random_bool(share.sqrt().min(MAX_HELD_BACK))
    }

    /// The engine was sent the first `count` events of the edge's scenario, and refused those at these places.
    pub fn learn(&mut self, count: usize, refused: &[usize]) {
        for (place, class) in self.pending.drain(..).filter(|&(place, _)| place < count) {
            let answers = self.answers.entry(class).or_default();
            answers.sent += 1;
            answers.refused += u32::from(refused.contains(&place));
        }
    }
}
