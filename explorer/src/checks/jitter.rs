//! `jitter`: a body shakes to and fro.

use super::judge::Turn;
use super::{Hearing, Invariant::Jitter, countdown};
use crate::frames::Track;

/// The ticks of its recent reversals.
#[derive(Clone, Default)]
pub(super) struct Memory(Vec<u32>);

impl Memory {
    #[inline]
    pub fn check(&mut self, hearing: &mut Hearing, track: &Track, turn: Turn) {
        let (tick, limits) = (hearing.scene.tick, hearing.limits);
        // A body that is told to turn back is right to.
        if track.is_prodded || hearing.is_crowded() {
            return self.0.clear();
        }
        if turn.shorter_stride <= limits.jitter_step * track.now.radius || !limits.is_on(Jitter) {
            return;
        }
        if turn.dot >= hearing.rules.jitter_cosine * turn.scale {
            hearing.read(Jitter, 1.0);
            return;
        }
        self.0.retain(|&reversal| f64::from(tick - reversal) < limits.jitter_ticks);
        self.0.push(tick);
        let margin = countdown(self.0.len() as f64, limits.jitter_reversals);
        if hearing.read(Jitter, margin) {
            let (reversals, ticks) = (limits.jitter_reversals, tick - self.0[0] + 1);
            let cause = if track.now.mobile_neighbours > 0 { "in a crowd" } else { hearing.surroundings(track) };
            let deed = format_args!("has reversed {reversals} times in {ticks} ticks, {cause}, which is the limit");
            hearing.blame(Jitter, cause, &[track], margin, deed);
        }
    }
}
