//! One tank, and how it drives.

use super::map::{Start, tile_of};
use super::rules::Rules;
use crate::fault::{Fault, Faults};
use crate::geometry::{Direction, ONE, Point, Vector};

/// Velocities are counted in this many parts of a unit per tick.
pub const FINE: i32 = 256;

/// Half steps of Bolo's 256 headings, since the slowest turn is a half.
pub(super) const HEADINGS: usize = 512;

/// Clockwise on the screen from east, each the last turned by a 512th in 40-bit fractions.
static DIRECTIONS: [Direction; HEADINGS] = {
    const STEP: (i128, i128) = (1_099_428_836_573, 13_492_698_906);
    let (mut all, mut x, mut y, mut index) = ([Direction::NONE; HEADINGS], (ONE as i128) << 40, 0, 0);
    while index < HEADINGS {
        all[index] = Direction { x: ((x + (1 << 39)) >> 40) as i32, y: ((y + (1 << 39)) >> 40) as i32 };
        (x, y, index) = ((x * STEP.0 - y * STEP.1) >> 40, (x * STEP.1 + y * STEP.0) >> 40, index + 1);
    }
    all
};

/// Names a tank. Ids rise and are never used again.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct TankId(pub u32);

/// A tank on the map.
#[derive(Clone, Copy, Debug)]
#[non_exhaustive]
pub struct Tank {
    /// Its id.
    pub id: TankId,
    /// Its place in [`Rules::kinds`].
    pub kind: usize,
    /// Its centre.
    pub at: Point,
    /// The direction that it is steered in, or zero.
    pub input: Vector,
    /// Of its drive, in quarter units per tick.
    pub speed_quarters: i32,
    /// The velocity from bounces and pushes, in [`FINE`] parts.
    pub bounce: Vector,
    /// It shared a start, and passes through other tanks until it is clear of them.
    pub is_no_clip: bool,
    heading: usize,
    /// The part of a unit that it has gone beyond `at`, so that a slow drive keeps its direction.
    remainder: Vector,
    /// On each axis, whether a wall stopped its last step.
    pub(super) is_on_wall: [bool; 2],
    pub(super) born_tick: u32,
}

impl Tank {
    pub(super) fn new(id: TankId, kind: usize, start: Start, born_tick: u32) -> Self {
        let (at, heading) = (start.at(), (16 - usize::from(start.direction)) * HEADINGS / 16 % HEADINGS);
        Self {
            id,
            kind,
            at,
            input: Vector::ZERO,
            speed_quarters: 0,
            bounce: Vector::ZERO,
            is_no_clip: false,
            heading,
            remainder: Vector::ZERO,
            is_on_wall: [false; 2],
            born_tick,
        }
    }

    /// Where it points: 256 to a turn, from east toward south.
    pub fn heading(&self) -> u8 {
        (self.heading / 2) as u8
    }

    /// Its drive and its bounce together, in [`FINE`] parts.
    #[inline]
    pub fn velocity(&self) -> Vector {
        self.facing().times(self.speed_quarters * FINE / 4) + self.bounce
    }

    #[inline]
    pub(super) fn facing(&self) -> Direction {
        DIRECTIONS[self.heading]
    }

    #[inline]
    pub(super) fn drive(&mut self, rules: &Rules, faults: Faults) {
        let (going, gain) = (rules.goings[rules.map().terrain(tile_of(self.at)) as usize], rules.gain_quarters());
        let wanted = if self.input == Vector::ZERO { 0 } else { 4 * going.top_speed };
        self.speed_quarters += (wanted - self.speed_quarters).clamp(-gain, gain);
        let vector = |heading: usize| Vector::new(DIRECTIONS[heading % HEADINGS].x, DIRECTIONS[heading % HEADINGS].y);
        for _ in 0..going.turn_quarters * i32::from(self.input != Vector::ZERO) {
            let (facing, across) = (vector(self.heading), vector(self.heading).cross(self.input));
            if faults.has(Fault::NoAboutTurn) && facing.dot(self.input) < -across.abs() {
                break;
            }
            let next = self.heading + if across >= 0 { 1 } else { HEADINGS - 1 };
            if facing.dot(self.input) > 0 && vector(next).cross(self.input).abs() >= across.abs() {
                break;
            }
            self.heading = next % HEADINGS;
        }
    }

    /// The whole units that its velocity carries it in this tick.
    #[inline]
    pub(super) fn take_step(&mut self, rules: &Rules) -> Vector {
        self.bounce = self.bounce.at_most(rules.settings.fastest_bounce * FINE);
        let way = self.velocity() + self.remainder;
        self.remainder = Vector::new(way.x % FINE, way.y % FINE);
        way / FINE
    }

    #[inline]
    pub(super) fn let_bounce_decay(&mut self, rules: &Rules) {
        let kept = 100 - rules.settings.bounce_decay_percent;
        self.bounce = Vector::new(self.bounce.x * kept, self.bounce.y * kept) / 100;
        if self.bounce.taxicab() < FINE / 8 {
            self.bounce = Vector::ZERO;
        }
    }
}
