//! How neighbours bend a troop's course, and how it turns to follow that.

use std::hint::select_unpredictable;

use super::Body;
use super::neighbours::Mover;
use super::rules::Tuning;
use crate::fault::{Fault, Faults};
use crate::geometry::{Direction, ONE, Vector, fraction, scale};

/// Within this sine of dead ahead, the geometry is too faint to choose a passing side alone.
const HEAD_ON: i32 = ONE / 8;

/// What bends a troop's course.
#[derive(Clone, Copy, Debug)]
pub(super) struct Steering {
    /// The two nearest allies, nearest first.
    allies: [Ally; 2],
    /// How hard those that oppose it turn it to the left.
    passing: i32,
}

/// The distance of an ally and its push, packed so that the nearer is the lesser. Keeping the least
/// two then takes no branch, and which comes first does not matter.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct Ally(u64);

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

impl Steering {
    pub const NONE: Self = Self { allies: [Ally::NONE; 2], passing: 0 };

    /// Lets each of two neighbours feel the other. `normal` is from the second to the first.
    #[inline]
    pub fn note(
        [a, b]: [&mut Mover; 2],
        normal: Direction,
        [distance, overlap]: [i32; 2],
        tuning: &Tuning,
        faults: Faults,
    ) {
        let margin = ONE * (tuning.steer_range_percent - 100) / 100;
        let inside = (overlap + margin).max(0);
        // From 0 at the edge of the range to 1 on one point.
        let nearness = fraction(inside, ONE + margin);
        // 1 if they touch, and head in opposite ways or one stands.
        let against = if a.walks & b.walks { (-a.heading.cosine(b.heading)).max(0) } else { ONE };
        let opposition = against * inside.min(margin) / margin;
        let (are_allies, shared_sign) = (a.team == b.team, a.shared_sign(b));
        for (own, away) in [(a, normal), (b, -normal)] {
            let (forward, leftward) = (away.cosine(own.heading), away.cosine(own.heading.left()));
            let push = match distance {
                0 => Vector::new(0, ONE * own.parity()),
                _ => Vector::new(forward * nearness, leftward * nearness * own.team.sign()) / ONE,
            };
            let ally = select_unpredictable(are_allies, Ally::new(distance, push), Ally::NONE);
            let Self { allies, passing } = &mut own.steering;
            *allies = [allies[0].min(ally), allies[1].min(allies[0].max(ally))];
            let side = (leftward * (ONE / HEAD_ON) + shared_sign * ONE / 2).clamp(-ONE, ONE);
            *passing += side * (opposition * (-forward).max(0) / ONE) / ONE;
            if faults.has(Fault::UncappedPush) {
                *passing += ally.push().y * own.team.sign();
            }
        }
    }
}

impl Body {
    #[inline]
    pub(super) fn bend_course(&mut self, Steering { allies, passing }: Steering, tuning: &Tuning, faults: Faults) {
        let sum = allies[0].push() + allies[1].push();
        let spacing = Vector::new(sum.x * tuning.steer_forward_percent / 100, sum.y * self.team.sign()).at_most(ONE);
        let most = if faults.has(Fault::UncappedPush) { 8 * ONE } else { ONE };
        let passing = if faults.has(Fault::NoPassingSide) { 0 } else { passing.clamp(-most, most) };
        let forward = ONE + spacing.x * tuning.steer_percent / 100;
        let bent = Vector::new(forward, (spacing.y * tuning.steer_percent + passing * tuning.pass_percent) / 100);
        self.course = self.heading.turned(bent.direction());
    }

    /// Turns toward its course, and gives its step. It slows while it faces another way, so it does not swing wide.
    #[inline]
    pub(super) fn walk(&mut self, mut speed: i32, tuning: &Tuning) -> Vector {
        if self.facing != self.course {
            let turn = Direction { x: self.course.cosine(self.facing), y: self.course.cosine(self.facing.left()) };
            // One that has not walked faces no way, which passes this.
            if 100 * turn.y.abs() <= tuning.turn_percent * turn.x {
                self.facing = self.course;
            } else {
                let side = if turn.y == 0 { self.team.sign() } else { turn.y.signum() };
                self.facing = self.facing.offset(ONE, ONE * side * tuning.turn_percent / 100).direction();
                speed = scale(speed, self.course.cosine(self.facing).max(0));
            }
        }
        self.facing.times(speed)
    }
}
