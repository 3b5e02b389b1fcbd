//! How neighbours bend and slow a troop's walk.

use super::crush::Crush;
use super::rules::Tuning;
use super::target::LAYERS;
use super::{Arena, Body, State, Team};
use crate::contact::Contact;
use crate::fault::{Fault, Faults};
use crate::geometry::{COMPASS, Direction, ONE, Point, Vector, fraction, scale};

/// Within this sine of dead ahead, the geometry is too faint to choose a passing side.
const HEAD_ON: i32 = ONE / 16;

/// What one body does in this tick, and what it feels of its neighbours.
#[derive(Clone, Copy, Debug)]
pub(super) struct Mover {
    at: Point,
    pub heading: Direction,
    id: u32,
    radius: i32,
    mass: i32,
    stalls: u8,
    team: Team,
    walks: bool,
    stands: bool,
    pub has_neighbour: bool,
    /// It waits behind a troop that stands and fights, which is no jam.
    pub is_queued: bool,
    /// How many lasting crushes it is the one to leave.
    pub squeeze: i32,
    /// The two nearest allies, nearest first.
    allies: [Ally; 2],
    /// How hard those that oppose it turn it to the left.
    passing: i32,
    /// The share of its speed that it gives up to those it already overlaps.
    yielding: i32,
}

#[derive(Clone, Copy, Debug)]
struct Ally {
    /// Distance, then id.
    rank: u64,
    forward: i32,
    leftward: i32,
}

/// Two neighbours, as the first sees them.
#[derive(Clone, Copy)]
struct Encounter {
    away: Direction,
    distance: i32,
    touching: i32,
}

impl Mover {
    #[inline]
    pub fn new(body: &Body, mass: i32, heading: Direction) -> Self {
        Self {
            at: body.at,
            heading,
            id: body.id.0,
            radius: body.radius,
            mass,
            stalls: body.patience.stalls,
            squeeze: 0,
            is_queued: false,
            team: body.team,
            walks: body.state == State::Moving && body.exit.is_none(),
            stands: body.state == State::Holding,
            has_neighbour: false,
            allies: [Ally { rank: u64::MAX, forward: 0, leftward: 0 }; 2],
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

    #[inline]
    fn feel(&mut self, other: &Self, encounter: Encounter, tuning: &Tuning, faults: Faults) {
        let Encounter { away, distance, touching } = encounter;
        let (forward, leftward) = (away.cosine(self.heading), away.cosine(self.heading.left()));
        let range = touching * tuning.steer_range_percent / 100;
        self.is_queued |= other.stands && distance * 10 < touching * 11;
        if self.team == other.team {
            let rank = (distance as u64) << 32 | u64::from(other.id);
            if rank < self.allies[1].rank || faults.has(Fault::UncappedPush) {
                let weight = fraction((range - distance).max(0), range);
                let ally = match distance {
                    0 => Ally { rank, forward: 0, leftward: ONE * self.parity() * self.team.sign() },
                    _ => Ally { rank, forward: scale(forward, weight), leftward: scale(leftward, weight) },
                };
                self.note_ally(ally, faults);
            }
        }
        if forward >= 0 || distance == 0 {
            return;
        }
        if distance < touching {
            let depth = fraction(touching - distance, (touching * tuning.yield_depth_percent / 100).max(1));
            self.yielding = self.yielding.max(scale(depth, -forward).min(ONE));
        }
        let opposition = if other.walks { -self.heading.cosine(other.heading) } else { ONE };
        if opposition > 0 && !faults.has(Fault::NoPassingSide) {
            let closeness = fraction((range - distance).max(0), (range - touching).max(1)).min(ONE);
            let side = if leftward.abs() < HEAD_ON { self.shared_sign(other) } else { leftward.signum() };
            self.passing += side * scale(scale(closeness, opposition), -forward);
        }
    }

    #[inline]
    fn note_ally(&mut self, ally: Ally, faults: Faults) {
        let [first, second] = &mut self.allies;
        if faults.has(Fault::UncappedPush) {
            (first.forward, first.leftward) = (first.forward + ally.forward, first.leftward + ally.leftward);
        } else if ally.rank < first.rank {
            (*first, *second) = (ally, *first);
        } else {
            *second = ally;
        }
    }

    /// The step that it takes by itself.
    #[inline]
    pub fn walk(&self, body: &mut Body, tuning: &Tuning, faults: Faults) -> Vector {
        if !self.has_neighbour || faults.has(Fault::NoSeparation) {
            body.lean = 0;
            return self.heading.times(body.speed);
        }
        let [first, second] = self.allies;
        let forward = (first.forward + second.forward) * tuning.steer_forward_percent / 100;
        let spacing = Vector::new(forward, first.leftward + second.leftward);
        let spacing = if faults.has(Fault::UncappedPush) { spacing } else { spacing.at_most(ONE) };
        // Averaging over ticks keeps it from swerving to and fro between two that block it.
        body.lean = (body.lean + self.passing.clamp(-ONE, ONE) * tuning.pass_percent / 100) / 2;
        let forward = ONE + spacing.x * tuning.steer_percent / 100;
        let bent = Vector::new(forward, spacing.y * tuning.steer_percent / 100 + body.lean).direction();
        let step = self.heading.offset(scale(bent.x, ONE - self.yielding), bent.y);
        Vector::new(scale(body.speed, step.x), scale(body.speed, step.y))
    }
}

impl Arena {
    /// Finds the neighbours once, for both steering and contact.
    pub(super) fn steer(&mut self) {
        let (scratch, tuning) = (&mut self.scratch, &self.rules.tuning);
        scratch.grid.pairs(LAYERS, &mut scratch.pairs);
        scratch.solver.clear();
        let is_throng = scratch.troops > tuning.throng_troops;
        for &pair in &scratch.pairs {
            let Ok([a, b]) = scratch.movers.get_disjoint_mut(pair.map(|index| index as usize)) else { continue };
            let (away, distance) = if a.at == b.at { (a.tie_break(b, self.faults), 0) } else { (a.at - b.at).polar() };
            let touching = a.radius + b.radius;
            scratch.solver.add_contact(Contact::new(pair, a.masses(b), away, touching, touching - distance));
            (a.has_neighbour, b.has_neighbour) = (true, true);
            if !is_throng && away != Direction::NONE {
                scratch.crushes.extend(Crush::between([a.id, b.id], pair, touching, distance));
            }
            if a.walks {
                a.feel(b, Encounter { away, distance, touching }, tuning, self.faults);
            }
            if b.walks {
                b.feel(a, Encounter { away: -away, distance, touching }, tuning, self.faults);
            }
        }
    }
}
