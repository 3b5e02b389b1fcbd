//! `stuck`: a body tries to walk to a goal that it could reach, and makes no progress.
//!
//! Progress is getting nearer to the goal than ever before, or reaching new ground on the way round something, or
//! coming back from there. So a body that circles or paces is as stuck as one that stands.

use super::pathfinder::{Clearance, Pathfinder, steered_motion};
use super::queue::{self, Member};
use super::{CheckContext, Invariant::Stuck, Onset, count_margin};
use crate::engine::State;
use crate::frames::{Path, Track};
use crate::math::Vec2;

/// A goal counts as reached from this many radii away.
const ARRIVAL_RADII: f64 = 0.75;

#[derive(Clone, Default)]
pub(super) struct History {
    /// By track.
    attempts: Vec<Option<Attempt>>,
}

/// A body's try at one goal.
#[derive(Clone, Copy)]
struct Attempt {
    /// Where it came nearest to its goal in a straight line, and how far from there it has been since.
    nearest: Vec2,
    farthest: f64,
    /// Where it has come nearest on its way back from that farthest point.
    nearest_since: Vec2,
    /// Where it came nearest along the shortest path, if that is elsewhere.
    nearest_by_path: Option<Vec2>,
    /// Where its progress was last measured.
    measured_at: Vec2,
    /// Where and when it last made progress.
    progress_at: Vec2,
    progress_tick: u32,
    /// The same, or else when it was last excused.
    since: u32,
    /// Those are from before its goal changed.
    is_carried_over: bool,
    steered: Vec2,
    /// The way that it should set off, once that has been worked out for this stall.
    heading: Option<Vec2>,
    /// The same, if it also takes the gaps that only its centre fits.
    narrow_heading: Vec2,
}

impl History {
    pub fn check(&mut self, context: &mut CheckContext) {
        let (scene, limit) = (context.scene, context.limits.stuck_ticks);
        scene.carry(&mut self.attempts);
        if !context.limits.is_on(Stuck) {
            return;
        }
        let (mut stalled, mut count, mut longest) = (Vec::new(), 0, 0);
        for (index, (track, attempt)) in scene.tracks.iter().zip(&mut self.attempts).enumerate() {
            let tries =
                track.now.state == State::Moving && track.now.speed > 0.0 && !track.is_fixed && !track.is_finished;
            if !tries || track.is_crowded {
                context.excuse(Stuck, tries.into());
                *attempt = None;
                continue;
            }
            let attempt = attempt.get_or_insert_with(|| Attempt::new(track, scene.tick));
            if track.step_length > 0.0 || track.has_event || track.now.goal != track.was.goal {
                attempt.follow(context, track);
            }
            if 2.0 * f64::from(scene.tick - attempt.since + 1) > limit {
                stalled.push(index);
            } else {
                count += 1;
                longest = longest.max(scene.tick - attempt.since);
            }
        }
        if count > 0 {
            context.results.record_margins(Stuck, count, count_margin(longest.into(), limit));
        }
        if !stalled.is_empty() {
            self.check_stalled(context, stalled);
        }
    }

    #[cold]
    fn check_stalled(&mut self, context: &mut CheckContext, mut stalled: Vec<usize>) {
        let (scene, limit) = (context.scene, context.limits.stuck_ticks);
        let margin = |attempt: &Attempt| count_margin((scene.tick - attempt.since).into(), limit);
        // The path is asked for at half time too, so that a body with none is no near miss.
        stalled.retain(|&index| {
            self.attempts[index].as_mut().is_some_and(|attempt| {
                attempt.heading.is_some() && margin(attempt) >= 0.0
                    || attempt.could_go_on(context, &scene.tracks[index])
            })
        });
        let member = |(track, attempt): (&Track, &Option<Attempt>)| Member {
            is_stalled: attempt.is_some_and(|attempt| 2.0 * f64::from(scene.tick - attempt.progress_tick + 1) > limit),
            heading: attempt.and_then(|attempt| attempt.heading).unwrap_or_else(|| context.intended_heading(track)),
            narrow_heading: attempt.map_or(Vec2::ZERO, |attempt| attempt.narrow_heading),
        };
        let members: Vec<_> = scene.tracks.iter().zip(&self.attempts).map(member).collect();
        let waits = queue::waiting(context, &members);
        for index in stalled {
            let Some(attempt) = &mut self.attempts[index] else { continue };
            if waits[index] {
                context.excuse(Stuck, 1);
                attempt.restart_clock(scene.tick);
            } else if context.record_margin(Stuck, margin(attempt)) {
                report(context, index, &members, attempt.since, margin(attempt));
                attempt.restart_clock(scene.tick);
            }
        }
    }
}

impl Attempt {
    fn new(track: &Track, tick: u32) -> Self {
        Self {
            nearest: track.now.at,
            farthest: 0.0,
            nearest_since: track.now.at,
            nearest_by_path: None,
            measured_at: track.now.at,
            progress_at: track.now.at,
            progress_tick: tick,
            since: tick,
            is_carried_over: false,
            steered: track.steered,
            heading: None,
            narrow_heading: Vec2::ZERO,
        }
    }

    fn restart_clock(&mut self, tick: u32) {
        self.since = tick;
        self.heading = None;
        self.narrow_heading = Vec2::ZERO;
    }

    #[inline]
    fn follow(&mut self, context: &CheckContext, track: &Track) {
        let (world, tick, at) = (context.config.world(), context.scene.tick, track.now.at);
        let (least, moved) = (context.limits.stuck_radii * track.now.radius, world.between(self.measured_at, at));
        let has_left = |from| world.between(from, at).length() > least;
        if track.steered != self.steered
            || !context.is_steady(track, track.was.goal)
            || self.is_carried_over && has_left(self.progress_at)
        {
            // An order starts it afresh. A goal that the engine keeps changing does not excuse standing still.
            let Self { since, progress_at, progress_tick, .. } = *self;
            *self = Self::new(track, tick);
            if !track.has_event && !has_left(progress_at) {
                *self = Self { since, progress_at, progress_tick, is_carried_over: true, ..*self };
            }
        } else if moved.dot(moved) > least * least {
            self.measure(context, track, least);
        }
    }

    fn measure(&mut self, context: &CheckContext, track: &Track, least: f64) {
        let (world, tick, at) = (context.config.world(), context.scene.tick, track.now.at);
        let distance = |from, to| world.between(from, to).length();
        let gain_on = |earlier| match track.now.goal {
            Some(goal) => distance(earlier, goal) - distance(at, goal),
            None => world.between(earlier, at).dot(track.steered),
        };
        // With no goal and no input, any walk may be the one that it means.
        let is_aimless = track.now.goal.is_none() && track.steered == Vec2::ZERO;
        let away = distance(self.nearest, at);
        self.measured_at = at;
        if gain_on(self.nearest) > least / 2.0 || is_aimless {
            *self = Self { nearest_by_path: self.nearest_by_path, ..Self::new(track, tick) };
        } else if away > self.farthest + least / 2.0 || gain_on(self.nearest_since) > least / 2.0 {
            self.farthest = self.farthest.max(away);
            self.nearest_since = at;
            self.progress_at = at;
            self.is_carried_over = false;
            self.progress_tick = tick;
            self.restart_clock(tick);
        }
    }

    /// Whether it has a way on that it is not taking. Otherwise its clock starts again.
    fn could_go_on(&mut self, context: &mut CheckContext, track: &Track) -> bool {
        let (limits, tick) = (context.limits, context.scene.tick);
        let least = limits.stuck_radii * track.now.radius;
        let earlier = self.nearest_by_path.unwrap_or(self.nearest_since);
        match way_on(context, track, track.now.at) {
            Path::GivenUp => context.give_up(Stuck),
            Path::Found { length, heading, .. } if track.now.speed * limits.stuck_ticks >= 2.0 * least => {
                let has_moved = track.now.goal.is_some() && earlier.distance(track.now.at) > least;
                if !has_moved || way_on(context, track, earlier).length().is_none_or(|before| before - length <= least)
                {
                    self.heading = Some(heading);
                    self.narrow_heading = narrow_heading(context, track).unwrap_or_default();
                    return true;
                }
                self.nearest_by_path = Some(track.now.at);
                self.progress_tick = tick;
            }
            // With nowhere to go, it waits as a holding body does.
            _ => {
                context.excuse(Stuck, 1);
                self.progress_tick = tick;
            }
        }
        self.restart_clock(tick);
        false
    }
}

/// The path from `from` to its goal, or else the way that it is steered, or else to any open ground.
fn way_on(context: &CheckContext, track: &Track, from: Vec2) -> Path {
    let pathfinder = Pathfinder::for_body(context, track, track.now.layer, Clearance::EXACT);
    let (radius, length) = (track.now.radius, context.limits.stuck_open_radii * track.now.radius);
    let tallness = context.config.world_index.kinds[track.kind].profile.height;
    let heading = match track.now.goal {
        Some(goal)
            if context.config.world().between(from, goal).length() <= radius
                && (track.goal_height - track.now.height).abs() <= tallness =>
        {
            None
        }
        Some(goal) => return pathfinder.path(from, goal, ARRIVAL_RADII * radius),
        None if track.steered != Vec2::ZERO => steered_motion(context, track, length).map(Vec2::unit),
        None if pathfinder.is_in_level() => pathfinder.has_open_ground(length).then_some(Vec2::ZERO),
        None => {
            let (space, start) = (pathfinder.free_space(0.0), pathfinder.start_near(from));
            let mut ends = (0..16).map(|turn| from + Vec2::heading(f64::from(turn) / 16.0) * length);
            let is_open = |far| {
                space.area.is_none_or(|area| area.contains(far))
                    && start.is_some_and(|start| space.is_clear(start, far))
            };
            ends.any(is_open).then_some(Vec2::ZERO)
        }
    };
    heading.map_or(Path::None, |heading| Path::straight(length, heading))
}

/// A plain disc may overhang solids and edges, so its engine may rightly send it by a gap that [`way_on`] avoids.
fn narrow_heading(context: &CheckContext, track: &Track) -> Option<Vec2> {
    let goal = track.now.goal.filter(|_| !context.config.world_index.kinds[track.kind].has_shape)?;
    let pathfinder = Pathfinder::for_body(context, track, track.now.layer, Clearance::CENTRE);
    match pathfinder.path(track.now.at, goal, ARRIVAL_RADII * track.now.radius) {
        Path::Found { heading, .. } => Some(heading),
        _ => None,
    }
}

#[cold]
fn report(context: &mut CheckContext, index: usize, members: &[Member], since: u32, margin: f64) {
    let (scene, track) = (context.scene, &context.scene.tracks[index]);
    let blocker = queue::nearest_blocker(context, members, index);
    let cause = match blocker {
        Some(other) if members[other].heading.dot(members[index].heading) < -0.5 => "head-on",
        Some(_) => "behind another body",
        None => context.surroundings(track),
    };
    let blocker = blocker.map(|other| &scene.tracks[other]);
    let bodies: Vec<_> = [track].into_iter().chain(blocker).collect();
    let other = blocker.map_or(String::new(), |other| format!(" ({})", other.label(&context.config.world_index)));
    let goal =
        track.now.goal.map_or("open ground".into(), |goal| format!("its goal {}", context.goal_point(track, goal)));
    let ticks = context.limits.stuck_ticks;
    let detail =
        format_args!("has been stuck {cause}{other} for the limit of {ticks} ticks, though it could reach {goal}");
    context.report_since(Onset { tick: since, at: track.now.at }, (Stuck, cause), &bodies, margin, detail);
    match track.now.goal {
        Some(goal) => context.annotate_goal(Stuck, track, (track.now.centre(), goal), "a way there"),
        None => context.annotate_motion(Stuck, track, members[index].heading),
    }
}
