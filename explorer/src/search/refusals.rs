//! Learns which events an engine refuses, so that a tree stops sending them.

use rand::RngExt;
use rustc_hash::FxHashMap;

use super::Rng;
use super::generator::{Actor, Generator};
use crate::math::Vec2;
use crate::scenario::Verb;

/// A class is held back once it is taken less than this share as often as its verb is. So a verb that is mostly refused,
/// such as a move that needs energy, is still sent: the few that are taken are the only test of it.
const HOPELESS_SHARE: f64 = 0.25;
/// Holding back a class that is often taken loses good events, so that is only done while many of all events are refused.
const DOUBTFUL_SHARE: f64 = 0.75;
const MANY_REFUSED: f64 = 0.11;
/// A rule may have exceptions, so some of a class are always sent.
const MIN_SENT: f64 = 0.05;
/// Each class starts as if this many of it had been taken.
const PRIOR_TAKEN: f64 = 1.5;
/// How deep a point is in the room that a body needs is told in this many steps.
const DEPTH_STEPS: f64 = 3.0;

/// How near a point is to a solid or the edge of the ground, to a fixed body and to a mobile one. 0 is clear of it.
type Depths = [u8; 3];

/// Events that an engine is likely to answer alike.
#[derive(Clone, Copy, PartialEq, Eq, Hash)]
pub(super) struct EventClass {
    verb: Verb,
    /// Of the body that it makes or acts on.
    kind: usize,
    depths: Depths,
}

#[derive(Default)]
struct Counts {
    sent: f64,
    taken: f64,
}

#[derive(Default)]
pub(super) struct Refusals {
    by_class: FxHashMap<EventClass, Counts>,
    by_verb: FxHashMap<Verb, Counts>,
    in_all: Counts,
    /// The new events of the current edge, each with its place in the scenario.
    pub pending: Vec<(usize, EventClass)>,
}

impl EventClass {
    pub fn with_no_point(verb: Verb, kind: usize) -> Self {
        Self { verb, kind, depths: [0; 3] }
    }
}

impl Generator<'_> {
    /// The class of an event that puts or sends a body of this kind to `point`.
    pub fn class_at(&self, verb: Verb, kind: usize, point: Vec2) -> EventClass {
        if !self.is_aimed() || self.refusals.in_all.taken == self.refusals.in_all.sent {
            // The depths are costly, and most engines refuse nothing.
            return EventClass::with_no_point(verb, kind);
        }
        let (space, world_index) = (self.space, &self.space.config.world_index);
        let (room, layer) = (self.radius_of(kind).max(space.world().spawn_clearance), world_index.kinds[kind].layer);
        let gap = |body: &Actor| body.at.distance(point) - body.radius * world_index.kinds[body.kind].outer_ratio;
        let [to_fixed, to_mobile] = [true, false].map(|is_fixed| {
            let bodies = self.actors.iter().filter(|body| verb == Verb::Spawn && body.is_fixed == is_fixed);
            bodies.map(gap).fold(room, f64::min)
        });
        let to_solid = match space.ground_marks.as_ref().filter(|_| space.axes.has_height()) {
            Some(marks) => {
                let feet = world_index.feet_at(kind, space.goal_point(kind, point.at_height(self.height)));
                let ground = world_index.ground(marks.kind);
                let node = ground.locate(&world_index.walkable(kind, layer), feet);
                node.map_or(0.0, |node| if ground.is_border(node) { room / 2.0 } else { room })
            }
            None => world_index.terrain(layer).distance(point, room),
        };
        let depth = |gap: f64| (DEPTH_STEPS * (1.0 - gap / room)).clamp(0.0, DEPTH_STEPS).ceil() as u8;
        EventClass { verb, kind, depths: [to_solid, to_fixed, to_mobile].map(depth) }
    }
}

impl Refusals {
    pub fn is_worth_sending(&self, class: EventClass, rng: &mut Rng) -> bool {
        let (Some(Counts { sent, taken }), Some(of_verb)) = (self.by_class.get(&class), self.by_verb.get(&class.verb))
        else {
            return true;
        };
        let share = (taken + PRIOR_TAKEN) / (sent * of_verb.taken / of_verb.sent + PRIOR_TAKEN);
        let is_wasteful = self.in_all.taken < (1.0 - MANY_REFUSED) * self.in_all.sent;
        share >= if is_wasteful { DOUBTFUL_SHARE } else { HOPELESS_SHARE }
            || rng.random_bool(share.powi(4).max(MIN_SENT))
    }

    /// The engine was sent the first `count` events of the edge's scenario, and refused those at these places.
    pub fn learn(&mut self, count: usize, refused: &[usize]) {
        for (place, class) in self.pending.drain(..).filter(|&(place, _)| place < count) {
            let (of_class, of_verb) =
                (self.by_class.entry(class).or_default(), self.by_verb.entry(class.verb).or_default());
            for Counts { sent, taken } in [of_class, of_verb, &mut self.in_all] {
                (*sent, *taken) = (*sent + 1.0, *taken + f64::from(!refused.contains(&place)));
            }
        }
    }
}
