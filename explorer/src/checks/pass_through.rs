//! `overlap`, in passing: one mobile body goes into another, through its middle, and out on the far side.

use super::{CheckContext, Invariant::Overlap, Onset};
use crate::engine::State;
use crate::frames::{Pair, Track};
use crate::math::Vec2;

/// It has come out on the far side once the line between the two has turned by more than the angle of this cosine.
const FAR_SIDE_COSINE: f64 = -0.5;

/// Two bodies that were apart, and now overlap.
#[derive(Clone, Copy)]
struct Crossing {
    ids: [i64; 2],
    since: u32,
    /// From the first to the second, as they met.
    entry: Vec2,
    /// The least distance so far, in contact distances.
    least_ratio: f64,
    /// A third body was pressing on one of them.
    is_squeezed: bool,
}

/// Sorted by ids.
#[derive(Clone, Default)]
pub(super) struct History(Vec<Crossing>);

fn is_under_its_own_power(track: &Track) -> bool {
    let is_plain = |state| matches!(state, State::Moving | State::Holding);
    is_plain(track.was.state)
        && is_plain(track.now.state)
        && track.was.layer == track.now.layer
        && !(track.is_new || track.is_fixed || track.is_crowded)
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext) {
        let (scene, limits, old) = (context.scene, context.limits, self.0.len());
        if !limits.is_on(Overlap) || limits.overlap_through == 0.0 {
            return;
        }
        // No pair that is further apart than this was overlapping at any moment of the step.
        let reach = limits.overlap_share + scene.longest_step_radii;
        for pair in scene.pairs.iter().filter(|pair| pair.ratio_squared < reach * reach) {
            let [a, b] = pair.bodies.map(|index| &scene.tracks[index as usize]);
            let now = context.config.world().between(a.now.at, b.now.at);
            let (was, mut contact) = (now - (b.step - a.step), pair.contact_distance);
            if context.config.world_index.axes.has_height() {
                let [own, other] = [a, b].map(|track| context.config.world_index.kinds[track.kind].profile);
                // One may go over the other's head.
                if (a.now.height - b.now.height).abs() > (own.height + other.height) / 4.0 {
                    continue;
                }
                contact = own.radius + other.radius;
            }
            let (nearest, limit) = (Vec2::ZERO.onto(was, now), limits.overlap_share * contact);
            if nearest.dot(nearest) >= limit * limit || !is_under_its_own_power(a) || !is_under_its_own_power(b) {
                continue;
            }
            let mut crossing = match self.0[..old].binary_search_by_key(&[a.id, b.id], |crossing| crossing.ids) {
                Ok(index) => self.0[index],
                Err(_) if was.length() < limit => continue,
                Err(_) => Crossing {
                    ids: [a.id, b.id],
                    since: scene.tick,
                    entry: was.unit(),
                    least_ratio: 1.0,
                    is_squeezed: false,
                },
            };
            crossing.least_ratio = crossing.least_ratio.min(nearest.length() / contact);
            if crossing.least_ratio < limits.overlap_through && !crossing.is_squeezed {
                let presses = |other: &Pair| {
                    other.ratio_squared < 1.0
                        && other.bodies != pair.bodies
                        && other.bodies.iter().any(|body| pair.bodies.contains(body))
                };
                crossing.is_squeezed = scene.pairs.iter().any(presses);
            }
            if now.length() < limit {
                self.0.push(crossing);
            } else if now.unit().dot(crossing.entry) < FAR_SIDE_COSINE {
                crossing.check(context, if a.step_length >= b.step_length { [a, b] } else { [b, a] });
            }
        }
        self.0.drain(..old);
        self.0.sort_unstable_by_key(|crossing| crossing.ids);
    }
}

impl Crossing {
    #[cold]
    fn check(&self, context: &mut CheckContext, bodies: [&Track; 2]) {
        let limit = context.limits.overlap_through.min(context.limits.overlap_share);
        let margin = (self.least_ratio / limit - 1.0).min(0.5);
        if self.is_squeezed {
            context.excuse(Overlap, 1);
        } else if context.results.record_margins(Overlap, 0, margin) {
            let (other, percent) = (bodies[1].label(&context.config.world_index), (self.least_ratio * 100.0).floor());
            let limit = limit * 100.0;
            let detail = format_args!(
                "has gone through {other}, at {percent}% of the contact distance; the limit is {limit:.0}%"
            );
            let onset = Onset { tick: self.since, at: bodies[1].now.at };
            context.report_since(onset, (Overlap, "through another body"), &bodies, margin, detail);
        }
    }
}
