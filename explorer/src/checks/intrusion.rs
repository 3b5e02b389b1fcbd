//! `clip-through`, of fixed bodies: a step goes deep into one that the body had been clear of.

use super::{CheckContext, Invariant::ClipThrough};
use crate::frames::Track;
use crate::scenario::Point;

/// The ids of each mobile body and a fixed one that it has not yet been clear of, sorted.
#[derive(Clone, Default)]
pub(super) struct History(Vec<[i64; 2]>);

impl History {
    pub fn check(&mut self, context: &mut CheckContext) {
        let (scene, limits) = (context.scene, context.limits);
        if !limits.is_on(ClipThrough) {
            return;
        }
        let old = self.0.len();
        // A short step can come this near to a fixed body only by ending as its neighbour.
        let is_long =
            |track: &Track| track.step_length > (limits.neighbour_share - limits.clip_share) * track.now.radius;
        for pair in &scene.pairs {
            let (mobile, fixed) = match pair.bodies.map(|index| &scene.tracks[index as usize]) {
                [fixed, mobile] | [mobile, fixed] if fixed.is_fixed => (mobile, fixed),
                _ => continue,
            };
            if !is_excused(&self.0[..old], mobile, fixed) {
                judge_step(context, mobile, fixed);
            } else if pair.share_squared.sqrt() < 1.0 - limits.tolerance / (mobile.now.radius + fixed.now.radius) {
                self.0.push([mobile.id, fixed.id]);
            }
        }
        for mobile in scene.tracks.iter().filter(|track| is_long(track) && !track.is_fixed) {
            for fixed in scene.fixed_on(mobile.now.layer).filter(|fixed| !is_excused(&self.0[..old], mobile, fixed)) {
                judge_step(context, mobile, fixed);
            }
        }
        self.0.drain(..old);
        self.0.sort_unstable();
    }
}

fn is_excused(never_clear: &[[i64; 2]], mobile: &Track, fixed: &Track) -> bool {
    let was_absent = |track: &Track| {
        track.is_new
            || track.is_ghost()
            || track.was.state == crate::engine::State::Ghost
            || track.was.layer != track.now.layer
    };
    was_absent(mobile) || was_absent(fixed) || never_clear.binary_search(&[mobile.id, fixed.id]).is_ok()
}

fn judge_step(context: &mut CheckContext, mobile: &Track, fixed: &Track) {
    let (limit, centre) = (context.limits.clip_share, context.config.world().between(mobile.now.at, fixed.now.at));
    let share = centre.distance(centre.onto(-mobile.step, Point::ZERO)) / (mobile.now.radius + fixed.now.radius);
    let margin = (share - limit) / (2.0 * (1.0 - limit)).max(0.1);
    if mobile.step_length > 0.0 && share < 1.5 && context.read(ClipThrough, margin.min(1.0)) {
        let (other, percent, least) =
            (fixed.label(&context.config.world_index), (share * 100.0).floor(), limit * 100.0);
        let detail =
            format_args!("has gone into {other}, to {percent}% of the contact distance; the limit is {least:.0}%");
        context.report(ClipThrough, "into a fixed body", &[mobile, fixed], margin, detail);
    }
}
