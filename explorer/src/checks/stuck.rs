//! `stuck`: a body tries to walk to a goal that it could reach, and stays where it is.

use super::{CheckContext, Invariant::Stuck, Onset, countdown};
use crate::engine::State;
use crate::frames::{FreeSpace, PathLength, Track};
use crate::scenario::Point;

/// A goal counts as reached from this many radii away.
const ARRIVAL_RADII: f64 = 0.75;

#[derive(Clone, Default)]
pub(super) struct History(Option<Anchor>);

#[derive(Clone, Copy)]
struct Anchor {
    tick: u32,
    at: Point,
    goal: Option<Point>,
    steered: Point,
    /// Whether the goal can be reached, once that has been asked.
    has_way: Option<bool>,
}

/// Which bodies wait, through a chain of others, behind one that is holding.
#[derive(Clone, Default)]
pub(super) struct Queues {
    /// A union-find forest. One more node, the last, stands for every holding body.
    parents: Vec<u32>,
}

impl Queues {
    pub fn find(&mut self, context: &CheckContext) {
        let (scene, reach) = (context.scene, context.limits.stuck_chain);
        let holding = scene.tracks.len() as u32;
        self.parents.clear();
        self.parents.extend(0..=holding);
        for pair in scene.pairs.iter().filter(|pair| pair.share_squared < reach * reach) {
            let [a, b] = pair.bodies.map(|index| &scene.tracks[index as usize]);
            if !a.is_fixed && !b.is_fixed {
                let node = |track: &Track, index| if track.now.state == State::Holding { holding } else { index };
                let (a, b) = (self.root(node(a, pair.bodies[0])), self.root(node(b, pair.bodies[1])));
                self.parents[a.min(b) as usize] = a.max(b);
            }
        }
        // Every parent comes after its child, so one pass from the end reaches each root.
        for node in (0..holding as usize).rev() {
            self.parents[node] = self.parents[self.parents[node] as usize];
        }
    }

    fn root(&mut self, mut node: u32) -> u32 {
        while self.parents[node as usize] != node {
            self.parents[node as usize] = self.parents[self.parents[node as usize] as usize];
            node = self.parents[node as usize];
        }
        node
    }

    #[inline]
    fn waits(&self, index: usize) -> bool {
        self.parents[index] as usize + 1 == self.parents.len()
    }
}

impl History {
    #[inline]
    pub fn check(&mut self, context: &mut CheckContext, index: usize, queues: &Queues) {
        let (track, tick, limits) = (&context.scene.tracks[index], context.scene.tick, context.limits);
        let tries = track.now.state == State::Moving && track.now.speed > 0.0;
        if !tries || queues.waits(index) || context.is_crowded() || !limits.is_on(Stuck) {
            context.excuse(Stuck, tries.into());
            self.0 = None;
            return;
        }
        let fresh = Anchor { tick, at: track.now.at, goal: track.now.goal, steered: track.steered, has_way: None };
        let anchor = self.0.get_or_insert(fresh);
        let (moved, spot) =
            (context.config.world().between(anchor.at, track.now.at), limits.stuck_radii * track.now.radius);
        if moved.dot(moved) > spot * spot || !context.is_steady(track, anchor.goal) || track.steered != anchor.steered {
            *anchor = fresh;
        }
        let margin = countdown((tick - anchor.tick).into(), limits.stuck_ticks);
        if margin > 0.5 {
            context.read(Stuck, margin);
        } else {
            self.check_stationary(context, index, margin);
        }
    }

    fn check_stationary(&mut self, context: &mut CheckContext, index: usize, margin: f64) {
        let (track, limits) = (&context.scene.tracks[index], context.limits);
        let Some(anchor) = &mut self.0 else { return };
        // Asked at half time too, so that a body with no way to its goal is no near miss.
        let has_way = anchor.has_way.filter(|_| margin >= 0.0).or_else(|| has_way(context, track));
        let is_too_slow = track.now.speed * limits.stuck_ticks < 2.0 * limits.stuck_radii * track.now.radius;
        anchor.has_way = has_way;
        match has_way {
            None => context.give_up(Stuck),
            Some(has_way) if !has_way || is_too_slow => context.excuse(Stuck, 1),
            Some(_) if context.read(Stuck, margin) => report(context, index, anchor.tick, margin),
            Some(_) => return,
        }
        self.0 = None;
    }
}

/// `None` if the search for a way was given up.
fn has_way(context: &CheckContext, track: &Track) -> Option<bool> {
    let (at, radius, slack) = (track.now.at, track.now.radius, context.limits.tolerance);
    let goal = track.now.goal.map(|goal| context.beside(track, goal));
    let (terrain, gap) = (context.config.world_index.terrain(track.now.layer), (radius - slack).max(radius / 2.0));
    let discs = context.fixed_discs(track, track.now.layer, goal, |touching| touching - radius);
    let walk = FreeSpace { terrain, discs: &discs, gap, area: context.walkable_area(0.0) };
    let squeeze = FreeSpace { gap: 1e-6 * radius, discs: &[], ..walk };
    let joins = |from: Point, to: Point| squeeze.free_points(from, 2.0 * slack).any(|from| squeeze.is_clear(from, to));
    let Some(start) = walk.free_points(at, 1.5 * radius).find(|&start| joins(at, start)) else { return Some(false) };
    if goal.is_none() && track.steered != Point::ZERO {
        return Some(is_open_ahead(context, track, walk));
    }
    let Some(goal) = goal else {
        let far = |turn| at + Point::heading(f64::from(turn) / 16.0) * (context.limits.stuck_open_radii * radius);
        return Some(
            (0..16).map(far).any(|far| walk.area.is_none_or(|area| area.contains(far)) && walk.is_clear(start, far)),
        );
    };
    let is_outside = walk.area.is_some_and(|area| area.nearest(goal).distance(goal) > ARRIVAL_RADII * radius);
    // A body that is on its goal has nowhere to go.
    if is_outside || at.distance(goal) <= radius {
        return Some(false);
    }
    let Some(end) = walk.free_points(goal, ARRIVAL_RADII * radius).next() else { return Some(false) };
    // An engine may keep the whole disc inside the bounds.
    let walk = FreeSpace { area: context.walkable_area(gap), ..walk };
    if !context.config.world().pathfinding {
        return Some(walk.is_clear(start, end));
    }
    match walk.shortest(start, end, f64::INFINITY) {
        PathLength::Length(_) => Some(true),
        PathLength::None => Some(false),
        PathLength::Unknown => None,
    }
}

/// A body that is steered goes only where it is told, so one that is held against a wall or another
/// body is right to stay.
fn is_open_ahead(context: &CheckContext, track: &Track, walk: FreeSpace) -> bool {
    let (at, radius) = (track.now.at, track.now.radius);
    let far = at + track.steered * (context.limits.stuck_open_radii * radius);
    let is_in_the_way = |other: &Track| {
        let centre = context.beside(track, other.now.at);
        let is_ahead = (centre - at).dot(track.steered) > 0.0 && other.now.layer == track.now.layer;
        is_ahead && centre.distance(centre.onto(at, far)) < radius + other.now.radius
    };
    // An engine may stop only its centre at a solid, so it may start nearer than its radius.
    let room = walk.terrain.room(at, walk.gap) * 0.99;
    let near = FreeSpace { gap: room.max(1e-6 * radius), ..walk };
    context.walkable_area(walk.gap).is_none_or(|area| area.contains(far))
        && near.is_clear(at, far)
        && walk.is_free(far)
        && !context.scene.tracks.iter().any(is_in_the_way)
}

#[cold]
fn report(context: &mut CheckContext, index: usize, since: u32, margin: f64) {
    let (scene, world) = (context.scene, context.config.world());
    let track = &scene.tracks[index];
    let heading = |track: &Track| track.now.goal.map(|goal| world.between(track.now.at, goal).unit());
    let is_ahead = |track: &Track, other: &Track| {
        heading(track).is_none_or(|way| way.dot(world.between(track.now.at, other.now.at)) > 0.0)
    };
    let mobile = scene.neighbours(index).filter(|(other, _)| !other.is_fixed && is_ahead(track, other));
    let blocker = mobile.min_by(|a, b| a.1.total_cmp(&b.1)).filter(|&(_, share)| share < 1.5).map(|(other, _)| other);
    let cause = match blocker {
        Some(other) if other.now.state == State::Moving && is_ahead(other, track) => "head-on",
        Some(_) => "behind another body",
        None => context.surroundings(track),
    };
    let bodies: Vec<_> = [track].into_iter().chain(blocker).collect();
    let other = blocker.map_or(String::new(), |other| format!(" ({})", other.label(&context.config.world_index)));
    let goal = track.now.goal.map_or("open ground".into(), |goal| format!("its goal {goal}"));
    let ticks = context.limits.stuck_ticks;
    let detail =
        format_args!("has been stuck {cause}{other} for the limit of {ticks} ticks, though it could reach {goal}");
    context.report_since(Onset { tick: since, at: track.now.at }, (Stuck, cause), &bodies, margin, detail);
}
