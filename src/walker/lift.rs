//! Lifts. Each goes up and down, rests at both ends, and waits while it would crush somebody.

use super::brush::Cuboid;
use super::rules::LiftSettings;
use super::{Walker, Y};
use crate::fault::Fault;

/// A box that carries players up and down.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Lift {
    lowest: Cuboid,
    travel: i32,
    height: i32,
    /// 1 while it goes up, and −1 while it goes down.
    sign: i32,
    rest_ticks: i32,
}

impl Lift {
    pub(super) fn new(settings: &LiftSettings) -> Self {
        Self { lowest: settings.r#box, travel: settings.travel, height: 0, sign: 1, rest_ticks: 0 }
    }

    /// Where it is.
    pub fn shape(&self) -> Cuboid {
        let mut shape = self.lowest;
        shape.low[Y] += self.height;
        shape.high[Y] += self.height;
        shape
    }
}

impl Walker {
    pub(super) fn move_lift(&mut self, index: usize) {
        let (settings, old) = (&self.rules.settings, self.lifts[index]);
        if old.rest_ticks < settings.lift_rest_ticks {
            self.lifts[index].rest_ticks += 1;
            return;
        }
        let height = (old.height + old.sign * settings.lift_speed).clamp(0, old.travel);
        let mut new = Lift { height, ..old };
        if height == 0 || height == old.travel {
            new.sign = -old.sign;
            new.rest_ticks = 0;
        }
        let (swept, players) = (old.shape().swept(Y, height - old.height), self.players.clone());
        if self.clear(swept, height > old.height) {
            self.lifts[index] = new;
        } else {
            self.players = players;
        }
    }

    /// Raises the players that are in `swept` to its top, and those on their heads too. False if that cannot be done.
    fn clear(&mut self, swept: Cuboid, may_raise: bool) -> bool {
        for index in 0..self.players.len() {
            let (player, shape) = (self.players[index], self.rules.shape_at(self.players[index].feet));
            let is_missed = self.faults.has(Fault::HeedlessLift)
                && (player.has_just_landed || shape.low[Y] < swept.high[Y] - self.rules.settings.lift_speed);
            let rise = swept.high[Y] - shape.low[Y];
            if !swept.overlaps(&shape) || is_missed {
                continue;
            }
            let mut above = shape.swept(Y, rise);
            above.low[Y] = shape.high[Y];
            if !may_raise || !self.clear(above, true) || self.body(index).sweep(Y, rise) < rise {
                return false;
            }
            self.players[index].feet[Y] += rise;
        }
        true
    }
}
