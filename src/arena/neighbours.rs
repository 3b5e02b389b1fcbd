//! Who touches or is near whom, and what each troop feels of that.

use super::rules::Rules;
use super::steer::Steering;
use super::{Arena, Body, State, Team};
use crate::contact::{Contact, NEAR_GAP};
use crate::fault::{Fault, Faults};
use crate::geometry::{COMPASS, Direction, ONE, Vector, squared};

/// A troop at rest is left alone until it is this deep in another. Rounding leaves less.
pub(super) const REST_OVERLAP: i32 = 3;

/// An overlap that one tick of contact seldom ends.
const DEEP_OVERLAP: i32 = ONE / 5;

/// A troop that has neighbours, and what it feels of them in this tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mover {
    /// Its place among the bodies.
    pub index: u32,
    pub heading: Direction,
    pub team: Team,
    pub walks: bool,
    stands: bool,
    id: u32,
    radius: i32,
    mass: i32,
    /// Of two that meet, the greater goes first. 0 is no right of way.
    pub rank: u64,
    /// It is up against a troop that stands and fights.
    pub is_queued: bool,
    /// It is up against a troop that has right of way over it.
    pub must_yield: bool,
    pub deep_overlaps: i32,
    /// Its deepest overlap, and its deepest straight ahead, as fractions of the contact distance.
    pub depth: i32,
    pub depth_ahead: i32,
    pub steering: Steering,
}

impl Mover {
    #[inline]
    fn new(index: u32, body: &Body, rules: &Rules) -> Self {
        Self {
            index,
            heading: body.heading,
            team: body.team,
            walks: body.walks(),
            stands: body.state == State::Holding,
            id: body.id.0,
            radius: body.radius,
            mass: rules.kind(body.kind).mass,
            rank: body.rank(&rules.tuning),
            is_queued: false,
            must_yield: false,
            deep_overlaps: 0,
            depth: 0,
            depth_ahead: 0,
            steering: Steering::NONE,
        }
    }

    /// 1 for an even id, −1 for an odd one.
    #[inline]
    pub fn parity(&self) -> i32 {
        1 - 2 * (self.id % 2) as i32
    }

    /// A sign that both of a pair agree on, and that flips in the mirror.
    #[inline]
    pub fn shared_sign(&self, other: &Self) -> i32 {
        if self.id < other.id { self.team.sign() } else { other.team.sign() }
    }

    /// The way out of an exact overlap. Parity alone would leave two even ids together, so those
    /// part along a line that depends on both.
    fn tie_break(&self, other: &Self, faults: Faults) -> Direction {
        if faults.has(Fault::NoSeparation) || faults.has(Fault::ParityOnly) && self.parity() == other.parity() {
            return Direction::NONE;
        }
        if self.parity() != other.parity() {
            return Direction { x: self.parity() * ONE, y: 0 };
        }
        // Seven sixteenths of a turn apart, so that ids in a row fan out evenly.
        let spoke = |mover: &Self| COMPASS[(mover.id / 2 % 16 * 7 % 16) as usize].times(ONE);
        let apart = spoke(self) - spoke(other) + Vector::new(0, if self.id < other.id { 1 } else { -1 });
        apart.direction().flip_y(self.shared_sign(other))
    }

    /// Two that are deep in each other part a little sideways. A packed line then buckles, where it would bounce to and fro.
    #[inline]
    fn askew(&self, other: &Self, normal: Direction) -> Direction {
        normal.turned(COMPASS[1].flip_y(self.shared_sign(other) * self.parity() * other.parity()))
    }

    /// `away` is from `other`. A crowd's branches cannot be predicted, so this has none.
    #[inline(always)]
    fn touch(&mut self, other: &Self, away: Direction, overlap: i32) {
        let ahead = -(away.x * self.heading.x + away.y * self.heading.y) >> ONE.ilog2();
        let is_blocked = (ahead > 0) & (overlap > -NEAR_GAP);
        self.deep_overlaps += i32::from(overlap > DEEP_OVERLAP);
        self.depth = self.depth.max(overlap);
        self.depth_ahead = self.depth_ahead.max((overlap.max(0) * ahead) >> ONE.ilog2());
        self.must_yield |= is_blocked & (other.rank > self.rank);
        self.is_queued |= is_blocked & other.stands;
    }
}

impl Arena {
    /// Finds the neighbours once, for both steering and contact.
    pub(super) fn meet_neighbours(&mut self) {
        self.list_near_pairs();
        let (scratch, rules) = (&mut self.scratch, &*self.rules);
        scratch.solver.clear();
        scratch.mover_places.resize(self.bodies.len(), None);
        for &index in scratch.near_pairs.as_flattened() {
            scratch.mover_places[index as usize] = Some(0);
        }
        // In the order of storage, since a large pool of bodies is slow to read at random.
        for ((index, body), place) in (0..).zip(&self.bodies).zip(&mut scratch.mover_places) {
            if let Some(place) = place {
                *place = scratch.movers.len() as u32;
                scratch.movers.push(Mover::new(index, body, rules));
            }
        }
        for pair in &scratch.near_pairs {
            let discs = pair.map(|index| scratch.mover_places[index as usize].unwrap_or_default());
            let Ok([a, b]) = scratch.movers.get_disjoint_mut(discs.map(|place| place as usize)) else { continue };
            let line = scratch.extents[pair[0] as usize].0 - scratch.extents[pair[1] as usize].0;
            let (normal, distance) = match line.polar() {
                (_, 0) => (a.tie_break(b, self.faults), 0),
                (normal, distance) if 2 * distance < a.radius + b.radius => (a.askew(b, normal), distance),
                straight => straight,
            };
            let (contact, overlap) = Contact::new(discs, [a.mass, b.mass], normal, a.radius + b.radius, distance);
            scratch.solver.contacts.push(contact);
            a.touch(b, normal, overlap);
            b.touch(a, -normal, overlap);
            if scratch.is_steering_tick && a.walks | b.walks {
                Steering::note([a, b], normal, [distance, overlap], &rules.tuning, self.faults);
            }
        }
    }

    #[inline]
    fn list_near_pairs(&mut self) {
        self.list_pairs();
        let (scratch, tuning) = (&mut self.scratch, &self.rules.tuning);
        let extent = |body: &Body| {
            let range = body.radius * tuning.steer_range_percent / 100;
            let travel = if body.state == State::Moving { body.speed } else { -REST_OVERLAP };
            let is_calm = !scratch.is_steering_tick & (body.state != State::Forced) & body.exit.is_none();
            (body.at, if is_calm { (body.radius + travel + 2 * body.last_push.taxicab()).min(range) } else { range })
        };
        scratch.extents.clear();
        scratch.extents.extend(self.bodies.iter().map(extent));
        // Every pair is written, and only those that are near are kept, which takes no branch.
        scratch.near_pairs.resize(scratch.pairs.len(), [0; 2]);
        let mut count = 0;
        for &pair in &scratch.pairs {
            let [(a, own), (b, other)] = pair.map(|index| scratch.extents[index as usize]);
            scratch.near_pairs[count] = pair;
            count += usize::from(a.distance_squared(b) < squared(own + other));
        }
        scratch.near_pairs.truncate(count);
    }
}
