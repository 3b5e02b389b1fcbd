//! How a troop gets out of a jam: it turns further aside each time that it finds itself stalled.

use super::Body;
use super::rules::Tuning;
use crate::geometry::{COMPASS, Direction, Point};

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Patience {
    /// Where it was when it last looked.
    mark: Point,
    ticks: i16,
    /// In eighths of a turn, positive to the left.
    veer: i8,
    /// What is left of the way that it goes before it heads for its goal again.
    veer_distance: i32,
}

impl Patience {
    /// `heading`, turned aside if the troop is in a jam.
    #[inline]
    pub fn turn(&self, heading: Direction) -> Direction {
        if self.veer == 0 {
            return heading;
        }
        let turn = COMPASS[(2 * self.veer).rem_euclid(16) as usize];
        let turned = heading.offset(turn.x, turn.y);
        Direction { x: turned.x, y: turned.y }
    }
}

impl Body {
    /// Takes note of one tick of walking.
    #[inline]
    pub(super) fn watch_progress(&mut self, has_neighbour: bool, tuning: &Tuning) {
        let patience = &mut self.patience;
        if patience.veer != 0 {
            patience.veer_distance -= self.speed;
            self.plan.slack -= self.speed;
            if patience.veer_distance <= 0 {
                (patience.veer, self.plan.slack) = (0, 0);
            }
        }
        if patience.ticks == 0 {
            patience.mark = self.at;
        }
        patience.ticks += 1;
        if i32::from(patience.ticks) < tuning.patience_ticks {
            return;
        }
        patience.ticks = 0;
        if self.at.is_within(self.speed * tuning.patience_ticks * tuning.stall_speed_percent / 100, patience.mark) {
            let side = match (patience.veer, self.lean) {
                (0, 0) => self.team.sign() * (1 - 2 * (self.id.0 % 2) as i32),
                (0, lean) => lean.signum(),
                (veer, _) => veer.signum().into(),
            };
            patience.veer = if has_neighbour { (patience.veer + side as i8) % 8 } else { 0 };
            // Far enough to leave the spot for good, and too short to be a detour.
            patience.veer_distance = self.radius * 9 / 4;
        }
    }
}
