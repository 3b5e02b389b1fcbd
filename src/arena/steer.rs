//! How neighbours bend and slow a troop's walk, and who is in contact with whom.

use std::hint::select_unpredictable;

use super::rules::{Rules, Tuning};
use super::{Arena, Body, State, Team};
use crate::contact::{Contact, SLOP};
use crate::fault::{Fault, Faults};
use crate::geometry::{COMPASS, Direction, ONE, Vector, fraction, scale, squared};

/// Within this sine of dead ahead, the geometry is too faint to choose a passing side.
const HEAD_ON: i32 = ONE / 8;

/// Two that stand, and that contact did not move in the last tick, are left alone at up to this overlap.
pub(super) const REST_OVERLAP: i32 = 3 * SLOP;

/// A troop that has neighbours, and what it feels of them in this tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mover {
    /// Its place among the bodies.
    pub index: u32,
    heading: Direction,
    id: u32,
    mass: i32,
    priority: i32,
    team: Team,
    walks: bool,
    stands: bool,
    /// It waits behind a troop that stands and fights, which is no jam.
    pub is_queued: bool,
    /// It is up against a troop that has right of way over it.
    pub must_yield: bool,
    was_yielding: bool,
    /// Its deepest overlap, as a fraction of the contact distance.
    pub depth: i32,
    /// The two nearest allies, nearest first.
    allies: [Ally; 2],
    /// How hard those that oppose it turn it to the left.
    passing: i32,
    /// Its deepest overlap straight ahead.
    depth_ahead: i32,
}

/// The distance of an ally and its push, packed so that the nearer is the lesser. Keeping the least
/// two then takes no branch, and which comes first does not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Ally(u64);

/// Two neighbours. The shares are fractions of [`ONE`], and the same for both.
#[derive(Clone, Copy)]
struct Encounter {
    distance: i32,
    /// From 0 at the edge of the range to 1 on one point.
    nearness: i32,
    /// From 0 where they touch to 1 on one point.
    depth: i32,
    /// 1 if they touch, and head in opposite ways or one stands. 0 at the edge of the range, or if they head alike.
    opposition: i32,
}

impl Ally {
    const NONE: Self = Self(u64::MAX << 32);

    #[inline]
    fn new(distance: i32, push: Vector) -> Self {
        Self((distance as u64) << 32 | u64::from(push.x as u16) << 16 | u64::from(push.y as u16))
    }

    /// Forward, and to the left as team 0 has it.
    #[inline]
    fn push(self) -> Vector {
        Vector::new(((self.0 >> 16) as i16).into(), (self.0 as i16).into())
    }
}

impl Encounter {
    #[inline]
    fn new(a: &Mover, b: &Mover, distance: i32, depth: i32, tuning: &Tuning) -> Self {
        let margin = ONE * (tuning.steer_range_percent - 100) / 100;
        let inside = (depth + margin).max(0);
        let against = if a.walks & b.walks { (-a.heading.cosine(b.heading)).max(0) } else { ONE };
        Self {
            distance,
            nearness: fraction(inside, ONE + margin),
            depth: depth.max(0),
            opposition: both(against, fraction(inside.min(margin), margin)),
        }
    }
}

/// The product of two fractions that are not negative.
#[inline]
fn both(a: i32, b: i32) -> i32 {
    (a as u32 * b as u32 / ONE as u32) as i32
}

impl Mover {
    #[inline]
    fn new(index: u32, body: &Body, rules: &Rules) -> Self {
        Self {
            index,
            heading: body.heading,
            id: body.id.0,
            mass: rules.kind(body.kind).mass,
            priority: body.delay.priority(&rules.tuning),
            team: body.team,
            walks: body.walks(),
            stands: body.state == State::Holding,
            is_queued: false,
            must_yield: false,
            was_yielding: body.delay.is_yielding(),
            depth: 0,
            allies: [Ally::NONE; 2],
            passing: 0,
            depth_ahead: 0,
        }
    }

    /// 1 for an even id, −1 for an odd one.
    #[inline]
    fn parity(&self) -> i32 {
        1 - 2 * (self.id % 2) as i32
    }

    /// A sign that both of a pair agree on, and that flips in the mirror.
    #[inline]
    fn shared_sign(&self, other: &Self) -> i32 {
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

    /// Whether it has right of way over `other`. The earlier id wins a tie.
    #[inline]
    fn goes_before(&self, other: &Self) -> bool {
        (self.priority > 0) & (self.priority + i32::from(self.id < other.id) > other.priority)
    }

    /// `away` is from `other`. A crowd's branches cannot be predicted, so this has almost none.
    #[inline(always)]
    fn feel(&mut self, other: &Self, away: Direction, encounter: Encounter, faults: Faults) {
        let (mut forward, leftward) = (away.cosine(self.heading), away.cosine(self.heading.left()));
        let mut push =
            Vector::new(forward * encounter.nearness, leftward * encounter.nearness * self.team.sign()) / ONE;
        if encounter.distance == 0 {
            (forward, push) = (0, Vector::new(0, ONE * self.parity()));
        }
        let is_ally = self.team == other.team;
        let ally = select_unpredictable(is_ally, Ally::new(encounter.distance, push), Ally::NONE);
        self.allies = [self.allies[0].min(ally), self.allies[1].min(self.allies[0].max(ally))];
        if faults.has(Fault::UncappedPush) {
            self.passing += ally.push().y * self.team.sign();
        }
        let ahead = (-forward).max(0);
        let side = (leftward * (ONE / HEAD_ON) + self.shared_sign(other) * ONE / 2).clamp(-ONE, ONE);
        self.depth_ahead = self.depth_ahead.max(both(encounter.depth, ahead));
        self.passing += side * both(encounter.opposition, ahead) / ONE;
        let is_blocked = (forward < 0) & (encounter.nearness > ONE / 8);
        self.must_yield |= is_blocked & other.goes_before(self);
        self.is_queued |= is_blocked & other.stands;
    }

    #[inline]
    pub fn goes_first(&self) -> bool {
        self.walks & (self.priority > 0) & !(self.must_yield | self.was_yielding)
    }

    /// The way that it wants to walk, and the fraction of its speed that it has room for.
    #[inline]
    pub fn course(&self, tuning: &Tuning, faults: Faults) -> (Direction, i32) {
        if faults.has(Fault::NoSeparation) {
            return (self.heading, ONE);
        }
        // It walks on until the one in its way cannot bear it. Others stop well short of that.
        let stop_depth = ONE * tuning.bearable_overlap_percent / 100;
        if self.goes_first() {
            return (self.heading, (ONE - fraction(self.depth_ahead, stop_depth * 5 / 4)).max(0));
        }
        let sum = self.allies[0].push() + self.allies[1].push();
        let spacing = Vector::new(sum.x * tuning.steer_forward_percent / 100, sum.y * self.team.sign()).at_most(ONE);
        let most = if faults.has(Fault::UncappedPush) { 8 * ONE } else { ONE };
        let passing = if faults.has(Fault::NoPassingSide) { 0 } else { self.passing.clamp(-most, most) };
        let forward = ONE + spacing.x * tuning.steer_percent / 100;
        let bent = Vector::new(forward, (spacing.y * tuning.steer_percent + passing * tuning.pass_percent) / 100);
        let pace = (ONE - fraction(self.depth_ahead, stop_depth * 2 / 3)).max(0);
        (self.heading.turned(bent.direction()), pace)
    }
}

impl Body {
    /// Turns toward `course`, and gives its step. It slows while it faces another way, so it does not swing wide.
    #[inline]
    pub(super) fn walk(&mut self, (course, pace): (Direction, i32), tuning: &Tuning) -> Vector {
        let turn = Direction { x: course.cosine(self.facing), y: course.cosine(self.facing.left()) };
        if self.facing == Direction::NONE || 100 * turn.y.abs() <= tuning.turn_percent * turn.x {
            self.facing = course;
            return course.times(scale(self.speed, pace));
        }
        let side = if turn.y == 0 { self.team.sign() } else { turn.y.signum() };
        self.facing = self.facing.offset(ONE, ONE * side * tuning.turn_percent / 100).direction();
        self.facing.times(scale(self.speed, both(pace, course.cosine(self.facing).max(0))))
    }
}

impl Arena {
    /// Finds the neighbours once, for both steering and contact.
    pub(super) fn steer(&mut self) {
        self.list_pairs();
        let (scratch, tuning) = (&mut self.scratch, &self.rules.tuning);
        scratch.solver.clear();
        scratch.mover_places.resize(self.bodies.len(), None);
        for pair in &scratch.pairs {
            let [first, second] = pair.map(|index| &self.bodies[index as usize]);
            let (line, touching) = (first.at - second.at, first.radius + second.radius);
            let range = touching * tuning.steer_range_percent / 100;
            // Two at rest feel nothing of each other until they overlap.
            let stand = first.is_at_rest() & second.is_at_rest();
            if line.length_squared() >= squared(if stand { touching - REST_OVERLAP } else { range }) {
                continue;
            }
            let mut place = |index: u32, body: &Body| {
                *scratch.mover_places[index as usize].get_or_insert_with(|| {
                    scratch.movers.push(Mover::new(index, body, &self.rules));
                    scratch.movers.len() as u32 - 1
                })
            };
            let discs = [place(pair[0], first), place(pair[1], second)];
            let Ok([a, b]) = scratch.movers.get_disjoint_mut(discs.map(|place| place as usize)) else { continue };
            let (normal, distance) = if line == Vector::ZERO { (a.tie_break(b, self.faults), 0) } else { line.polar() };
            let (contact, depth) = Contact::new(discs, [a.mass, b.mass], normal, touching, distance);
            scratch.solver.contacts.push(contact);
            (a.depth, b.depth) = (a.depth.max(depth), b.depth.max(depth));
            if a.walks | b.walks {
                let encounter = Encounter::new(a, b, distance, depth, tuning);
                a.feel(b, normal, encounter, self.faults);
                b.feel(a, -normal, encounter, self.faults);
            }
        }
    }
}
