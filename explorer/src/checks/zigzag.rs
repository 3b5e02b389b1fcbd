//! `zigzag`: a body that walks alone turns left and right, again and again.

use super::judge::Turn;
use super::{Hearing, Invariant::Zigzag, countdown};
use crate::engine::State;
use crate::frames::Track;

/// The cosine of 170°. A turn sharper than that is as much to the left as to the right.
const ABOUT_FACE: f64 = -0.985;

#[derive(Clone, Default)]
pub(super) struct Memory {
    /// The ticks of its recent alternating turns.
    turns: Vec<u32>,
    last_was_left: bool,
}

impl Memory {
    #[inline]
    pub fn check(&mut self, hearing: &mut Hearing, track: &Track, turn: Turn) {
        let (scene, limits) = (hearing.scene, hearing.limits);
        let walks_alone = track.now.state == State::Moving && track.now.mobile_neighbours == 0;
        if !walks_alone || scene.had_event || scene.origins.is_some() {
            self.turns.clear();
        }
        // Setting off after a knockback is no turn of its own.
        if !walks_alone || track.was.state != State::Moving || !limits.is_on(Zigzag) {
            return;
        }
        if turn.dot >= hearing.rules.zigzag_cosine * turn.scale
            || turn.shorter_stride <= limits.zigzag_step * track.now.speed
        {
            hearing.read(Zigzag, track, 1.0);
            return;
        }
        let is_left = turn.cross > 0.0;
        let alternates = is_left != self.last_was_left || turn.dot < ABOUT_FACE * turn.scale;
        self.turns.retain(|&tick| alternates && f64::from(scene.tick - tick) < limits.zigzag_ticks);
        self.turns.push(scene.tick);
        self.last_was_left = is_left;
        let margin = countdown(self.turns.len() as f64, limits.zigzag_turns);
        if hearing.read(Zigzag, track, margin) {
            let (turns, degrees, ticks) = (limits.zigzag_turns, limits.zigzag_degrees, scene.tick - self.turns[0] + 1);
            let deed = format_args!(
                "has made {turns} alternating turns of over {degrees}° in {ticks} ticks, which is the limit"
            );
            hearing.blame(Zigzag, hearing.surroundings(track), &[track], margin, deed);
        }
    }
}
