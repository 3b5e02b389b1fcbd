//! `phantom-push`: a body is moved with nothing near it.

use super::{CheckContext, Invariant::PhantomPush};
use crate::engine::State;
use crate::frames::Track;
use crate::scenario::number::Number;

#[inline]
pub(super) fn check(context: &mut CheckContext, track: &Track) {
    let limits = context.limits;
    if !track.is_fixed && (track.was.has_neighbour() || track.now.has_neighbour()) || !limits.is_on(PhantomPush) {
        return;
    }
    // An order may be carried out within its own tick, so that no frame shows the body moving.
    let holds = track.was.state == State::Holding && track.now.state == State::Holding && !track.has_event;
    let stands = track.is_fixed || holds;
    let own = if stands { 0.0 } else { limits.phantom_speeds * track.top_speed() };
    // A world with no tolerance still rounds its floats.
    let slack = limits.phantom_drift + limits.tolerance + 1e-9 * track.now.radius;
    let margin = if track.step_length <= own { 1.0 } else { 1.0 - (track.step_length - own) / slack };
    if context.read(PhantomPush, margin) {
        let (cause, how) = match track.is_fixed {
            true => ("fixed body", "though it is fixed"),
            false if stands => ("alone", "while holding, with no neighbour"),
            false => ("alone", "with no neighbour"),
        };
        let (step_length, limit) = (Number(track.step_length), Number(own + slack));
        context.report(
            PhantomPush,
            cause,
            &[track],
            margin,
            format_args!("has moved {step_length} {how}; the limit is {limit}"),
        );
    }
}
