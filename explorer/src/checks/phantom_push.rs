//! `phantom-push`: a body is moved with nothing near it.

use super::{CheckContext, Invariant::PhantomPush};
use crate::engine::State;
use crate::frames::Track;
use crate::scenario::number::Number;

/// `coasting` is how far its inertia may still carry it in this step.
#[inline]
pub(super) fn check(context: &mut CheckContext, track: &Track, coasting: f64) {
    let limits = context.limits;
    if !track.is_fixed && (track.was.has_neighbour() || track.now.has_neighbour()) || !limits.is_on(PhantomPush) {
        return;
    }
    // An order may be carried out within its own tick, so that no frame shows the body moving.
    let holds = track.was.state == State::Holding && track.now.state == State::Holding && !track.has_event;
    let mut own = if track.is_fixed || holds { 0.0 } else { limits.phantom_speeds * track.top_speed() }.max(coasting);
    // A world with no tolerance still rounds its floats.
    let slack = limits.phantom_drift + limits.tolerance + 1e-9 * track.now.radius;
    if track.step_length > own + slack && !track.is_fixed {
        own += deflection(context, track, own);
    }
    let margin = if track.step_length <= own { 1.0 } else { 1.0 - (track.step_length - own) / slack };
    if context.record_margin(PhantomPush, margin) {
        let (cause, how) = match track.is_fixed {
            true => ("fixed body", "though it is fixed"),
            false if holds => ("alone", "while holding, with no neighbour"),
            false => ("alone", "with no neighbour"),
        };
        let (step_length, limit) = (Number(track.step_length), Number(own + slack));
        let detail = format_args!("has moved {step_length} {how}; the limit is {limit}");
        context.report(PhantomPush, cause, &[track], margin, detail);
    }
}

/// How much further a solid that it touches may move it: out of itself, and aside off a corner.
#[cold]
fn deflection(context: &CheckContext, track: &Track, own_step: f64) -> f64 {
    let world_index = &context.config.world_index;
    let reach = track.now.radius * world_index.kinds[track.kind].outer_ratio;
    let distance = world_index.distance_to_wall(track, &track.was, 2.0 * (reach + own_step));
    if distance > reach + own_step { 0.0 } else { (reach - distance).clamp(0.0, reach) + own_step / 2.0 }
}
