//! `zigzag`: a body that walks alone turns left and right, again and again.

use super::turn::Turn;
use super::{CheckContext, Figure, Invariant::Zigzag, Onset, count_margin};
use crate::engine::State;
use crate::frames::Track;
use crate::math::Vec2;

/// The cosine of 170°. A turn sharper than that is as much to the left as to the right.
const ABOUT_FACE: f64 = -0.985;

#[derive(Clone, Default)]
pub(super) struct History {
    /// The ticks of its recent alternating turns.
    turns: Vec<u32>,
    last_was_left: bool,
    /// The ends of the solid's edge that last turned it, if it is steered.
    last_edge: Option<[Vec2; 2]>,
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, track: &Track, turn: Turn) {
        let (scene, limits) = (context.scene, context.limits);
        let walks_alone = track.now.state == State::Moving && track.now.mobile_neighbours == 0;
        // Gravity and slopes turn a walker that is off its feet.
        let world_index = &context.config.world_index;
        let is_off_its_feet = world_index.axes.has_height()
            && world_index.world.kinds[track.kind].walks()
            && !track.is_standing(world_index);
        let walks_alone = walks_alone && !is_off_its_feet;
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
            context.record_margin(Zigzag, 1.0);
            return;
        }
        // A steered body slides along whatever it meets, so only one solid at a time is to blame.
        for at in [track.was.at, track.now.at].into_iter().filter(|_| track.steered != Vec2::ZERO) {
            let is_another = |edge: [Vec2; 2]| {
                self.last_edge.replace(edge).is_none_or(|last| !last.iter().any(|end| edge.contains(end)))
            };
            if touched_edge(context, track, at).is_some_and(is_another) {
                self.turns.clear();
            }
        }
        let is_left = turn.cross > 0.0;
        let alternates = is_left != self.last_was_left || turn.dot < ABOUT_FACE * turn.scale;
        self.turns.retain(|&tick| alternates && f64::from(scene.tick - tick) < limits.zigzag_ticks);
        self.turns.push(scene.tick);
        self.last_was_left = is_left;
        let margin = count_margin(self.turns.len() as f64, limits.zigzag_turns);
        if context.record_margin(Zigzag, margin) {
            let (turns, degrees, ticks) = (limits.zigzag_turns, limits.zigzag_degrees, scene.tick - self.turns[0] + 1);
            let detail = format_args!(
                "has made {turns} alternating turns of over {degrees}° in {ticks} ticks, which is the limit"
            );
            let onset = Onset { tick: self.turns[0], at: track.was.at };
            context.report_since(onset, (Zigzag, context.surroundings(track)), &[track], margin, detail);
            let turns = (Figure::Turns(self.turns.clone()), format!("{turns} turns, left and right"));
            context.annotate(Zigzag, track, |_| Some(turns));
        }
    }
}

#[cold]
fn touched_edge(context: &CheckContext, track: &Track, at: Vec2) -> Option<[Vec2; 2]> {
    let (mut least, mut nearest) = (track.now.radius + track.top_speed(), None);
    let world_index = &context.config.world_index;
    if world_index.axes.has_height() {
        // The faces of a level are told apart by their planes, each given as its nearest point to the origin.
        let body = track.collider(world_index, at);
        let walls = world_index.walkable(track.kind, track.now.layer).walls(&body, track.top_speed());
        let wall = walls.iter().min_by(|a, b| a.distance.total_cmp(&b.distance))?;
        return Some([(wall.normal * (at.dot(wall.normal) - wall.distance)).snapped(body.radius() / 20.0); 2]);
    }
    world_index.terrain(track.now.layer).visit(at, least, |edge| {
        if edge.distance(at) < least {
            least = edge.distance(at);
            nearest = Some(edge.ends);
        }
    });
    nearest
}
