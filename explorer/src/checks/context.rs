//! What every check gets for one frame, and how it reports.

use std::fmt::Arguments;

use super::config::CheckConfig;
use super::episodes::Episodes;
use super::invariant::Invariant;
use super::limits::Limits;
use super::results::CheckResults;
use super::violation::{Site, Violation};
use crate::engine::{Rect, State};
use crate::frames::{LayerId, Obstacle, Scene, Track};
use crate::scenario::Point;

pub(super) struct CheckContext<'a> {
    pub config: &'a CheckConfig,
    pub limits: &'a Limits,
    pub scene: &'a Scene,
    pub results: &'a mut CheckResults,
    pub episodes: &'a mut Episodes,
}

/// When and where a failure began.
#[derive(Clone, Copy)]
pub(super) struct Onset {
    pub tick: u32,
    pub at: Point,
}

impl<'a> CheckContext<'a> {
    /// Takes one reading of one body, and says whether it is broken.
    #[inline]
    pub fn read(&mut self, invariant: Invariant, margin: f64) -> bool {
        self.results.read(invariant, 1, margin)
    }

    /// Counts readings that the rule waives.
    #[inline]
    pub fn excuse(&mut self, invariant: Invariant, count: u64) {
        self.results.tally(invariant).excused += count;
    }

    /// Counts a reading that could not be worked out.
    pub fn give_up(&mut self, invariant: Invariant) {
        self.results.tally(invariant).given_up += 1;
    }

    /// Reports a failure of the last step. `detail` goes on from the first body's name to make the message.
    pub fn report(&mut self, invariant: Invariant, cause: &str, bodies: &[&Track], margin: f64, detail: Arguments) {
        let onset = Onset { tick: self.scene.tick, at: bodies[0].was.at };
        self.report_since(onset, (invariant, cause), bodies, margin, detail);
    }

    /// Reports a failure that has taken some ticks to show.
    #[cold]
    pub fn report_since(
        &mut self,
        onset: Onset,
        (invariant, cause): (Invariant, &str),
        bodies: &[&Track],
        margin: f64,
        detail: Arguments,
    ) {
        let (tick, at, ids) = (self.scene.tick, bodies[0].now.at, bodies.iter().map(|track| track.id));
        // A fixed body is no worse off for what went into it, so the next body to do so is a failure of its own.
        let affected = bodies[..1].iter().chain(bodies[1..].iter().filter(|track| !track.is_fixed));
        let follows = self.episodes.note(invariant.name(), affected.map(|track| track.id), onset.tick, tick);
        if self.results.is_news(invariant.name(), cause, margin, follows.is_some()) {
            let message = format!("At tick {tick}, {} at {at} {detail}.", bodies[0].label(&self.config.world_index));
            let with_fixed_body = bodies[1..].iter().any(|track| track.is_fixed);
            self.results.violations.push(Violation {
                margin,
                bodies: ids.collect(),
                at: Some(at),
                follows,
                site: Some(Site {
                    with_fixed_body,
                    has_company: self.scene.mobile_count > 1,
                    ..self.config.site(bodies[0].kind, onset.at)
                }),
                ..Violation::new(invariant.name(), cause, tick, message)
            });
        }
    }

    /// What, other than mobile bodies, `track` is up against.
    pub fn surroundings(&self, track: &Track) -> &'static str {
        let reach = self.limits.neighbour_share * track.now.radius;
        match self.config.world_index.terrain(track.now.layer).room(track.now.at, reach) {
            _ if track.now.has_fixed_neighbour => "at a fixed body",
            room if room < reach => "at a solid",
            _ => "in the open",
        }
    }

    pub fn is_crowded(&self) -> bool {
        self.scene.mobile_count as f64 > self.limits.crowd_limit
    }

    /// The fixed bodies in the way of `track`, less any that stands on its goal. `radius` turns the
    /// contact distance into each one's radius.
    pub fn fixed_discs(
        &self,
        track: &Track,
        layer: LayerId,
        goal: Option<Point>,
        radius: impl Fn(f64) -> f64,
    ) -> Vec<Obstacle> {
        let fixed = self.scene.fixed_on(layer);
        let discs = fixed.map(|other| (self.beside(track, other.now.at), other.now.radius));
        let in_the_way = discs.filter(|&(at, own)| goal.is_none_or(|goal| at.distance(goal) >= own));
        in_the_way.map(|(at, own)| Obstacle::disc(at, radius(own + track.now.radius))).collect()
    }

    /// `point`, moved by whole laps of a wrapping world to where it is nearest to `track`.
    #[inline]
    pub fn beside(&self, track: &Track, point: Point) -> Point {
        let world = self.config.world();
        if world.wrap { track.now.at + world.between(track.now.at, point) } else { point }
    }

    /// The box that a centre may walk in, less `inset`.
    pub fn walkable_area(&self, inset: f64) -> Option<Rect> {
        let has_edges = self.limits.is_on(Invariant::Bounds) && !self.config.world().wrap;
        has_edges.then(|| self.config.world().bounds.grown(-inset))
    }

    #[inline]
    pub fn is_steady(&self, track: &Track, goal: Option<Point>) -> bool {
        let reach = self.limits.steady_radii * track.now.radius;
        match goal.zip(track.now.goal).map(|(then, now)| self.config.world().between(then, now)) {
            Some(shift) => shift.dot(shift) <= reach * reach,
            None => goal == track.now.goal,
        }
    }
}

/// The margin of a count that is broken once it reaches `limit`.
#[inline]
pub(super) fn countdown(count: f64, limit: f64) -> f64 {
    1.0 - (count + 0.5) / limit.ceil()
}

impl Track {
    #[inline]
    pub(super) fn is_ghost(&self) -> bool {
        self.now.state == State::Ghost
    }

    #[inline]
    pub(super) fn top_speed(&self) -> f64 {
        self.was.speed.max(self.now.speed)
    }
}
