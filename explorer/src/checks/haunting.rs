//! `haunting`: a body that walks alone goes round a fixed body that is no longer there.
//!
//! The way round one is too short to be a `detour`. What gives it away is its shape: the body
//! follows the old rim, bending toward the old centre, while its goal lies beyond.

use itertools::Itertools;

use super::{CheckContext, Figure, Invariant::Haunting, Onset, count_margin};
use crate::engine::State;
use crate::frames::{Form, LayerId, Track};
use crate::math::Vec2;

/// How many of the fixed bodies that went last are remembered.
const MAX_REMOVED: usize = 16;

/// A body is on a rim while its distance is within this share of the contact distance.
const RIM: f64 = 0.03;

/// The sine of the angle that it must go round, which no straight line along the rim does.
const MIN_ARC: f64 = 0.7;

#[derive(Clone, Copy, PartialEq)]
struct Site {
    id: i64,
    at: Vec2,
    height: f64,
    radius: f64,
    layer: LayerId,
}

#[derive(Clone)]
struct RemovedObstacle {
    site: Site,
    tick: u32,
    follower: Option<RimFollower>,
}

/// A body on the rim.
#[derive(Clone, Copy)]
struct RimFollower {
    id: i64,
    goal: Option<Vec2>,
    /// From the centre to where it came on to the rim.
    first: Vec2,
    steps: u32,
}

#[derive(Clone, Default)]
pub(super) struct History {
    standing: Vec<Site>,
    removed: Vec<RemovedObstacle>,
    /// The places of the tracks that walk alone in this frame.
    walkers: Vec<usize>,
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext) {
        if context.scene.fixed_changed && context.limits.is_on(Haunting) {
            self.refresh(context);
        }
        let (tick, grace) = (context.scene.tick, context.limits.haunting_grace);
        let mut removed = self.removed.iter_mut().filter(|obstacle| f64::from(tick - obstacle.tick) > grace).peekable();
        if removed.peek().is_some() {
            let walks_alone = |track: &Track| track.now.state == State::Moving && !track.now.has_neighbour();
            self.walkers.clear();
            self.walkers.extend(context.scene.tracks.iter().positions(walks_alone));
            for obstacle in removed {
                obstacle.watch(context, &self.walkers);
            }
        }
    }

    fn refresh(&mut self, context: &CheckContext) {
        let (scene, tick) = (context.scene, context.scene.tick);
        let gone = self.standing.drain(..).filter(|site| scene.track(site.id).is_none());
        self.removed.extend(gone.map(|site| RemovedObstacle { site, tick, follower: None }));
        self.removed.drain(..self.removed.len().saturating_sub(MAX_REMOVED));
        let kinds = &context.config.world_index.kinds;
        let is_standing_disc =
            |track: &&Track| track.is_fixed && track.now.speed == 0.0 && kinds[track.kind].form != Form::Cuboid;
        let site = |track: &Track| Site {
            id: track.id,
            at: track.now.at,
            height: track.now.height,
            radius: track.now.radius,
            layer: track.now.layer,
        };
        self.standing.extend(scene.tracks.iter().filter(is_standing_disc).map(site));
    }
}

impl RemovedObstacle {
    fn watch(&mut self, context: &mut CheckContext, walkers: &[usize]) {
        let (site, world, tracks) = (self.site, context.config.world(), &context.scene.tracks);
        let is_within = |share: f64, track: &Track| {
            let (line, reach) = (world.between(site.at, track.now.at), share * (site.radius + track.now.radius));
            let tallness = context.config.world_index.kinds[track.kind].profile.height;
            line.dot(line) < reach * reach && (track.now.height - site.height).abs() <= tallness
        };
        let mut walkers = walkers.iter().map(|&place| &tracks[place]);
        let Some(track) = walkers.find(|track| is_within(1.0 + RIM, track) && track.now.layer == site.layer) else {
            self.follower = None;
            return;
        };
        let (out, reach) = (world.between(site.at, track.now.at).unit(), 2.0 * track.now.radius);
        let is_goal_inward = track.now.goal.is_some_and(|goal| world.between(track.now.at, goal).dot(out) < 0.0);
        let is_in_the_open = || context.config.world_index.distance_to_wall(track, &track.now, reach) >= reach;
        if is_within(1.0 - RIM, track) || !is_goal_inward || !is_in_the_open() {
            self.follower = None;
            context.record_margin(Haunting, 1.0);
            return;
        }
        // A new goal or a new obstacle may bend a straight walk just here.
        let goes_on = |old: &RimFollower| {
            old.id == track.id && context.is_steady(track, old.goal) && !context.scene.fixed_changed
        };
        let follower = self.follower.filter(goes_on).unwrap_or(RimFollower {
            id: track.id,
            goal: track.now.goal,
            first: out,
            steps: 0,
        });
        let RimFollower { first, steps, .. } = follower;
        self.follower = Some(RimFollower { steps: steps + 1, ..follower });
        let margin =
            count_margin((steps + 1).into(), context.limits.haunting_steps).max(1.0 - first.cross(out).abs() / MIN_ARC);
        if context.record_margin(Haunting, margin) {
            let (steps, at, tick, limit) =
                (steps + 1, context.point(track, site.at), self.tick, context.limits.haunting_steps);
            let detail = format_args!(
                "has gone {steps} steps round {at}, where a fixed body stood until tick {tick}; the limit is {limit}"
            );
            let onset = Onset { tick: context.scene.tick.saturating_sub(steps), at: track.was.at };
            context.report_since(onset, (Haunting, ""), &[track], margin, detail);
            let gone = Figure::Circle(site.at.at_height(site.height), site.radius);
            context.annotate(Haunting, track, |_| Some((gone, format!("a body stood here until tick {tick}"))));
            if let Some(goal) = track.now.goal {
                context.annotate_goal(Haunting, track, (track.now.centre(), goal), "its way on");
            }
        }
    }
}
