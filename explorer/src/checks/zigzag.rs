//! `zigzag`: a body that walks alone turns left and right, again and again.

use super::turn::Turn;
use super::{CheckContext, Invariant::Zigzag, Onset, countdown};
use crate::engine::{Rect, State};
use crate::frames::Track;
use crate::scenario::Point;

/// The cosine of 170°. A turn sharper than that is as much to the left as to the right.
const ABOUT_FACE: f64 = -0.985;

#[derive(Clone, Default)]
pub(super) struct History {
    /// The ticks of its recent alternating turns.
    turns: Vec<u32>,
    last_was_left: bool,
    /// The solid that last turned it, if it is steered.
    last_solid: Option<usize>,
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, track: &Track, turn: Turn) {
        let (scene, limits) = (context.scene, context.limits);
        let walks_alone = track.now.state == State::Moving && track.now.mobile_neighbours == 0;
        if !walks_alone || scene.had_event || scene.origins.is_some() {
            self.turns.clear();
        }
        // Setting off after a knockback is no turn of its own.
        if !walks_alone || track.was.state != State::Moving || !limits.is_on(Zigzag) {
            return;
        }
        if turn.dot >= context.config.zigzag_cosine * turn.scale
            || turn.shorter_step <= limits.zigzag_step * track.now.speed
        {
            context.read(Zigzag, 1.0);
            return;
        }
        // A steered body slides along whatever it meets, so only one solid at a time is to blame.
        for at in [track.was.at, track.now.at].into_iter().filter(|_| track.steered != Point::ZERO) {
            if touched_solid(context, track, at).is_some_and(|solid| self.last_solid.replace(solid) != Some(solid)) {
                self.turns.clear();
            }
        }
        let is_left = turn.cross > 0.0;
        let alternates = is_left != self.last_was_left || turn.dot < ABOUT_FACE * turn.scale;
        self.turns.retain(|&tick| alternates && f64::from(scene.tick - tick) < limits.zigzag_ticks);
        self.turns.push(scene.tick);
        self.last_was_left = is_left;
        let margin = countdown(self.turns.len() as f64, limits.zigzag_turns);
        if context.read(Zigzag, margin) {
            let (turns, degrees, ticks) = (limits.zigzag_turns, limits.zigzag_degrees, scene.tick - self.turns[0] + 1);
            let detail = format_args!(
                "has made {turns} alternating turns of over {degrees}° in {ticks} ticks, which is the limit"
            );
            let onset = Onset { tick: self.turns[0], at: track.was.at };
            context.report_since(onset, (Zigzag, context.surroundings(track)), &[track], margin, detail);
        }
    }
}

#[cold]
fn touched_solid(context: &CheckContext, track: &Track, at: Point) -> Option<usize> {
    let reach = track.now.radius + track.top_speed();
    let near = context.config.world_index.terrain(track.now.layer).near(Rect::new(at, at).grown(reach));
    let (number, distance) =
        near.map(|(number, solid)| (number, solid.distance(at))).min_by(|a, b| a.1.total_cmp(&b.1))?;
    (distance < reach).then_some(number)
}
