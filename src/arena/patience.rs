//! How a troop gets out of a jam. Once it stalls, others give way to it. If it still gets nowhere,
//! it shoulders through them.

use super::Body;
use super::rules::Tuning;
use crate::geometry::Point;

const MARKS: usize = 4;

#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Patience {
    /// Where it was at its last looks, the latest first.
    marks: [Point; MARKS],
    mark_count: u8,
    ticks_to_look: u8,
    /// How many looks in a row found it stalled. Of two that touch, the one with more goes first.
    pub stalls: u8,
    /// It goes on so until it is a diameter from the first mark.
    pub shoulders: bool,
}

impl Patience {
    #[inline]
    pub fn reset(&mut self) {
        self.mark_count = 0;
        self.ticks_to_look = 0;
        self.stalls = 0;
        self.shoulders = false;
    }
}

impl Body {
    /// Takes note of one tick of walking.
    #[inline]
    pub(super) fn watch_progress(&mut self, tuning: &Tuning) {
        let patience = &mut self.patience;
        if patience.shoulders {
            if !self.at.is_within(self.radius * 17 / 8, patience.marks[0]) {
                patience.reset();
            }
        } else if patience.ticks_to_look > 0 {
            patience.ticks_to_look -= 1;
        } else {
            self.look(tuning);
        }
    }

    fn look(&mut self, tuning: &Tuning) {
        let (patience, way) = (&mut self.patience, self.speed * tuning.patience_ticks);
        let is_stalled =
            patience.mark_count > 0 && self.at.is_within(way * tuning.stall_speed_percent / 100, patience.marks[0]);
        patience.stalls = if is_stalled { patience.stalls.saturating_add(1) } else { 0 };
        // Going to and fro within a diameter is no better than standing, unless it is too slow to do more.
        let (oldest, spot) = (patience.marks[MARKS - 1], (3 * way).clamp(self.radius * 5 / 4, 2 * self.radius));
        patience.marks.rotate_right(1);
        patience.marks[0] = self.at;
        patience.shoulders =
            usize::from(patience.mark_count) == MARKS && patience.marks.iter().all(|mark| mark.is_within(spot, oldest));
        patience.mark_count = (patience.mark_count + 1).min(MARKS as u8);
        patience.ticks_to_look = tuning.patience_ticks as u8 - 1;
    }
}
