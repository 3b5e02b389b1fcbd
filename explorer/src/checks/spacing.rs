//! `stacking` and `overlap`: two bodies stay too close for too long.

use super::{Hearing, Invariant, countdown};
use crate::frames::Track;

/// A pair that is too close, and since when.
#[derive(Clone, Copy)]
struct Spell {
    ids: [i64; 2],
    since: u32,
}

/// The spells of each of the two invariants, sorted by ids.
#[derive(Clone, Default)]
pub(super) struct Memory([Vec<Spell>; 2]);

impl Memory {
    pub fn check(&mut self, hearing: &mut Hearing) {
        let (scene, limits) = (hearing.scene, hearing.limits);
        let tracks = |bodies: [u32; 2]| bodies.map(|index| &scene.tracks[index as usize]);
        let solid = scene.pairs.iter().filter(|pair| !tracks(pair.bodies).iter().any(|track| track.is_ghost()));
        let (count, least_squared) =
            solid.clone().fold((0, f64::INFINITY), |(count, least), pair| (count + 1, pair.share_squared.min(least)));
        let both = [
            (Invariant::Stacking, limits.stacking_share, limits.stacking_ticks),
            (Invariant::Overlap, limits.overlap_share, limits.overlap_ticks),
        ];
        for ((invariant, limit, ticks), spells) in both.into_iter().zip(&mut self.0) {
            if count == 0 || hearing.is_crowded() || !limits.is_on(invariant) {
                spells.clear();
                continue;
            }
            let margin = 0.5 + 0.5 * ((least_squared.sqrt() - limit) / (1.0 - limit)).clamp(0.0, 1.0);
            hearing.verdict.read(invariant, count, margin);
            let old = spells.len();
            for pair in solid.clone().take_while(|_| margin <= 0.5).filter(|pair| pair.share_squared < limit * limit) {
                let bodies = tracks(pair.bodies);
                let ids = bodies.map(|track| track.id);
                let last = spells[..old].binary_search_by_key(&ids, |spell| spell.ids);
                let since = last.map_or(scene.tick, |place| spells[place].since);
                spells.push(Spell { ids, since });
                let margin = 0.5 * countdown((scene.tick - since).into(), ticks);
                if hearing.verdict.read(invariant, 0, margin) {
                    blame(hearing, invariant, bodies, pair.share_squared.sqrt(), [limit, ticks]);
                }
            }
            spells.drain(..old);
            spells.sort_unstable_by_key(|spell| spell.ids);
        }
    }
}

#[cold]
fn blame(hearing: &mut Hearing, invariant: Invariant, mut bodies: [&Track; 2], share: f64, [limit, ticks]: [f64; 2]) {
    bodies.sort_by_key(|track| track.is_fixed);
    let cause = if bodies[1].is_fixed { "with a fixed body" } else { "between mobile bodies" };
    let (other, percent, most) = (bodies[1].label(&hearing.rules.stage), (share * 100.0).floor(), limit * 100.0);
    let deed = format_args!(
        "is {percent}% of the contact distance from {other}, and has been under {most:.0}% for the limit of {ticks} ticks"
    );
    hearing.blame(invariant, cause, &bodies, share / limit - 1.0, deed);
}
