//! `clip-through`, of fixed and driven bodies: a body goes deep into one that it had been clear of.

use std::collections::BTreeMap;

use super::clip_through::check_sunk;
use super::{CheckContext, Invariant::ClipThrough};
use crate::engine::State;
use crate::frames::Track;
use crate::math::Vec2;
use crate::math::Vec3;

/// Each pair is the id of a mobile body and that of a fixed one.
#[derive(Clone, Default)]
pub(super) struct History {
    /// Those that have not yet been clear of each other, sorted.
    never_clear: Vec<[i64; 2]>,
    /// How long each shape has been sunk too deep.
    sunk_ticks: BTreeMap<[i64; 2], u32>,
}

impl History {
    pub fn check(&mut self, context: &mut CheckContext) {
        let (scene, limits) = (context.scene, context.limits);
        if !limits.is_on(ClipThrough) || scene.mobile_count == scene.tracks.len() && self.never_clear.is_empty() {
            return;
        }
        let (old, sunk_before) = (self.never_clear.len(), std::mem::take(&mut self.sunk_ticks));
        for pair in &scene.pairs {
            let (mobile, fixed) = match pair.bodies.map(|index| &scene.tracks[index as usize]) {
                [fixed, mobile] | [mobile, fixed] if fixed.is_fixed => (mobile, fixed),
                _ => continue,
            };
            let ids = [mobile.id, fixed.id];
            if is_excused(&self.never_clear[..old], mobile, fixed) {
                let is_clear = pair.ratio_squared.sqrt() >= 1.0 - limits.tolerance / pair.contact_distance;
                self.never_clear.extend((!is_clear).then_some(ids));
                continue;
            }
            check_step(context, mobile, fixed);
            if context.config.world_index.kinds[mobile.kind].has_shape {
                let mut ticks = sunk_before.get(&ids).copied().unwrap_or(0);
                check_sunk(context, &[mobile, fixed], depth(context, mobile, fixed), &mut ticks);
                self.sunk_ticks.extend((ticks > 0).then_some((ids, ticks)));
            }
        }
        // A short step can come this near to a fixed body only by ending as its neighbour.
        let long_radii = limits.neighbour_share - limits.clip_share;
        let is_long = |track: &&Track| track.step_length > long_radii * track.now.radius && !track.is_fixed;
        for mobile in scene.tracks.iter().take_while(|_| scene.longest_step_radii > long_radii).filter(is_long) {
            for fixed in scene.fixed_on(mobile.now.layer) {
                if !is_excused(&self.never_clear[..old], mobile, fixed) {
                    check_step(context, mobile, fixed);
                }
            }
        }
        self.never_clear.drain(..old);
        self.never_clear.sort_unstable();
    }
}

fn is_excused(never_clear: &[[i64; 2]], mobile: &Track, fixed: &Track) -> bool {
    let was_absent = |track: &Track| {
        track.is_new || track.is_ghost() || track.was.state == State::Ghost || track.was.layer != track.now.layer
    };
    was_absent(mobile)
        || was_absent(fixed)
        || mobile.is_finished
        || never_clear.binary_search(&[mobile.id, fixed.id]).is_ok()
}

fn depth(context: &CheckContext, mobile: &Track, fixed: &Track) -> f64 {
    let world_index = &context.config.world_index;
    let [own, other] =
        [mobile, fixed].map(|track| track.collider(world_index, context.nearest_image(mobile, track.now.at)));
    -own.gap_to(&other, 0.0).unwrap_or(0.0)
}

#[inline]
fn check_step(context: &mut CheckContext, mobile: &Track, fixed: &Track) {
    let (kinds, step, rise) = (&context.config.world_index.kinds, mobile.step - fixed.step, mobile.rise - fixed.rise);
    if kinds[mobile.kind].has_shape || kinds[fixed.kind].has_shape {
        return check_centre(context, mobile, fixed, step.at_height(rise));
    }
    let (limit, centre) = (context.limits.clip_share, context.config.world().between(mobile.now.at, fixed.now.at));
    let (offset, above) = (centre - centre.onto(-step, Vec2::ZERO), mobile.now.height - fixed.now.height);
    let ratio = offset.at_height(above).length() / (mobile.now.radius + fixed.now.radius);
    let margin = (ratio - limit) / (2.0 * (1.0 - limit)).max(0.1);
    if step != Vec2::ZERO && ratio < 1.5 && context.record_margin(ClipThrough, margin.min(1.0)) {
        let (other, percent, least) =
            (fixed.label(&context.config.world_index), (ratio * 100.0).floor(), limit * 100.0);
        let detail =
            format_args!("has gone into {other}, to {percent}% of the contact distance; the limit is {least:.0}%");
        context.report(ClipThrough, "into a fixed body", &[mobile, fixed], margin, detail);
    }
}

/// Where either has a shape, the fixed body is a solid, which a centre may neither enter nor cross.
fn check_centre(context: &mut CheckContext, mobile: &Track, fixed: &Track, step: Vec3) {
    let (world_index, limits) = (&context.config.world_index, context.limits);
    let solid = fixed.collider(world_index, context.nearest_image(mobile, fixed.now.at));
    // A step may cut a corner, so only the core of the solid counts as crossed.
    let cut = if step.length() > solid.radius() { solid.radius() / 2.0 } else { 0.0 };
    let [inside, core] = [0.0, cut].map(|inset| solid.shrunk(limits.tolerance + limits.clip_depth + inset));
    let has_entered = inside.is_some_and(|inside| inside.contains(mobile.now.centre()))
        || core.is_some_and(|core| cut > 0.0 && core.is_crossed_by(mobile.now.centre() - step, mobile.now.centre()));
    if context.record_margin(ClipThrough, if has_entered { -1.0 } else { 1.0 }) {
        let other = fixed.label(world_index);
        context.report(
            ClipThrough,
            "into a fixed body",
            &[mobile, fixed],
            -1.0,
            format_args!("has gone into {other} with its centre"),
        );
    }
}
