//! `stacking` and `overlap`: two bodies stay too close for too long.

use super::{CheckContext, Invariant, Onset, count_margin};
use crate::frames::{Pair, Track};

/// A pair that is too close, and since when.
#[derive(Clone, Copy)]
struct OverlapInterval {
    ids: [i64; 2],
    since: u32,
}

/// The intervals of each of the two invariants, sorted by ids.
#[derive(Clone, Default)]
pub(super) struct History([Vec<OverlapInterval>; 2]);

impl History {
    pub fn check(&mut self, context: &mut CheckContext) {
        let (scene, limits) = (context.scene, context.limits);
        let tracks = |bodies: [u32; 2]| bodies.map(|index| &scene.tracks[index as usize]);
        let solid = scene.pairs.iter().filter(|pair| !tracks(pair.bodies).iter().any(|track| track.is_ghost()));
        let is_crowded = |pair: &&Pair| tracks(pair.bodies).iter().any(|track| track.is_crowded);
        let has_crowds = scene.mobile_count as f64 > limits.crowd_limit;
        let excused = if has_crowds { solid.clone().filter(is_crowded).count() as u64 } else { 0 };
        let is_checked = |track: &Track| !(track.is_ghost() | track.is_crowded);
        let solid = scene.pairs.iter().filter(|pair| tracks(pair.bodies).into_iter().all(is_checked));
        let (count, least_squared) =
            solid.clone().fold((0, f64::INFINITY), |(count, least), pair| (count + 1, pair.ratio_squared.min(least)));
        let both = [
            (Invariant::Stacking, limits.stacking_share, limits.stacking_ticks),
            (Invariant::Overlap, limits.overlap_share, limits.overlap_ticks),
        ];
        for ((invariant, limit, ticks), intervals) in both.into_iter().zip(&mut self.0) {
            context.excuse(invariant, excused);
            if count == 0 || !limits.is_on(invariant) {
                intervals.clear();
                continue;
            }
            let margin = 0.5 + 0.5 * ((least_squared.sqrt() - limit) / (1.0 - limit)).clamp(0.0, 1.0);
            context.results.record_margins(invariant, count, margin);
            let old = intervals.len();
            for pair in solid.clone().take_while(|_| margin <= 0.5).filter(|pair| pair.ratio_squared < limit * limit) {
                let bodies = tracks(pair.bodies);
                let ids = bodies.map(|track| track.id);
                let last = intervals[..old].binary_search_by_key(&ids, |interval| interval.ids);
                let since = last.map_or(scene.tick, |place| intervals[place].since);
                intervals.push(OverlapInterval { ids, since });
                let margin = 0.5 * count_margin((scene.tick - since).into(), ticks);
                if context.results.record_margins(invariant, 0, margin) {
                    report(context, invariant, bodies, since, pair.ratio_squared.sqrt(), [limit, ticks]);
                }
            }
            intervals.drain(..old);
            intervals.sort_unstable_by_key(|interval| interval.ids);
        }
    }
}

#[cold]
fn report(
    context: &mut CheckContext,
    invariant: Invariant,
    mut bodies: [&Track; 2],
    since: u32,
    share: f64,
    [limit, ticks]: [f64; 2],
) {
    bodies.sort_by_key(|track| track.is_fixed);
    let cause = if bodies[1].is_fixed { "with a fixed body" } else { "between mobile bodies" };
    let (other, percent, most) = (bodies[1].label(&context.config.world_index), (share * 100.0).floor(), limit * 100.0);
    let detail = format_args!(
        "is {percent}% of the contact distance from {other}, and has been under {most:.0}% for the limit of {ticks} ticks"
    );
    context.report_since(
        Onset { tick: since, at: bodies[0].now.at },
        (invariant, cause),
        &bodies,
        share / limit - 1.0,
        detail,
    );
}
