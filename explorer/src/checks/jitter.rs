//! `jitter`: a body shakes to and fro.

use super::turn::Turn;
use super::{CheckContext, Figure, Invariant::Jitter, Onset, count_margin};
use crate::engine::State;
use crate::frames::{Scene, Track};

/// The ticks of its recent reversals.
#[derive(Clone, Default)]
pub(super) struct History(Vec<u32>);

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, track: &Track, turn: Turn) {
        let (tick, limits) = (context.scene.tick, context.limits);
        // A body is right to turn back when it is told to, or when the scenario moves what is next to it.
        let is_disturbed = context.scene.had_event
            && (track.has_event
                || track.was.has_neighbour()
                || track.now.has_neighbour()
                || context.scene.origins.is_some());
        if is_disturbed || track.is_crowded {
            context.excuse(Jitter, track.is_crowded.into());
            return self.0.clear();
        }
        if turn.shorter_step <= limits.jitter_step * track.now.radius || !limits.is_on(Jitter) {
            return;
        }
        if turn.dot >= context.config.jitter_cosine * turn.scale {
            context.record_margin(Jitter, 1.0);
            return;
        }
        if is_hit_by_arrival(context.scene, track) {
            return context.excuse(Jitter, 1);
        }
        self.0.retain(|&reversal| f64::from(tick - reversal) < limits.jitter_ticks);
        self.0.push(tick);
        let margin = count_margin(self.0.len() as f64, limits.jitter_reversals);
        if context.record_margin(Jitter, margin) {
            let (reversals, ticks) = (limits.jitter_reversals, tick - self.0[0] + 1);
            let cause = if track.now.mobile_neighbours > 0 { "in a crowd" } else { context.surroundings(track) };
            let detail = format_args!("has reversed {reversals} times in {ticks} ticks, {cause}, which is the limit");
            context.report_since(
                Onset { tick: self.0[0], at: track.was.at },
                (Jitter, cause),
                &[track],
                margin,
                detail,
            );
            let turns = (Figure::Turns(self.0.clone()), format!("{reversals} reversals"));
            context.annotate(Jitter, track, |_| Some(turns));
        }
    }
}

/// Whether a ghost has just turned solid inside it, so that the two had to part.
fn is_hit_by_arrival(scene: &Scene, track: &Track) -> bool {
    scene.pairs.iter().any(|pair| {
        let [a, b] = pair.bodies.map(|index| &scene.tracks[index as usize]);
        let other = if a.id == track.id { b } else { a };
        let has_arrived = other.was.state == State::Ghost && other.now.state != State::Ghost;
        [a.id, b.id].contains(&track.id) && has_arrived && a.was.at.distance(b.was.at) < pair.contact_distance
    })
}
