//! How neighbours bend and slow a troop's walk.

use std::hint::select_unpredictable;

use super::crush::Crush;
use super::fetch::{BATCH, fetch_ahead};
use super::rules::Tuning;
use super::{Arena, Body, State, Team};
use crate::contact::{Contact, SLOP};
use crate::fault::{Fault, Faults};
use crate::geometry::{COMPASS, Direction, ONE, Vector, fraction, scale, squared};

/// Within this sine of dead ahead, the geometry is too faint to choose a passing side.
const HEAD_ON: i32 = ONE / 16;

/// A troop that has neighbours, and what it feels of them in this tick.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mover {
    /// Its place among the bodies.
    pub index: usize,
    pub heading: Direction,
    id: u32,
    mass: i32,
    stalls: u8,
    team: Team,
    walks: bool,
    stands: bool,
    /// It waits behind a troop that stands and fights, which is no jam.
    pub is_queued: bool,
    /// It forces its way on, and no contact moves it. Of two that meet, only the earlier does, or they would pass
    /// through each other.
    pub shoulders: bool,
    means_to_shoulder: bool,
    /// The quarters of its radius that it goes to leave a crush.
    pub squeeze: i32,
    /// The two nearest allies, nearest first.
    allies: [Ally; 2],
    /// How hard those that oppose it turn it to the left.
    passing: i32,
    /// The share of its speed that it gives up to those it already overlaps.
    yielding: i32,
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
    /// From 0 at the edge of the range to 1 where they touch.
    closeness: i32,
    /// From 0 where they touch to 1 where a troop stops walking into the other.
    pressure: i32,
    /// 1 if they head in opposite ways or one stands, and 0 unless they head against each other.
    opposition: i32,
    is_touching: bool,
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
    fn new(a: &Mover, b: &Mover, distance: i32, [touching, range]: [i32; 2], tuning: &Tuning) -> Self {
        let (inside, depth) = ((range - distance).max(0), (touching - distance).max(0));
        Self {
            distance,
            nearness: fraction(inside, range),
            closeness: fraction(inside, (range - touching).max(1)).min(ONE),
            pressure: fraction(depth, (touching * tuning.yield_depth_percent / 100).max(1)).min(4 * ONE),
            opposition: if a.walks & b.walks { (-a.heading.cosine(b.heading)).max(0) } else { ONE },
            is_touching: distance * 10 < touching * 11,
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
    fn new(index: usize, body: &Body, mass: i32) -> Self {
        Self {
            index,
            heading: body.heading,
            id: body.id.0,
            mass,
            stalls: body.patience.stalls,
            shoulders: body.patience.shoulders,
            means_to_shoulder: body.patience.shoulders,
            squeeze: 0,
            is_queued: false,
            team: body.team,
            walks: body.state == State::Moving && body.exit.is_none(),
            stands: body.state == State::Holding,
            allies: [Ally::NONE; 2],
            passing: 0,
            yielding: 0,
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

    /// Between two that walk, the one that has been stalled for longer is much the heavier.
    #[inline]
    fn masses(&self, other: &Self) -> [i32; 2] {
        if self.stalls | other.stalls == 0 || !self.walks || !other.walks {
            return [self.mass, other.mass];
        }
        if (self.stalls, other.id) > (other.stalls, self.id) { [63, 1] } else { [1, 63] }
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
        let side = select_unpredictable(leftward.abs() < HEAD_ON, self.shared_sign(other), leftward.signum());
        self.yielding = self.yielding.max(both(encounter.pressure, ahead));
        self.passing += side * both(both(encounter.closeness, encounter.opposition), ahead);
        self.is_queued |= other.stands & encounter.is_touching;
    }

    /// The step that it takes by itself.
    #[inline]
    pub fn walk(&self, body: &mut Body, tuning: &Tuning, faults: Faults) -> Vector {
        if faults.has(Fault::NoSeparation) {
            body.lean = 0;
            return self.heading.times(body.speed);
        }
        let sum = self.allies[0].push() + self.allies[1].push();
        let spacing = Vector::new(sum.x * tuning.steer_forward_percent / 100, sum.y * self.team.sign()).at_most(ONE);
        let most = if faults.has(Fault::UncappedPush) { 8 * ONE } else { ONE };
        let passing = if faults.has(Fault::NoPassingSide) { 0 } else { self.passing.clamp(-most, most) };
        // Averaging over ticks keeps it from swerving to and fro between two that block it.
        body.lean = (body.lean + passing * tuning.pass_percent / 100) / 2;
        let forward = ONE + spacing.x * tuning.steer_percent / 100;
        let bent = Vector::new(forward, spacing.y * tuning.steer_percent / 100 + body.lean).direction();
        let ahead = scale(bent.x, (ONE - self.yielding).max(0));
        self.heading.turned(Direction { x: ahead, y: bent.y }).times(body.speed)
    }
}

impl Arena {
    /// Finds the neighbours once, for both steering and contact.
    pub(super) fn steer(&mut self) {
        self.list_pairs();
        let (scratch, tuning) = (&mut self.scratch, &self.rules.tuning);
        let has_crushes = !self.crushes.is_empty();
        scratch.solver.clear();
        scratch.mover_places.resize(self.bodies.len(), None);
        for (number, pair) in scratch.pairs.iter().enumerate() {
            if number % BATCH == 0 {
                let indices = scratch.pairs[number..].iter().take(BATCH).flatten().map(|&index| index as usize);
                let read = |body: &Body| {
                    (body.at, body.radius, body.heading, body.state, body.exit.is_some(), body.patience.stalls)
                };
                fetch_ahead(
                    self.bodies.len(),
                    indices.map(|index| (read(&self.bodies[index]), scratch.mover_places[index])),
                );
            }
            let [first, second] = pair.map(|index| &self.bodies[index as usize]);
            let (line, touching) = (first.at - second.at, first.radius + second.radius);
            let range = touching * tuning.steer_range_percent / 100;
            // Two that stand feel nothing of each other until they overlap.
            let stand = (first.state == State::Holding) & (second.state == State::Holding);
            if line.length_squared() >= squared(if stand { touching - SLOP } else { range }) {
                continue;
            }
            let mut place = |index: u32, body: &Body| {
                *scratch.mover_places[index as usize].get_or_insert_with(|| {
                    scratch.movers.push(Mover::new(index as usize, body, self.rules.kind(body.kind).mass));
                    scratch.movers.len() as u32 - 1
                })
            };
            let places = [place(pair[0], first), place(pair[1], second)];
            let Ok([a, b]) = scratch.movers.get_disjoint_mut(places.map(|place| place as usize)) else { continue };
            let (away, distance) = if line == Vector::ZERO { (a.tie_break(b, self.faults), 0) } else { line.polar() };
            if distance < touching + first.speed + second.speed || has_crushes {
                scratch.solver.add_contact(Contact::new(places, a.masses(b), away, touching, touching - distance));
            }
            if away != Direction::NONE {
                scratch.crushes.extend(Crush::between([a.id, b.id], places, touching, distance));
            }
            if a.means_to_shoulder & b.means_to_shoulder {
                if a.id < b.id { b.shoulders = false } else { a.shoulders = false }
            }
            if a.walks | b.walks {
                let encounter = Encounter::new(a, b, distance, [touching, range], tuning);
                a.feel(b, away, encounter, self.faults);
                b.feel(a, -away, encounter, self.faults);
            }
        }
    }
}
